#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/key_index.h"
#include "values/column_parser.h"
#include "values/json_shape.h"

namespace wherry::json {

/// What is done with the values in one place of the rows: a tree like the type that they become.
struct Slot {
  enum class Role : std::uint8_t {
    unwanted,
    scalar,  ///< Parsed from its text, or from that inside its quotes.
    json,    ///< Kept as JSON text.
    object,
    array,  ///< A map is one too, whose items come from the fields of an object.
  };

  /// For the type that the shape has. A value of another shape breaks the guess.
  static Slot guessed(const JsonShape& shape, const std::string& column, const Zone& zone);
  /// For a `json_parse_type`. A value that does not fit makes a bad row.
  static Slot demanded(const ValueType& type, const std::string& pattern, const std::string& column,
                       const Zone& zone);

  [[nodiscard]] std::size_t count() const;

  Role role = Role::unwanted;
  ParseRule rule{};
  std::optional<JsonKind> guess{};
  KeyIndex keys{};
  std::vector<Slot> children{};  ///< One for each key, or one for an array's items.
  bool ignores_other_keys = false;
};

}  // namespace wherry::json
