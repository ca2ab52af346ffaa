#include "connectors/files/partition_path.h"

#include <algorithm>
#include <filesystem>

#include <arrow/util/uri.h>

#include "core/names.h"

namespace wherry::files {
namespace {

constexpr std::string_view kNull = "__HIVE_DEFAULT_PARTITION__";

}  // namespace

std::vector<Constant> partition_values(std::string_view location, std::string_view file,
                                       const Schema& columns) {
  const std::filesystem::path given(location);
  const std::filesystem::path folders = std::filesystem::path(file).parent_path();
  std::vector<Constant> constants;
  for (auto folder = std::ranges::mismatch(folders, given).in1; folder != folders.end(); ++folder) {
    const std::string_view name = folder->native();
    const std::size_t equals = name.find('=');
    if (equals == 0 || equals == std::string_view::npos) continue;
    Constant constant{
        .column = arrow::util::UriUnescape(name.substr(0, equals)), .text = {}, .infer_type = true};
    if (NameIndex(names_of(columns)).find(constant.column) ||
        std::ranges::count(constants, constant.column, &Constant::column) > 0) {
      continue;
    }
    if (const auto value = name.substr(equals + 1); value != kNull)
      constant.text = arrow::util::UriUnescape(value);
    constants.push_back(std::move(constant));
  }
  return constants;
}

}  // namespace wherry::files
