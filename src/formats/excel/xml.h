#pragma once

#include <string>
#include <string_view>

#include <pugixml.hpp>

#include "core/bytes.h"

// The XML of a workbook. Programs differ in their prefixes, so only local names count.
namespace wherry::excel {

inline std::string_view local_name(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

inline bool is_named(pugi::xml_node node, std::string_view name) {
  return local_name(node.name()) == name;
}

pugi::xml_node child_named(pugi::xml_node parent, std::string_view name);
/// Adds an element in its parent's namespace: at the end, or else as the first.
pugi::xml_node add_child(pugi::xml_node parent, std::string_view name, bool first = false);

/// Any number of elements; `part` names them in a failure.
pugi::xml_document parse_xml(std::string_view text, std::string_view part);
std::string print_xml(pugi::xml_node node);

inline constexpr std::string_view kXmlDeclaration =
    R"(<?xml version="1.0" encoding="UTF-8" standalone="yes"?>)";
/// The start of a part that has been decoded, with a declaration that says so.
std::string as_utf8_head(std::string_view head);

/// Appends the text of a string item: that of its runs, and not its phonetic hints.
void append_rich_text(pugi::xml_node item, Bytes& out);
/// Appends the text directly in an element, in which `_x000D_` stands for a character.
void append_text(pugi::xml_node element, Bytes& out);

/// Whether the text starts with such an escape.
bool starts_with_escape(std::string_view text);

}  // namespace wherry::excel
