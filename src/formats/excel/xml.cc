#include "formats/excel/xml.h"

#include <charconv>
#include <sstream>

#include <simdutf.h>

#include "core/error.h"

namespace wherry::excel {
namespace {

constexpr std::size_t kEscapeSize = 7;

void append_unescaped(std::string_view text, Bytes& out) {
  for (std::size_t at = 0; (at = text.find('_')) != std::string_view::npos;) {
    out.append(text.substr(0, at));
    text.remove_prefix(at);
    // A character beyond the basic plane takes two in a row.
    std::u16string units;
    std::string_view rest = text;
    for (; starts_with_escape(rest); rest.remove_prefix(kEscapeSize)) {
      std::uint16_t unit = 0;
      std::from_chars(&rest[2], &rest[kEscapeSize - 1], unit, 16);
      units += static_cast<char16_t>(unit);
    }
    char* const first = out.room(3 * units.size());
    const std::size_t size = simdutf::convert_utf16_to_utf8(units.data(), units.size(), first);
    out.end_at(first + size);
    if (size == 0) {
      rest = text.substr(std::max<std::size_t>(1, text.size() - rest.size()));
      out.append({text.begin(), rest.begin()});
    }
    text = rest;
  }
  out.append(text);
}

}  // namespace

bool starts_with_escape(std::string_view text) {
  return text.size() >= kEscapeSize && text.starts_with("_x") && text[kEscapeSize - 1] == '_' &&
         text.substr(2, 4).find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

pugi::xml_node child_named(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node child) { return is_named(child, name); });
}

pugi::xml_node add_child(pugi::xml_node parent, std::string_view name, bool first) {
  const std::string_view own = parent.name();
  const std::string full = std::string(own.substr(0, own.find(':') + 1)).append(name);
  return first ? parent.prepend_child(full.c_str()) : parent.append_child(full.c_str());
}

pugi::xml_document parse_xml(std::string_view text, std::string_view part) {
  constexpr unsigned kOptions = pugi::parse_cdata | pugi::parse_escapes | pugi::parse_eol |
                                pugi::parse_ws_pcdata | pugi::parse_fragment;
  pugi::xml_document document;
  const auto result = document.load_buffer(text.data(), text.size(), kOptions, pugi::encoding_utf8);
  if (!result) fail("{} is damaged: its XML is wrong ({})", part, result.description());
  return document;
}

std::string print_xml(pugi::xml_node node) {
  std::ostringstream out;
  node.print(out, "", pugi::format_raw | pugi::format_no_declaration);
  return std::move(out).str();
}

std::string as_utf8_head(std::string_view head) {
  const std::size_t at = head.find("<?xml ");
  const std::size_t end = at == std::string_view::npos ? head.find('<') : head.find('>', at) + 1;
  return std::string(kXmlDeclaration).append(head.substr(std::min(end, head.size())));
}

void append_text(pugi::xml_node element, Bytes& out) {
  for (const pugi::xml_node part : element) append_unescaped(part.value(), out);
}

void append_rich_text(pugi::xml_node item, Bytes& out) {
  for (const pugi::xml_node part : item) {
    if (is_named(part, "t")) append_text(part, out);
    if (is_named(part, "r")) append_text(child_named(part, "t"), out);
  }
}

}  // namespace wherry::excel
