// Highway's way to include a header once for each instruction set.
#if defined(WHERRY_BYTE_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WHERRY_BYTE_SEARCH_INL
#undef WHERRY_BYTE_SEARCH_INL
#else
#define WHERRY_BYTE_SEARCH_INL
#endif

#include <cstdint>
#include <string_view>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wherry::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr std::size_t kStep = 64;
using Lanes = hn::CappedTag<std::uint8_t, kStep>;

/// A bit for each of the 64 bytes that equals one of those given, or is less than `kBelow`.
template <std::uint8_t kBelow = 0, class... Byte>
HWY_INLINE std::uint64_t matches(const char* text, Byte... bytes) {
  const Lanes lanes;
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < kStep; at += hn::Lanes(lanes)) {
    const auto loaded = hn::LoadU(lanes, reinterpret_cast<const std::uint8_t*>(text + at));
    auto found = kBelow == 0 ? hn::MaskFalse(lanes) : hn::Lt(loaded, hn::Set(lanes, kBelow));
    ((found = hn::Or(found, hn::Eq(loaded, hn::Set(lanes, static_cast<std::uint8_t>(bytes))))),
     ...);
    bits |= hn::BitsFromMask(lanes, found) << at;
  }
  return bits;
}

/// A bit for each byte of the step at `at` that is still part of the text.
HWY_INLINE std::uint64_t within(std::string_view text, std::size_t at) {
  return text.size() - at >= kStep ? ~std::uint64_t{0}
                                   : (std::uint64_t{1} << (text.size() - at)) - 1;
}

}  // namespace wherry::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
