#include "values/byte_search.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "values/byte_search.cc"
#include <hwy/foreach_target.h>  // Includes this file again, once for each instruction set.

#include "values/byte_search-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wherry::HWY_NAMESPACE {

std::int64_t count_kernel(std::string_view text, char byte) {
  std::int64_t count = 0;
  for (std::size_t at = 0; at < text.size(); at += kStep) {
    count += std::popcount(matches(text.data() + at, byte) & within(text, at));
  }
  return count;
}

bool mark_kernel(std::string_view text, ByteSet set, bool controls, Bytes& bitmap) {
  auto* out = bitmap.reset_as<std::uint64_t>((text.size() / kStep) + 1);
  std::uint64_t any = 0;
  for (std::size_t at = 0; at < text.size(); at += kStep) {
    const char* const step = text.data() + at;
    std::uint64_t bits = matches(step, set[0], set[1], set[2], set[3]);
    if (set[4] != set[0]) bits |= matches(step, set[4], set[5], set[6], set[7]);
    if (controls) bits |= matches<' '>(step);
    bits &= within(text, at);
    *out++ = bits;
    any |= bits;
  }
  return any != 0;
}

}  // namespace wherry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wherry {

HWY_EXPORT(count_kernel);
HWY_EXPORT(mark_kernel);

std::int64_t count_byte(std::string_view text, char byte) {
  return HWY_DYNAMIC_DISPATCH(count_kernel)(text, byte);
}

bool ByteMarks::mark(std::string_view text, const ByteSet& set, bool controls) {
  text_ = text;
  return HWY_DYNAMIC_DISPATCH(mark_kernel)(text, set, controls, bits_);
}

}  // namespace wherry
#endif
