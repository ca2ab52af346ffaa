#include "formats/excel/row_xml.h"

#include "core/error.h"
#include "core/text.h"
#include "formats/excel/range.h"
#include "formats/excel/xml.h"
#include "values/text_cursor.h"

namespace wherry::excel {
namespace {

constexpr auto kNowhere = std::string_view::npos;

/// Goes back from the end to the last row that says its number, and counts those behind it.
std::uint32_t find_last_row(std::string_view text, std::string_view opening, std::uint32_t before) {
  std::uint32_t unnumbered = 0;
  // Few other things in a sheet have a `w`.
  while (const auto* w = static_cast<const char*>(::memrchr(text.data(), 'w', text.size()))) {
    const std::string_view rest(w + 1, text.end());
    const bool opens_row = std::string_view(text.begin(), w + 1).ends_with(opening);
    if (opens_row) {
      const std::string_view tag = rest.substr(0, rest.find('>'));
      for (std::size_t at = tag.find("r="); at != kNowhere && at > 0; at = tag.find("r=", at + 1)) {
        if (tag[at - 1] > ' ' || at + 3 > tag.size()) continue;
        return TextCursor(tag.substr(at + 3)).number(1, 9).value_or(0) + unnumbered;
      }
      ++unnumbered;
    }
    text = {text.begin(), w};
  }
  return before + unnumbered;
}

class RowParser {
 public:
  RowParser(const Styles& styles, const SharedStrings* strings, const std::string& sheet,
            std::size_t xml_bytes)
      // The shortest cell with a number, `<c><v>1</v></c>`, is 15 bytes.
      : rows_(styles, xml_bytes * (1 + (SheetRows::kLongestNumber / 15))),
        styles_missing_(styles.missing),
        strings_(strings),
        sheet_(sheet) {}

  SheetRows parse(const pugi::xml_document& document, std::uint32_t row_before) && {
    row_ = row_before;
    for (const pugi::xml_node row : document) {
      if (!is_named(row, "row")) continue;
      row_ = row.attribute("r").as_uint(row_ + 1);
      rows_.add_row(row_);
      bool bare = !row.first_attribute() && row.first_child();
      column_ = -1;
      for (const pugi::xml_node cell : row) {
        bare = bare && !cell.first_attribute() && !cell.first_child();
        if (is_named(cell, "c")) add_cell(cell);
      }
      if (bare) rows_.mark_all_null();
    }
    return std::move(rows_);
  }

 private:
  using enum SheetRows::Kind;

  [[noreturn]] void damaged(std::string_view what) const {
    fail("{} is damaged: in row {}, {}", sheet_, row_, what);
  }

  void add_cell(pugi::xml_node cell) {
    std::string_view type;
    std::size_t style = 0;
    ++column_;
    for (const pugi::xml_attribute attribute : cell.attributes()) {
      const char* const name = attribute.name();
      if (name[0] == '\0' || name[1] != '\0') continue;
      if (name[0] == 't') type = attribute.value();
      if (name[0] == 's') style = attribute.as_uint();
      if (name[0] == 'r')
        column_ =
            Reference::parse(attribute.value()).value_or(Reference()).column.value_or(kMostColumns);
    }
    if (column_ >= kMostColumns) damaged("a cell lies outside the sheet");

    pugi::xml_node value;
    bool formula = false;
    for (const pugi::xml_node part : cell) {
      const std::string_view name = local_name(part.name());
      if (name == "is") return add_text(part, append_rich_text);
      if (name == "v") value = part;
      formula |= name == "f";
    }
    if (value && (type == "str" || type == "inlineStr")) return add_text(value, append_text);
    text_.clear();
    const bool in_parts = value.first_child().next_sibling() != nullptr;
    if (in_parts) append_text(value, text_);
    const std::string_view written =
        trim_white_space(in_parts ? text_.view() : value.child_value());
    if (!written.empty()) return add_value(type, written, style);
    if (formula) rows_.add_copy(column_, error, "");
  }

  void add_text(pugi::xml_node element, void (*append)(pugi::xml_node, Bytes&)) {
    text_.clear();
    append(element, text_);
    rows_.add_copy(column_, text, text_.view());
  }

  void add_value(std::string_view type, std::string_view written, std::size_t style) {
    if (type.empty() || type == "n") {
      if (style > 0 && styles_missing_)
        damaged("a number may be a date, but the styles are missing");
      if (!rows_.add_number(column_, written, style)) rows_.add_copy(column_, text, written);
    } else if (type == "s" && strings_ == nullptr) {
      rows_.add_copy(column_, text, "");
    } else if (type == "s") {
      const auto number = static_cast<std::size_t>(to_integer(written).value_or(-1));
      if (number >= strings_->size()) damaged("a cell refers to a text that is missing");
      rows_.add_shared(column_, (*strings_)[number]);
    } else if (type == "b") {
      rows_.add_copy(column_, typed, written == "0" || written == "false" ? "false" : "true");
    } else if (type == "d") {
      rows_.add_copy(column_, typed, written);
    } else {
      rows_.add_copy(column_, type == "e" ? error : text, written);
    }
  }

  SheetRows rows_;
  bool styles_missing_;
  const SharedStrings* strings_;
  const std::string& sheet_;
  std::uint32_t row_ = 0;
  std::uint32_t column_ = 0;
  Bytes text_;
};

}  // namespace

std::optional<RowXml> RowXmlStream::next() {
  auto text = cutter_.next();
  if (!text) return std::nullopt;
  const std::uint32_t before = last_row_;
  if (!text->empty())
    last_row_ = find_last_row(text->view(), fmt::format("<{}row", cutter_.prefix()), before);
  return RowXml{*std::move(text), before, last_row_};
}

SheetRows parse_rows(const RowXml& xml, const Styles& styles, const SharedStrings* strings,
                     const std::string& sheet) {
  return RowParser(styles, strings, sheet, xml.text.size())
      .parse(parse_xml(xml.text.view(), sheet), xml.row_before);
}

std::string rows_up_to(const RowXml& xml, std::uint32_t last_row, const std::string& sheet) {
  if (xml.last_row <= last_row) return std::string(xml.text.view());
  const pugi::xml_document document = parse_xml(xml.text.view(), sheet);
  std::uint32_t number = xml.row_before;
  for (const pugi::xml_node row : document) {
    if (!is_named(row, "row")) continue;
    number = row.attribute("r").as_uint(number + 1);
    // The offset is that of the name, behind its `<`.
    if (number > last_row) return std::string(xml.text.view().substr(0, row.offset_debug() - 1));
  }
  return std::string(xml.text.view());
}

}  // namespace wherry::excel
