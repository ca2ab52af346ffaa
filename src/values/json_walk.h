#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "core/bytes.h"
#include "core/text.h"
#include "values/digits.h"
#include "values/json_shape.h"

namespace simdjson::internal {
class dom_parser_implementation;  // NOLINT(readability-identifier-naming): the library's name.
}

namespace wherry {

/// Why a text is not JSON, or not JSON that a row can be made of.
struct BadJson : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Goes through one JSON text at a time, and checks all of it. Any method may throw `BadJson`.
///
/// simdjson finds the tokens, checks the encoding and unescapes strings. Its own front ends are not
/// used: one turns numbers into doubles, and the other took three times as long for each value.
class JsonWalker {
 public:
  struct Token {
    JsonKind kind;
    std::string_view text;  ///< As it is written; of an object or an array, it starts there.
  };

  JsonWalker();
  ~JsonWalker();

  /// Calls `visit` with the first token, whose value it has to go through. The text needs `kSlack`
  /// behind it, starting with white space.
  template <class Visit>
  void walk(std::string_view text, Visit visit) {
    start(text);
    visit(next());
    if (at_ != end_) misplaced("more text follows its value");
  }

  /// A string's value: a part of the text, or else a copy in `unescaped`, which must have room.
  [[nodiscard]] std::string_view string(const Token& token, Bytes& unescaped) const {
    if (has_escapes_ && token.text.find('\\') != std::string_view::npos)
      return unescape(token.text, unescaped);
    return {token.text.data() + 1, token.text.size() - 2};
  }

  /// After the token of an object: calls `visit(key, token)`. The key holds until the next call.
  template <class Visit>
  void for_each_field(Visit visit) {
    if (take('}')) return;
    do {
      const std::string_view quoted = take_text();
      if (*quoted.data() != '"' || !take(':')) misplaced();
      const std::string_view key =
          has_escapes_ ? passing_string(quoted) : quoted.substr(1, quoted.size() - 2);
      visit(key, next());
    } while (take(','));
    if (!take('}')) misplaced();
  }

  /// After the token of an array: calls `visit(token)`.
  template <class Visit>
  void for_each_item(Visit visit) {
    if (take(']')) return;
    do {
      visit(next());
    } while (take(','));
    if (!take(']')) misplaced();
  }

  /// Goes through a value only to check it, and returns its text.
  std::string_view pass_over(const Token& token, int depth = 0);

 private:
  bool take(char punctuation) {
    const bool found = text_[*at_] == punctuation;
    if (found) ++at_;
    return found;
  }

  /// Behind the last token the index points to the white space that follows the text.
  std::string_view take_text() {
    const char* const first = text_ + at_[0];
    const char* last = text_ + at_[1];
    ++at_;
    while (last[-1] <= ' ' && last > first && is_white_space(last[-1])) --last;
    return {first, last};
  }

  [[gnu::always_inline]] Token next() {
    const std::string_view text = take_text();
    const char first = *text.data();
    if (first == '"') return {JsonKind::string, text};
    if (first <= '9') return {is_plain_number(text) ? JsonKind::number : kind_of_other(text), text};
    if (first == '{') return {JsonKind::object, text};
    if (first == '[') return {JsonKind::array, text};
    if (text == "null") return {JsonKind::null, text};
    return {text == "true" || text == "false" ? JsonKind::boolean : kind_of_other(text), text};
  }

  /// Digits with at most a sign and a point, with few branches on how many they are.
  [[gnu::always_inline]] static bool is_plain_number(std::string_view text) {
    constexpr std::size_t kLongest = 24;
    const auto others_at = [](const char* eight) {
      return (digits::non_digits(load<std::uint64_t>(eight) ^ digits::kZeros) *
              0x0002040810204081) >>
             56;
    };
    const std::size_t sign = *text.data() == '-' ? 1 : 0;
    const char* const first = text.data() + sign;
    const std::size_t size = text.size() - sign;
    if (size > kLongest) return false;
    std::uint64_t others = others_at(first);
    if (size > 8) others |= (others_at(first + 8) << 8) | (others_at(first + 16) << 16);
    others &= (std::uint64_t{1} << size) - 1;
    const std::size_t whole = std::countr_zero(others | (std::uint64_t{1} << size));
    const bool fraction =
        (first[whole] == '.') & (whole + 1 < size) & ((others & (others - 1)) == 0);
    return ((others == 0) | fraction) & (whole > 0) & ((*first != '0') | (whole == 1));
  }

  void start(std::string_view text);
  static JsonKind kind_of_other(std::string_view text);
  std::string_view unescape(std::string_view quoted, Bytes& out) const;
  std::string_view passing_string(std::string_view quoted);
  [[noreturn]] static void misplaced(
      std::string_view why = "a comma, colon, quote or bracket is missing or out of place");

  std::unique_ptr<simdjson::internal::dom_parser_implementation> index_;
  const char* text_ = nullptr;
  const std::uint32_t* at_ = nullptr;
  const std::uint32_t* end_ = nullptr;
  bool has_escapes_ = false;
  Bytes passing_;
};

}  // namespace wherry
