#include "formats/excel/package.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include <arrow/util/uri.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"
#include "formats/excel/xml.h"
#include "storage/encoding.h"

namespace wherry::excel {

namespace fs = std::filesystem;

std::string links_path(const std::string& path) {
  return fs::path(path).parent_path() / "_rels" / (fs::path(path).filename().string() + ".rels");
}

Package::Package(std::shared_ptr<Input> input) : name_(input->name()), archive_(std::move(input)) {
  const auto roots = links_of("");
  const auto main = std::ranges::find(roots, "officeDocument", &Link::kind);
  workbook_path_ = main != roots.end() ? main->path : "xl/workbook.xml";
  if (workbook_path_.ends_with(".bin"))
    fail("{} is a binary workbook (.xlsb); save it as .xlsx", name_);
  if (archive_.find(workbook_path_) == nullptr)
    fail("{} is a zip archive, but no Excel workbook", name_);
  links_ = links_of(workbook_path_);

  const pugi::xml_document document = load(workbook_path_);
  const pugi::xml_node workbook = child_named(document.root(), "workbook");
  if (!workbook) fail("{} is an Office file, but no Excel workbook", name_);
  from_1904_ = child_named(workbook, "workbookPr").attribute("date1904").as_bool();
  for (const pugi::xml_node sheet : child_named(workbook, "sheets")) {
    if (!is_named(sheet, "sheet")) continue;
    const auto id = sheet.find_attribute([](auto each) { return local_name(each.name()) == "id"; });
    const auto link = std::ranges::find(links_, std::string_view(id.value()), &Link::id);
    // A module of old macros has a tab, but no part.
    if (link == links_.end() && *id.value() == '\0' && id) continue;
    if (link == links_.end())
      fail("{} is damaged: the sheet {} is missing", name_,
           excerpt(sheet.attribute("name").value()));
    const bool worksheet = link->kind == "worksheet";
    tabs_.push_back(
        {escape_invalid_utf8(sheet.attribute("name").value()), worksheet ? link->path : ""});
  }
}

std::vector<Package::Link> Package::links_of(const std::string& path) const {
  std::vector<Link> links;
  if (archive_.find(links_path(path)) == nullptr) return links;
  const pugi::xml_document document = load(links_path(path));
  for (const pugi::xml_node link : child_named(document.root(), "Relationships")) {
    if (!is_named(link, "Relationship")) continue;
    const std::string_view type = link.attribute("Type").value();
    std::string written = link.attribute("Target").value();
    std::ranges::replace(written, '\\', '/');
    const fs::path target = fs::path(path).parent_path() / written;
    std::string found = target.lexically_normal().relative_path();
    if (archive_.find(found) == nullptr) found = arrow::util::UriUnescape(found);
    links.push_back(
        {link.attribute("Id").value(), std::string(type.substr(type.rfind('/') + 1)), found});
  }
  return links;
}

std::string Package::path_of(std::string_view kind) const {
  const auto link = std::ranges::find(links_, kind, &Link::kind);
  return link != links_.end() && archive_.find(link->path) != nullptr ? link->path : "";
}

std::vector<std::string> Package::paths_of_sheets() const {
  std::vector<std::string> paths;
  for (const Link& link : links_) {
    if (link.kind.ends_with("sheet") && link.kind != "chartsheet") paths.push_back(link.path);
  }
  return paths;
}

std::set<std::string> Package::reachable(const std::set<std::string>& dead_ends) const {
  std::set<std::string> found;
  for (std::vector<std::string> waiting{""}; !waiting.empty();) {
    const std::string path = std::move(waiting.back());
    waiting.pop_back();
    if (!found.insert(path).second || dead_ends.contains(path)) continue;
    for (Link& link : links_of(path)) waiting.push_back(std::move(link.path));
  }
  return found;
}

std::shared_ptr<Input> Package::open(const std::string& path) const {
  const ZipMember* member = archive_.find(path);
  if (member == nullptr) fail("{} is damaged: its part {} is missing", name_, excerpt(path));
  return archive_.open(*member);
}

pugi::xml_document Package::load(const std::string& path) const {
  const auto part = decode(open(path), "").utf8;
  Bytes text;
  for_each_block(*part->stream(0), [&](std::string_view block) {
    text.append(block);
    if (std::ssize(text) > limit::kRecordBytes)
      fail("{} is larger than the limit of {} MiB", part->name(), limit::kRecordBytes / kMiB);
  });
  return parse_xml(text.view(), part->name());
}

Styles Package::read_styles() const {
  Styles styles{.shown = {}, .from_1904 = from_1904_};
  const std::string path = path_of("styles");
  styles.missing = path.empty() && std::ranges::count(links_, "styles", &Link::kind) > 0;
  if (path.empty()) return styles;
  const pugi::xml_document document = load(path);
  const pugi::xml_node sheet = child_named(document.root(), "styleSheet");
  std::map<std::int64_t, Shown> defined;
  for (const pugi::xml_node format : child_named(sheet, "numFmts")) {
    const std::int64_t id = format.attribute("numFmtId").as_llong(-1);
    defined[id] = shown_by(id, format.attribute("formatCode").value());
  }
  for (const pugi::xml_node style : child_named(sheet, "cellXfs")) {
    const std::int64_t id = style.attribute("numFmtId").as_llong();
    if (is_named(style, "xf"))
      styles.shown.push_back(defined.contains(id) ? defined[id] : shown_by(id, ""));
  }
  return styles;
}

}  // namespace wherry::excel
