#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include <pugixml.hpp>

#include "formats/excel/sheet_rows.h"
#include "storage/zip_archive.h"

namespace wherry::excel {

/// The parts of an `.xlsx` archive, and how they refer to one another.
class Package {
 public:
  struct Sheet {
    std::string name;
    std::string path;  ///< Empty for a tab that is no worksheet, such as a chart.
  };

  explicit Package(std::shared_ptr<Input> input);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const ZipArchive& archive() const { return archive_; }
  [[nodiscard]] const std::string& workbook_path() const { return workbook_path_; }
  [[nodiscard]] const std::vector<Sheet>& tabs() const { return tabs_; }
  [[nodiscard]] bool from_1904() const { return from_1904_; }
  /// Of the workbook's part of a kind such as `styles`; empty if it has none.
  [[nodiscard]] std::string path_of(std::string_view kind) const;

  /// Of all that have cells: sheets of macros and dialogs too.
  [[nodiscard]] std::vector<std::string> paths_of_sheets() const;

  /// The parts to which relationships lead, if those of some parts are not followed.
  [[nodiscard]] std::set<std::string> reachable(const std::set<std::string>& dead_ends) const;

  [[nodiscard]] std::shared_ptr<Input> open(const std::string& path) const;
  [[nodiscard]] pugi::xml_document load(const std::string& path) const;
  [[nodiscard]] Styles read_styles() const;

 private:
  struct Link {
    std::string id;
    std::string kind;
    std::string path;
  };

  [[nodiscard]] std::vector<Link> links_of(const std::string& path) const;

  std::string name_;
  ZipArchive archive_;
  std::string workbook_path_;
  std::vector<Link> links_;
  std::vector<Sheet> tabs_;
  bool from_1904_ = false;
};

/// The part that holds another's relationships.
std::string links_path(const std::string& path);

}  // namespace wherry::excel
