#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.h"

namespace wherry {

/// In the order of `--mode`'s choices.
enum class Mode : std::uint8_t {
  create,
  append,
  replace,
  upsert,
  insert_new,
  delete_insert,
  replace_where,
  sync,
  cdc,
};

/// How rows are to go into a target.
struct Load {
  /// Refuses options that the mode has no use for, and those that would make it delete by accident.
  static Load from(const Options& options, bool source_is_filtered);

  [[nodiscard]] std::string_view mode_name() const;
  /// Whether rows are matched with those of the target.
  [[nodiscard]] bool merges() const { return mode >= Mode::upsert && mode != Mode::replace_where; }
  /// Whether a source without rows leaves nothing to do.
  [[nodiscard]] bool only_adds() const {
    return mode == Mode::append || (merges() && mode != Mode::sync);
  }
  /// For a target that is no database: refuses all that needs one.
  void require_plain(std::string_view target) const;

  Mode mode = Mode::create;
  std::vector<std::string> key{};
  std::vector<std::string> update_columns{};
  std::string match{};
  std::string scope{};
  std::string op_column{};
  std::string op_values{};
  std::vector<std::string> order_by{};
  bool distinct = false;
  std::vector<std::string> before_sql{};
  std::vector<std::string> after_sql{};
  bool keeps_rejects = false;
};

/// The text of an option that takes SQL, or that of the file which `@name` stands for.
std::string sql_text(const std::string& given);

}  // namespace wherry
