#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "core/bytes.h"

// Compiled once for each instruction set, and chosen at run time. Texts need `kSlack` behind them.
namespace wherry {

std::int64_t count_byte(std::string_view text, char byte);

/// Bytes to look for. A shorter list is filled up with repeats.
using ByteSet = std::array<char, 8>;

/// A bit for each byte of a text, set for those that were looked for.
class ByteMarks {
 public:
  /// Returns whether any byte is marked. `controls` adds all below the space to the set.
  bool mark(std::string_view text, const ByteSet& set, bool controls = false);

  /// Whether any byte is marked in this part of the text.
  [[nodiscard]] bool any_in(std::string_view part) const {
    for (; marks_of(part) == 0; part.remove_prefix(kAtOnce)) {
      if (part.size() <= kAtOnce) return false;
    }
    return true;
  }

  /// Copies a part of the text to `out`, with what `write(byte, out)` gives for each marked byte.
  /// Both return the end of what they wrote.
  template <class Write>
  char* rewrite(std::string_view part, char* out, Write write) const {
    const char* from = part.data();
    for (const char* step = from; step < part.end(); step += kAtOnce) {
      for (auto bits = marks_of({step, part.end()}); bits != 0; bits &= bits - 1) {
        const char* const marked = step + std::countr_zero(bits);
        out = write(*marked, copy_padded({from, marked}, out));
        from = marked + 1;
      }
    }
    return copy_padded({from, part.end()}, out);
  }

  /// The marks of the 64 bytes from `64 * number` on.
  [[nodiscard]] std::uint64_t word(std::size_t number) const {
    return bits_.as<std::uint64_t>()[number];
  }

 private:
  static constexpr std::size_t kAtOnce = 56;

  /// Of the part's first `kAtOnce` bytes.
  [[nodiscard]] std::uint64_t marks_of(std::string_view part) const {
    const std::size_t begin = part.data() - text_.data();
    const std::uint64_t bits = load<std::uint64_t>(bits_.data() + (begin / 8)) >> (begin % 8);
    return bits & ((std::uint64_t{1} << std::min(part.size(), kAtOnce)) - 1);
  }

  std::string_view text_;
  Bytes bits_;
};

}  // namespace wherry
