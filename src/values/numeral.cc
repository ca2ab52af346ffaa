#include "values/numeral.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include <fast_float/fast_float.h>

#include "core/text.h"

namespace wherry {
namespace {

class NumeralScanner {
 public:
  NumeralScanner(std::string_view text, char mark) : rest_(text), mark_(mark) {}

  std::optional<Numeral> scan() {
    // Accountants write (7.25), and SAP 7.25-.
    const bool bracketed = rest_.size() > 2 && rest_.starts_with('(') && rest_.ends_with(')');
    const bool sign_behind = bracketed || rest_.ends_with('-');
    if (sign_behind) rest_ = rest_.substr(bracketed ? 1 : 0, rest_.size() - (bracketed ? 2 : 1));
    number_.negative = sign_behind || skip("-") || skip("\u2212");
    number_.code_like = !number_.negative && skip("+");
    if (!rest_.empty() && is_letter(rest_.front()) && !sign_behind) return special();
    const bool leading_zero = rest_.starts_with('0');
    const int whole = integer_part();
    if (whole < 0) return std::nullopt;
    number_.code_like |= leading_zero && whole > 1;
    const int fraction = skip({&mark_, 1}) ? fraction_part() : 0;
    if (whole + fraction == 0) return std::nullopt;
    number_.code_like |= sign_behind && fraction == 0 && number_.grouped_by == 0;
    const int power = exponent_part(whole == 1 && (!leading_zero || number_.count == 0));
    if (!rest_.empty() || overflowed_) return std::nullopt;
    number_.written_scale = std::max(0, fraction - power);
    number_.exponent = number_.count == 0 ? 0 : power - fraction + pending_zeros_;
    return number_;
  }

 private:
  bool skip(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  std::optional<Numeral> special() {
    if (equal_ignoring_case(rest_, "nan")) {
      number_.special = Numeral::Special::nan;
    } else if (equal_ignoring_case(rest_, "inf") || equal_ignoring_case(rest_, "infinity")) {
      number_.special = Numeral::Special::infinity;
    } else {
      return std::nullopt;
    }
    number_.code_like = false;
    return number_;
  }

  int digit_run() {
    int length = 0;
    for (; !rest_.empty() && is_digit(rest_.front()); rest_.remove_prefix(1), ++length) {
      if (rest_.front() == '0') {
        pending_zeros_ += number_.count > 0 ? 1 : 0;
      } else if (number_.count + pending_zeros_ >= Numeral::kMostDigits) {
        overflowed_ = true;
      } else {
        for (; pending_zeros_ > 0; --pending_zeros_) number_.digits[number_.count++] = '0';
        number_.digits[number_.count++] = rest_.front();
      }
    }
    return length;
  }

  char group_separator() {
    if (rest_.empty() || rest_.front() == mark_) return 0;
    const char next = rest_.front();
    if (skip(".") || skip(",") || skip(" ") || skip("'")) return next;
    return skip("\u00a0") || skip("\u202f") || skip("\u2019") ? '\'' : 0;
  }

  /// The count of digits, or -1 if the groups are uneven.
  int integer_part() {
    const bool leading_zero = rest_.starts_with('0');
    int total = digit_run();
    int group = 3;
    while (const char separator = group_separator()) {
      const bool first = number_.grouped_by == 0;
      if (first ? total == 0 || total > 3 || leading_zero : separator != number_.grouped_by) {
        return -1;
      }
      number_.grouped_by = separator;
      group = digit_run();
      total += group;
      const bool lakh = group == 2 && separator == ',';  // 12,34,567
      if (group != 3 && !lakh) return -1;
    }
    return group == 3 ? total : -1;
  }

  int fraction_part() {
    const std::string_view start = rest_;
    const int length = digit_run();
    number_.has_fraction = length > 0;
    number_.code_like |= length == 0;
    number_.padded_fraction = length > 1 && start[length - 1] == '0';
    return length;
  }

  int exponent_part(bool one_leading_digit) {
    constexpr std::size_t kLongest = 4;
    const bool capital = rest_.starts_with('E');
    if (!skip("e") && !skip("E")) return 0;
    const bool down = skip("-");
    const bool has_sign = down || skip("+");
    const auto power = rest_.size() <= kLongest ? to_integer(rest_) : std::nullopt;
    if (!power || !is_digit(rest_.front())) {
      overflowed_ = true;
      return 0;
    }
    rest_ = {};
    // Without a mark or a sign, only a large `1e16` is how some program prints a float.
    const bool bare = !number_.has_fraction && !has_sign && (capital || *power < 16);
    number_.code_like |= bare || !one_leading_digit;
    number_.has_exponent = true;
    number_.padded_fraction = false;
    return static_cast<int>(down ? -*power : *power);
  }

  std::string_view rest_;
  char mark_;
  Numeral number_;
  int pending_zeros_ = 0;
  bool overflowed_ = false;
};

bool prints_as(const Numeral& number, const char* first, const char* last) {
  const auto printed = Numeral::scan({first, last}, '.');
  return printed && printed->significant() == number.significant() &&
         printed->exponent == number.exponent;
}

}  // namespace

std::optional<Numeral> Numeral::scan(std::string_view text, char mark) {
  return NumeralScanner(text, mark).scan();
}

std::optional<arrow::Decimal256> Numeral::scaled(int precision, int scale) const {
  constexpr std::size_t kDigitsPerStep = 18;
  if (special != Special::none) return std::nullopt;
  if (count == 0) return arrow::Decimal256();
  const int zeros = exponent + scale;
  if (zeros < 0 || count + zeros > precision) return std::nullopt;
  arrow::Decimal256 value;
  for (std::size_t at = 0; at < significant().size(); at += kDigitsPerStep) {
    const std::string_view step = significant().substr(at, kDigitsPerStep);
    value = value.IncreaseScaleBy(static_cast<int>(step.size()));
    value += arrow::Decimal256(to_integer(step).value_or(0));
  }
  value = value.IncreaseScaleBy(zeros);
  return negative ? arrow::Decimal256(-value) : value;
}

bool Numeral::fits_int64() const {
  using Limits = std::numeric_limits<std::int64_t>;
  if (integer_digits() <= Limits::digits10) return exponent >= 0;
  const auto value = scaled(Limits::digits10 + 1, 0);
  return value && *value >= Limits::min() && *value <= Limits::max();
}

template <class Float>
std::optional<Float> Numeral::to_float(bool any_length) const {
  using Limits = std::numeric_limits<Float>;
  if (special == Special::nan) return Limits::quiet_NaN();
  Float value = special == Special::infinity ? Limits::infinity() : 0;
  if (count > 0) {
    std::array<char, kMostDigits + 32> text{};
    char* const first = text.data();
    char* const last = first + text.size();
    char* end = std::ranges::copy(significant(), first).out;
    *end++ = 'e';
    end = std::to_chars(end, last, exponent).ptr;
    if (fast_float::from_chars(first, end, value).ec != std::errc()) return std::nullopt;

    constexpr auto kFormat = std::chars_format::scientific;
    const bool same =
        (count <= Limits::digits10 && std::isnormal(value)) ||
        prints_as(*this, first, std::to_chars(first, last, value, kFormat).ptr) ||
        (any_length &&
         prints_as(*this, first, std::to_chars(first, last, value, kFormat, count - 1).ptr));
    if (!same) return std::nullopt;
  }
  return negative ? -value : value;
}

template std::optional<float> Numeral::to_float(bool) const;
template std::optional<double> Numeral::to_float(bool) const;

}  // namespace wherry
