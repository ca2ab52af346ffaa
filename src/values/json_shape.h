#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/column.h"
#include "core/key_index.h"
#include "values/evidence.h"

namespace wherry {

enum class JsonKind : std::uint8_t { null, string, number, boolean, object, array };

/// All that matters about the JSON values that were seen in one place: what `Evidence` is for text.
class JsonShape {
 public:
  /// An object with more keys than this is a map of data, and stays JSON.
  static constexpr std::size_t kMostFields = 500;
  /// Values that lie deeper than this stay JSON too.
  static constexpr int kMostDepth = 16;

  explicit JsonShape(std::size_t most_fields = kMostFields) : most_fields_(most_fields) {}

  void add(JsonKind kind);
  void add_number(Cell text) { numbers_.add(text); }
  /// From now on the values are kept as JSON text, whatever they are.
  void give_up();
  void merge(const JsonShape& other);

  /// The number of a key, which is added if it is new. That may make the shape give up.
  std::size_t number_of(std::string_view key, std::size_t likely);
  /// A field by its key's number; for an array, 0 is its items.
  JsonShape& child(std::size_t number) { return children_[number]; }

  /// The one kind that all values but the nulls have.
  [[nodiscard]] JsonKind kind() const { return kind_; }
  [[nodiscard]] bool given_up() const { return given_up_; }
  [[nodiscard]] const KeyIndex& keys() const { return keys_; }
  [[nodiscard]] std::span<const JsonShape> children() const { return children_; }
  [[nodiscard]] const Evidence& numbers() const { return numbers_; }
  /// JSON text, wherever no other type would hold every value as it is.
  [[nodiscard]] ValueType type() const;

 private:
  std::size_t most_fields_;
  JsonKind kind_ = JsonKind::null;
  bool given_up_ = false;
  Evidence numbers_{{.declared = {.mark = DecimalMark::point}, .only_numbers = true}};
  KeyIndex keys_;
  std::vector<JsonShape> children_;
};

/// Gives a column the type of its shape. Unless `complete`, that is a guess.
void apply_shape(Column& column, const JsonShape& shape, bool complete);

/// The type into which JSON values are read on their way to this one; null if there is none.
ArrowType json_parse_type(const ArrowType& type);

}  // namespace wherry
