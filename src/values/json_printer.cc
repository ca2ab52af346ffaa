#include "values/json_printer.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/util.h>
#include <arrow/extension/json.h>
#include <arrow/type_traits.h>

#include "core/text.h"
#include "values/json_text.h"
#include "values/print_value.h"

namespace wherry {

using arrow::Type;

char* write_json_escape(char special, char* out) {
  *out++ = '\\';
  switch (special) {
    case '"':
    case '\\': *out = special; break;
    case '\n': *out = 'n'; break;
    case '\r': *out = 'r'; break;
    case '\t': *out = 't'; break;
    default: return print::hex(std::copy_n("u00", 3, out), {&special, 1});
  }
  return out + 1;
}

void append_json_string(std::string_view text, Bytes& out) {
  constexpr std::size_t kLongestEscape = 6;
  static constexpr auto kIsSpecial = [] {
    std::array<bool, 256> special{};
    std::fill_n(special.begin(), ' ', true);
    special['"'] = special['\\'] = true;
    return special;
  }();
  char* at = out.room(kLongestEscape * text.size());
  *at++ = '"';
  for (const char c : text) {
    if (kIsSpecial[static_cast<std::uint8_t>(c)]) [[unlikely]] {
      at = write_json_escape(c, at);
    } else {
      *at++ = c;
    }
  }
  *at++ = '"';
  out.end_at(at);
}

JsonPrinter::JsonPrinter(const Array& array, const Zone& zone)
    : array_(arrow::MakeArray(to_plain(array))),
      is_json_(dynamic_cast<arrow::extension::JsonExtensionType*>(array->type.get()) != nullptr),
      id_(array_->type_id()),
      printer_(zone) {
  for (const auto& field : array_->type()->fields()) {
    Bytes& lead = leads_.emplace_back(leads_.empty() ? "" : ",");
    append_json_string(field->name(), lead);
    lead.append(':');
  }
  if (const auto* map = dynamic_cast<const arrow::MapArray*>(array_.get())) {
    children_.emplace_back(map->keys()->data(), zone);
    children_.emplace_back(map->items()->data(), zone);
  } else if (arrow::is_nested(array_->type_id())) {
    for (const Array& child : array_->data()->child_data) children_.emplace_back(child, zone);
  } else {
    printer_.load(array_->data());
  }
}

Cell JsonPrinter::text_at(std::int64_t row) {
  constexpr std::int64_t kRun = 256;
  if (row < first_cell_ || row >= first_cell_ + std::ssize(cells_)) {
    first_cell_ = row;
    cells_ = printer_.print(row, std::min(row + kRun, array_->length()));
  }
  return cells_[row - first_cell_];
}

void JsonPrinter::append_flat(std::int64_t row, Bytes& out) {
  const Cell text = text_at(row);
  const bool number = (arrow::is_numeric(id_) || arrow::is_decimal(id_)) && is_digit(text.back());
  if (number || id_ == Type::BOOL) {
    out.end_at(copy_padded(text, out.room(text.size())));
  } else if (is_json_ && is_json(text)) {
    out.room(2 * text.size());
    append_compact_json(text, out);
  } else {
    append_json_string(text, out);
  }
}

void JsonPrinter::append_struct(std::int64_t row, Bytes& out) {
  out.append('{');
  for (std::size_t i = 0; i < children_.size(); ++i) {
    out.end_at(copy_padded(leads_[i].view(), out.room(leads_[i].size())));
    children_[i].append(array_->offset() + row, out);
  }
  out.append('}');
}

void JsonPrinter::append_map(std::int64_t row, Bytes& out) {
  const auto& map = static_cast<const arrow::MapArray&>(*array_);
  Bytes key;
  out.append('{');
  for (std::int64_t entry = map.value_offset(row); entry < map.value_offset(row + 1); ++entry) {
    if (entry > map.value_offset(row)) out.append(',');
    key.clear();
    children_[0].append(entry, key);
    if (key.view().starts_with('"')) {
      out.append(key.view());
    } else {
      append_json_string(key.view(), out);
    }
    out.append(':');
    children_[1].append(entry, out);
  }
  out.append('}');
}

template <class List>
void JsonPrinter::append_list(std::int64_t row, Bytes& out) {
  const auto& list = static_cast<const List&>(*array_);
  out.append('[');
  const std::int64_t first = list.value_offset(row);
  for (std::int64_t item = first, end = first + list.value_length(row); item < end; ++item) {
    if (item > first) out.append(',');
    children_[0].append(item, out);
  }
  out.append(']');
}

bool JsonPrinter::append_unless_null(std::int64_t row, Bytes& out) {
  if (array_->IsNull(row)) return false;
  switch (id_) {
    case Type::STRUCT: append_struct(row, out); break;
    case Type::MAP: append_map(row, out); break;
    case Type::LIST: append_list<arrow::ListArray>(row, out); break;
    case Type::LARGE_LIST: append_list<arrow::LargeListArray>(row, out); break;
    case Type::LIST_VIEW: append_list<arrow::ListViewArray>(row, out); break;
    case Type::LARGE_LIST_VIEW: append_list<arrow::LargeListViewArray>(row, out); break;
    case Type::FIXED_SIZE_LIST: append_list<arrow::FixedSizeListArray>(row, out); break;
    case Type::SPARSE_UNION:
    case Type::DENSE_UNION: {
      const auto* dense = dynamic_cast<const arrow::DenseUnionArray*>(array_.get());
      children_[static_cast<const arrow::UnionArray&>(*array_).child_id(row)].append(
          dense != nullptr ? dense->value_offset(row) : array_->offset() + row, out);
      break;
    }
    default: append_flat(row, out);
  }
  return true;
}

void JsonPrinter::append(std::int64_t row, Bytes& out) {
  if (!append_unless_null(row, out)) out.append("null");
}

std::string JsonOrigin::record(std::int64_t row) const {
  Bytes out;
  out.append('{');
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (i > 0) out.append(',');
    append_json_string((*names_)[i], out);
    out.append(':');
    JsonPrinter(columns_[i]->Slice(row, 1), zone_).append(0, out);
  }
  out.append('}');
  return std::string(out.view());
}

}  // namespace wherry
