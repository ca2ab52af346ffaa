#pragma once

#include <set>
#include <string>
#include <vector>

#include <pugixml.hpp>

#include "formats/excel/package.h"
#include "storage/packer.h"

namespace wherry::excel {

/// The parts of a workbook around its sheets. Of an old one, all that is not changed is kept.
class BookEditor {
 public:
  /// `old` is null for a new workbook, and otherwise has to outlive the editor.
  explicit BookEditor(const Package* old);

  /// The number of a style that has this number format, and nothing else.
  std::size_t style_for(const std::string& format);
  /// The path at which the caller is to write a sheet, which is added if there is none of this
  /// name. `keeps_cells` says that its old XML stays, and with it its comments, tables and
  /// pictures.
  std::string claim_sheet(const std::string& name, bool keeps_cells);
  /// Writes every part but the sheets that were claimed.
  void write_rest(ZipPacker& zip);

 private:
  std::string add_part(const std::string& path, std::string_view kind);
  void drop_part(const std::string& path);
  void forget_results();

  const Package* old_;
  std::string workbook_path_;
  std::string styles_path_;
  pugi::xml_document types_;
  pugi::xml_document workbook_;
  pugi::xml_document links_;
  pugi::xml_document styles_;
  std::vector<Package::Sheet> tabs_;
  std::set<std::string> not_copied_;  // In lower case.
  std::set<std::string> replaced_;    // The old sheets whose cells are gone.
};

inline constexpr std::string_view kMainNamespace =
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main";

}  // namespace wherry::excel
