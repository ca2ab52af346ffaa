#include <bit>

#include "formats/csv/scanner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/vector_scanner.cc"
#include <hwy/foreach_target.h>  // Includes this file again, once for each instruction set.

#include "values/byte_search-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wherry::csv::HWY_NAMESPACE {
namespace {

using namespace wherry::HWY_NAMESPACE;

/// Each bit becomes the parity of those up to it: ones from an opening quote to before its closer.
HWY_INLINE std::uint64_t prefix_parity(std::uint64_t bits) {
  for (unsigned shift = 1; shift < kStep; shift *= 2) bits ^= bits << shift;
  return bits;
}

/// Follows quotes from one step to the next.
struct QuoteTracker {
  /// The bytes of this step that are inside quotes.
  HWY_INLINE std::uint64_t inside(std::uint64_t quotes, std::uint64_t separators,
                                  std::uint64_t returns) {
    for (;;) {
      const std::uint64_t quoted = prefix_parity(quotes) ^ still_inside;
      const std::uint64_t closers = quotes & ~quoted;
      const std::uint64_t after_closer = (closers << 1) | closed_last;
      const std::uint64_t field_starts = (separators << 1) | separated_last;
      const std::uint64_t strays = quotes & quoted & ~(after_closer | field_starts);
      if (strays != 0) {
        // All before the first stray is right. It is plain text, and the rest is looked at anew.
        quotes ^= strays & -strays;
        continue;
      }
      // Behind a closing quote may come a separator, or a CR and then one.
      const std::uint64_t closing_returns = after_closer & returns;
      untidy |= ((after_closer & ~returns) | (closing_returns << 1) | returned_last) & ~separators;
      returned_last = closing_returns >> 63;
      still_inside = -(quoted >> 63);
      closed_last = closers >> 63;
      return quoted;
    }
  }

  std::uint64_t still_inside = 0;
  std::uint64_t closed_last = 0;
  std::uint64_t returned_last = 0;
  std::uint64_t separated_last = 1;
  std::uint64_t untidy = 0;
};

/// Writes twelve offsets at a time whether there are that many or not: a loop of just the right
/// length would end in a mispredicted branch.
HWY_INLINE std::uint32_t* write_offsets(std::uint32_t* out, std::uint32_t base,
                                        std::uint64_t bits) {
  std::uint32_t* const end = out + std::popcount(bits);
  do {
#pragma GCC unroll 12
    for (int i = 0; i < 12; ++i) {
      out[i] = base + std::countr_zero(bits);
      bits &= bits - 1;
      asm("" : : : "memory");  // Gathering these into vectors costs more than it saves.
    }
    out += 12;
  } while (bits != 0);
  return end;
}

template <bool kQuoted>
void scan_steps(std::string_view text, const Dialect& dialect, FieldIndex& index) {
  auto* const first_field = index.fields.reset_as<std::uint32_t>(text.size());
  auto* field = first_field;
  auto* record = index.records.reset_as<std::uint32_t>(text.size());
  const char delimiter = dialect.delimiter[0];
  const char terminator = dialect.terminator[0];
  [[maybe_unused]] const char quote = dialect.quote.value_or(0);

  QuoteTracker tracker;
  for (std::size_t at = 0; at < text.size(); at += kStep) {
    const char* step = text.data() + at;
    const std::uint64_t valid = within(text, at);
    const std::uint64_t terminators = matches(step, terminator);
    std::uint64_t separators = (matches(step, delimiter) | terminators) & valid;
    if constexpr (kQuoted) {
      const std::uint64_t quoted =
          tracker.inside(matches(step, quote) & valid, separators, matches(step, '\r'));
      tracker.separated_last = separators >> 63;
      separators &= ~quoted;
    }

    const auto before = static_cast<std::uint32_t>(field - first_field);
    const auto fields_through = [&](std::uint64_t ends) {
      return before + std::popcount(separators & (ends ^ (ends - 1)));
    };
    // Most steps end no record or one, and which it is cannot be predicted.
    std::uint64_t ends = terminators & separators;
    *record = fields_through(ends);
    record += ends != 0 ? 1 : 0;
    while ((ends &= ends - 1) != 0) *record++ = fields_through(ends);
    field = write_offsets(field, static_cast<std::uint32_t>(at), separators);
  }
  index.fields.end_at(reinterpret_cast<char*>(field));
  index.records.end_at(reinterpret_cast<char*>(record));
  index.tidy_quotes = tracker.untidy == 0;
}

}  // namespace

void scan_kernel(std::string_view text, const Dialect& dialect, FieldIndex& index) {
  if (dialect.quote && text.find(*dialect.quote) != std::string_view::npos) {
    scan_steps<true>(text, dialect, index);
  } else {
    scan_steps<false>(text, dialect, index);
  }
}

}  // namespace wherry::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wherry::csv {

HWY_EXPORT(scan_kernel);

void scan_vectorised(std::string_view text, const Dialect& dialect, FieldIndex& index) {
  HWY_DYNAMIC_DISPATCH(scan_kernel)(text, dialect, index);
}

}  // namespace wherry::csv
#endif
