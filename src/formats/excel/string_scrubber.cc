#include "formats/excel/string_scrubber.h"

#include <unordered_set>

#include <fmt/format.h>

#include "formats/excel/row_xml.h"
#include "formats/excel/xml.h"

namespace wherry::excel {
namespace {

void note_used(const std::shared_ptr<Input>& sheet, std::unordered_set<std::int64_t>& used) {
  RowXmlStream stream(sheet);
  while (const auto xml = stream.next()) {
    for (const pugi::xml_node row : parse_xml(xml->text.view(), sheet->name())) {
      for (const pugi::xml_node cell : row) {
        if (std::string_view(cell.attribute("t").value()) == "s")
          used.insert(child_named(cell, "v").text().as_llong());
      }
    }
  }
}

}  // namespace

void write_used_strings(const Package& package, std::span<const std::string> sheet_paths,
                        ZipPacker& zip) {
  std::unordered_set<std::int64_t> used;
  for (const std::string& path : sheet_paths) note_used(package.open(path), used);

  const std::string path = package.path_of("sharedStrings");
  XmlCutter cutter(package.open(path), "sst", "si");
  zip.begin_member(path);
  zip.append_plain(as_utf8_head(cutter.head()));
  std::int64_t number = 0;
  while (const auto items = cutter.next()) {
    std::string kept;
    const pugi::xml_document document = parse_xml(items->view(), package.name());
    for (pugi::xml_node item = document.first_child(); item; item = item.next_sibling()) {
      if (item.type() != pugi::node_element) continue;
      if (is_named(item, "si") && !used.contains(number++)) {
        kept += fmt::format("<{0}si><{0}t/></{0}si>", cutter.prefix());
        continue;
      }
      // Its own bytes, from its `<` to the next element's.
      pugi::xml_node next = item.next_sibling();
      while (next && next.type() != pugi::node_element) next = next.next_sibling();
      const std::size_t begin = item.offset_debug() - 1;
      kept +=
          items->view().substr(begin, next ? next.offset_debug() - 1 - begin : std::string::npos);
    }
    zip.append_plain(kept);
  }
  zip.append_plain(cutter.tail());
}

}  // namespace wherry::excel
