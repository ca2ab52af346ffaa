#include "connectors/files/partition_path.h"

#include <algorithm>
#include <filesystem>

#include <arrow/util/uri.h>

#include "core/error.h"

namespace wherry::files {
namespace {

constexpr std::string_view kNull = "__HIVE_DEFAULT_PARTITION__";

/// Escapes what Hive does, and the first character too if told.
void append_escaped(std::string_view text, bool first_too, std::string& out) {
  static constexpr auto kSpecial = [] {
    std::array<bool, 256> special{};
    std::fill_n(special.begin(), ' ', true);
    for (const char c : std::string_view("\"#%'*/:=?\\{[]^+\x7f")) special[c] = true;
    return special;
  }();
  for (const char c : text) {
    if (std::exchange(first_too, false) || kSpecial[static_cast<std::uint8_t>(c)]) {
      fmt::format_to(std::back_inserter(out), "%{:02X}", static_cast<std::uint8_t>(c));
    } else {
      out += c;
    }
  }
}

}  // namespace

std::string partition_folder(std::string_view column, Cell value) {
  std::string name;
  append_escaped(column, column.starts_with('.') || column.starts_with('_'), name);
  name += '=';
  if (is_null(value)) return name.append(kNull);
  append_escaped(value, value == kNull, name);
  return name;
}

std::optional<std::vector<std::string>> partition_columns(std::string_view folders) {
  std::vector<std::string> columns;
  for (; !folders.empty(); folders.remove_prefix(folders.find('/') + 1)) {
    if (folders.find('=') > folders.find('/')) return std::nullopt;
    columns.push_back(arrow::util::UriUnescape(folders.substr(0, folders.find('='))));
  }
  return columns;
}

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
    if (std::ranges::count(columns, constant.column, &Column::name) > 0 ||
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
