#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include <arrow/array/data.h>
#include <arrow/util/bit_util.h>

#include "core/batch.h"
#include "core/bytes.h"
#include "core/column.h"

// Ways into Arrow arrays that the printers and encoders share.
namespace wherry {

/// The same values in the array's `plain_type`.
Array to_plain(const Array& array);

/// The same values, with `kSlack` readable bytes behind each one that is `utf8` or `binary`.
Array padded(const Array& array);

/// The texts or bytes of a `Logical::mixed` column.
Array without_tags(const Array& mixed);

/// Adds a fault for each value of a `utf8` array that is not what its type says.
void check_utf8(const arrow::ArrayData& array, const std::string& column, Faults& faults);

/// The values of a `utf8` or `binary` array.
class TextArray {
 public:
  explicit TextArray(const arrow::ArrayData& array)
      : offsets_(array.GetValues<std::int32_t>(1)),
        text_(array.buffers[2] ? array.buffers[2]->data_as<char>() : "") {}

  std::string_view operator[](std::int64_t row) const { return rows(row, row + 1); }
  /// The values of several rows, end to end.
  [[nodiscard]] std::string_view rows(std::int64_t begin, std::int64_t end) const {
    return {text_ + offsets_[begin], static_cast<std::size_t>(offsets_[end] - offsets_[begin])};
  }

 private:
  const std::int32_t* offsets_;
  const char* text_;
};

/// Calls `visit(row)` for the rows in `[begin, end)` that are not NULL, with no branch to
/// mispredict on which those are.
template <class Visit>
[[gnu::always_inline]] inline void for_each_valid(const arrow::ArrayData& array, std::int64_t begin,
                                                  std::int64_t end, Visit visit) {
  constexpr std::int64_t kBitsAtOnce = 56;
  if (!array.MayHaveNulls()) {
    for (std::int64_t row = begin; row < end; ++row) visit(row);
    return;
  }
  const std::uint8_t* const bitmap = array.buffers[0]->data();
  const std::int64_t bitmap_bytes = array.buffers[0]->size();
  const std::int64_t offset = array.offset;
  for (std::int64_t row = begin; row < end; row += kBitsAtOnce) {
    const std::int64_t byte = (offset + row) / 8;
    std::uint64_t valid = 0;
    if (byte + 8 <= bitmap_bytes) {
      valid = load<std::uint64_t>(bitmap + byte);
    } else {
      for (std::int64_t at = bitmap_bytes - 1; at >= byte; --at) valid = (valid << 8) | bitmap[at];
    }
    valid >>= (offset + row) % 8;
    valid &= (std::uint64_t{1} << std::min(kBitsAtOnce, end - row)) - 1;
    for (; valid != 0; valid &= valid - 1) visit(row + std::countr_zero(valid));
  }
}

}  // namespace wherry
