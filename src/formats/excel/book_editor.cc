#include "formats/excel/book_editor.h"

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "formats/excel/string_scrubber.h"
#include "formats/excel/xml.h"

namespace wherry::excel {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPackage = "http://schemas.openxmlformats.org/package/2006";
constexpr const char* kLinks =
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
constexpr std::string_view kContent = "application/vnd.openxmlformats-officedocument.spreadsheetml";
constexpr const char* kTypesPath = "[Content_Types].xml";

template <class... Args>
pugi::xml_document new_part(fmt::format_string<Args...> text, Args&&... args) {
  return parse_xml(fmt::format(text, std::forward<Args>(args)...), "the new workbook");
}

pugi::xml_document new_types() {
  return new_part(
      R"(<Types xmlns="{}/content-types">)"
      R"(<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>)"
      R"(<Default Extension="xml" ContentType="application/xml"/>)"
      R"(<Override PartName="/xl/workbook.xml" ContentType="{}.sheet.main+xml"/></Types>)",
      kPackage, kContent);
}

pugi::xml_document new_styles() {
  return new_part(
      R"(<styleSheet xmlns="{}">)"
      R"(<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>)"
      R"(<fills count="2"><fill><patternFill patternType="none"/></fill>)"
      R"(<fill><patternFill patternType="gray125"/></fill></fills>)"
      R"(<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>)"
      R"(<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>)"
      R"(<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>)"
      R"(<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>)"
      R"(</styleSheet>)",
      kMainNamespace);
}

pugi::xml_document new_links(std::string_view links) {
  return new_part(R"(<Relationships xmlns="{}/relationships">{}</Relationships>)", kPackage, links);
}

void set(pugi::xml_node node, const char* name, const auto& value) {
  pugi::xml_attribute attribute = node.attribute(name);
  if (!attribute) attribute = node.append_attribute(name);
  attribute.set_value(fmt::to_string(value).c_str());
}

std::vector<pugi::xml_node> children_named(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> children(parent.begin(), parent.end());
  std::erase_if(children, [&](pugi::xml_node child) { return !is_named(child, name); });
  return children;
}

std::int64_t highest(pugi::xml_node parent, const char* attribute) {
  std::int64_t found = 0;
  for (const pugi::xml_node child : parent)
    found = std::max<std::int64_t>(found, child.attribute(attribute).as_int());
  return found;
}

}  // namespace

BookEditor::BookEditor(const Package* old) : old_(old), workbook_path_("xl/workbook.xml") {
  if (old == nullptr) {
    types_ = new_types();
    workbook_ = new_part(
        R"(<workbook xmlns="{}" xmlns:r="{}"><bookViews><workbookView/></bookViews><sheets/></workbook>)",
        kMainNamespace, kLinks);
    links_ = new_links("");
  } else {
    workbook_path_ = old->workbook_path();
    styles_path_ = old->path_of("styles");
    types_ = old->load(kTypesPath);
    workbook_ = old->load(workbook_path_);
    links_ = old->load(links_path(workbook_path_));
    tabs_ = old->tabs();
    if (!workbook_.document_element().find_attribute(
            [](auto each) { return each.value() == kMainNamespace; }))
      fail("{} is in Strict Open XML; save it as an ordinary workbook to add to it", old->name());
  }
  styles_ = old != nullptr && !styles_path_.empty() ? old->load(styles_path_) : new_styles();
  if (styles_path_.empty())
    add_part(styles_path_ = fs::path(workbook_path_).replace_filename("styles.xml"), "styles");
}

/// Returns the id by which the workbook refers to it.
std::string BookEditor::add_part(const std::string& path, std::string_view kind) {
  const pugi::xml_node type = add_child(types_.document_element(), "Override");
  set(type, "PartName", '/' + path);
  set(type, "ContentType", fmt::format("{}.{}+xml", kContent, kind));

  const pugi::xml_node links = links_.document_element();
  std::string id;
  for (int number = 1; id.empty() || links.find_child_by_attribute("Id", id.c_str()); ++number)
    id = fmt::format("rId{}", number);
  const pugi::xml_node link = add_child(links, "Relationship");
  set(link, "Id", id);
  set(link, "Type", fmt::format("{}/{}", kLinks, kind));
  set(link, "Target",
      fs::path(path).lexically_relative(fs::path(workbook_path_).parent_path()).string());
  return id;
}

std::size_t BookEditor::style_for(const std::string& format) {
  constexpr std::int64_t kLastBuiltIn = 163;
  const pugi::xml_node sheet = styles_.document_element();
  pugi::xml_node formats = child_named(sheet, "numFmts");
  if (!formats) formats = add_child(sheet, "numFmts", /*first=*/true);
  pugi::xml_node defined = formats.find_child_by_attribute("formatCode", format.c_str());
  if (!defined) {
    defined = add_child(formats, "numFmt");
    set(defined, "numFmtId", std::max(kLastBuiltIn, highest(formats, "numFmtId")) + 1);
    set(defined, "formatCode", format);
    set(formats, "count", children_named(formats, "numFmt").size());
  }

  pugi::xml_node list = child_named(sheet, "cellXfs");
  const auto styles = children_named(list, "xf");
  if (styles.empty()) fail("{} is damaged: it has no style for its cells", old_->name());
  pugi::xml_node wanted = list.append_copy(styles[0]);
  set(wanted, "numFmtId", defined.attribute("numFmtId").value());
  set(wanted, "applyNumberFormat", 1);
  const auto same = std::ranges::find(styles, print_xml(wanted), print_xml);
  same != styles.end() ? void(list.remove_child(wanted)) : set(list, "count", styles.size() + 1);
  return same - styles.begin();
}

std::string BookEditor::claim_sheet(const std::string& name, bool keeps_cells) {
  auto tab = std::ranges::find_if(
      tabs_, [&](const Package::Sheet& each) { return equal_ignoring_case(each.name, name); });
  if (tab != tabs_.end()) {
    if (tab->path.empty())
      fail("{} has a chart named {}; name another sheet", old_->name(), excerpt(name));
    forget_results();
    if (!keeps_cells) replaced_.insert(tab->path);
  } else {
    std::string path;
    for (std::size_t number = tabs_.size() + 1;
         path.empty() || not_copied_.contains(to_lower(path)) ||
         (old_ != nullptr && old_->archive().find(path) != nullptr);
         ++number) {
      path =
          fs::path(workbook_path_).replace_filename(fmt::format("worksheets/sheet{}.xml", number));
    }
    const pugi::xml_node sheets = child_named(workbook_.document_element(), "sheets");
    const pugi::xml_node sheet = add_child(sheets, "sheet");
    set(sheet, "name", name);
    set(sheet, "sheetId", highest(sheets, "sheetId") + 1);
    if (!workbook_.document_element().attribute("xmlns:r")) set(sheet, "xmlns:r", kLinks);
    set(sheet, "r:id", add_part(path, "worksheet"));
    tab = tabs_.insert(tab, {name, path});
  }
  not_copied_.insert(to_lower(tab->path));
  if (!keeps_cells) not_copied_.insert(to_lower(links_path(tab->path)));
  return tab->path;
}

/// Formulas elsewhere may read a sheet that has changed, and those that it held may be gone.
void BookEditor::forget_results() {
  pugi::xml_node workbook = workbook_.document_element();
  pugi::xml_node settings = child_named(workbook, "calcPr");
  if (!settings) {
    pugi::xml_node before;
    for (const char* name : {"sheets", "functionGroups", "externalReferences", "definedNames"}) {
      if (const auto found = child_named(workbook, name)) before = found;
    }
    settings = workbook.insert_move_after(add_child(workbook, "calcPr"), before);
  }
  set(settings, "fullCalcOnLoad", 1);

  const std::string chain = old_->path_of("calcChain");
  if (chain.empty()) return;
  drop_part(chain);
  pugi::xml_node links = links_.document_element();
  links.remove_child(
      links.find_child_by_attribute("Type", fmt::format("{}/calcChain", kLinks).c_str()));
}

void BookEditor::drop_part(const std::string& path) {
  not_copied_.insert({to_lower(path), to_lower(links_path(path))});
  pugi::xml_node types = types_.document_element();
  types.remove_child(types.find_child_by_attribute("PartName", ('/' + path).c_str()));
}

void BookEditor::write_rest(ZipPacker& zip) {
  if (!replaced_.empty()) {
    // The comments, tables and pictures that only those sheets had.
    const auto needed = old_->reachable(replaced_);
    for (const std::string& path : old_->reachable({})) {
      if (!needed.contains(path)) drop_part(path);
    }
  }
  const auto write = [&](const std::string& path, const pugi::xml_document& part) {
    not_copied_.insert(to_lower(path));
    zip.begin_member(path);
    zip.append_plain(std::string(kXmlDeclaration) + print_xml(part.document_element()));
  };
  write(kTypesPath, types_);
  write(workbook_path_, workbook_);
  write(links_path(workbook_path_), links_);
  write(styles_path_, styles_);
  if (old_ == nullptr) {
    return write(
        links_path(""),
        new_links(fmt::format(R"(<Relationship Id="rId1" Type="{}/officeDocument" Target="{}"/>)",
                              kLinks, workbook_path_)));
  }
  if (const std::string strings = old_->path_of("sharedStrings");
      !strings.empty() && !replaced_.empty()) {
    not_copied_.insert(to_lower(strings));
    std::vector<std::string> staying = old_->paths_of_sheets();
    std::erase_if(staying, [&](const std::string& path) { return replaced_.contains(path); });
    write_used_strings(*old_, staying, zip);
  }
  for (const ZipMember& member : old_->archive().members()) {
    if (!not_copied_.contains(to_lower(member.name))) zip.copy_member(old_->archive(), member);
  }
}

}  // namespace wherry::excel
