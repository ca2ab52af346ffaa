#pragma once

#include <stdexcept>
#include <string_view>

#include <simdjson.h>

#include "core/bytes.h"
#include "core/limits.h"
#include "core/text.h"
#include "values/digits.h"
#include "values/json_shape.h"
#include "values/json_text.h"

// Going through JSON with simdjson, which checks only what it is asked for. Numbers are taken as
// their text, so that none passes through a double.
namespace wherry {

static_assert(kSlack >= simdjson::SIMDJSON_PADDING);

/// Why a text is not JSON, or not JSON that a row can be made of.
struct BadJson : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Walks one text at a time. A `Value` is a simdjson document or value.
class JsonWalker {
 public:
  struct Token {
    JsonKind kind;
    std::string_view text;  ///< Of a scalar, as it is written.
  };

  /// Calls `visit` with the document, which it has to go through. The text needs `kSlack` behind
  /// it, starting with white space. Throws `BadJson`.
  template <class Visit>
  void walk(std::string_view text, Visit visit) {
    has_escapes_ = text.find('\\') != std::string_view::npos;
    try {
      simdjson::ondemand::document document =
          parser_.iterate(text.data(), text.size(), text.size() + kSlack);
      const bool nested = text.front() == '{' || text.front() == '[';
      if (!nested && trim_white_space(document.raw_json_token().value()).size() != text.size())
        throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
      visit(document);
      if (nested && !document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    } catch (const simdjson::simdjson_error& error) {
      throw BadJson(describe(error.error()));
    }
  }

  /// Checks a number or a word. A string has yet to be taken by `string`.
  template <class Value>
  [[gnu::always_inline]] static Token look_at(Value& value) {
    std::string_view text = value.raw_json_token();
    if (*text.data() == '{') return {JsonKind::object, text};
    if (*text.data() == '[') return {JsonKind::array, text};
    while (!text.empty() && is_white_space(text.back())) text.remove_suffix(1);
    if (*text.data() == '"') return {JsonKind::string, text};
    return {is_number(text) ? JsonKind::number : kind_of_word(text), text};
  }

  /// A part of the text, or else a copy in `unescaped`, which must have room for it.
  template <class Value>
  [[gnu::always_inline]] std::string_view string(Value& value, const Token& token,
                                                 Bytes& unescaped) const {
    if (has_escapes_ && token.text.find('\\') != std::string_view::npos) {
      const std::size_t start = unescaped.size();
      unescaped.append(value.get_string().value());
      return unescaped.view().substr(start);
    }
    std::ignore = value.get_raw_json_string().value();
    return {token.text.data() + 1, token.text.size() - 2};
  }

  /// Calls `visit(key, value)`.
  template <class Value, class Visit>
  [[gnu::always_inline]] void for_each_field(Value& object, Visit visit) const {
    for (simdjson::ondemand::field field : object.get_object()) {
      std::string_view key = field.escaped_key();
      if (has_escapes_ && key.find('\\') != std::string_view::npos) key = field.unescaped_key();
      visit(key, field.value());
    }
  }

  template <class Value, class Visit>
  static void for_each_item(Value& array, Visit visit) {
    for (simdjson::ondemand::value item : array.get_array()) visit(item);
  }

  /// Goes through a value only to check it, and returns its text.
  template <class Value>
  std::string_view pass_over(Value& value, int depth = 0) const {
    const Token token = look_at(value);
    if (token.kind == JsonKind::string) std::ignore = value.get_string().value();
    if (token.kind != JsonKind::object && token.kind != JsonKind::array) return token.text;
    if (depth >= limit::kNesting) too_deep();
    const char* end = token.text.data() + 1;
    const auto pass = [&](simdjson::ondemand::value& part) {
      end = pass_over(part, depth + 1).end();
    };
    if (token.kind == JsonKind::array) {
      for_each_item(value, pass);
    } else {
      for_each_field(value, [&](std::string_view /*key*/, auto& part) { pass(part); });
    }
    while (is_white_space(*end)) ++end;
    return {token.text.data(), end + 1};
  }

 private:
  [[gnu::always_inline]] static bool is_number(std::string_view text) {
    const char* at = text.data() + (*text.data() == '-' ? 1 : 0);
    const auto skip_digits = [&] {
      const char* const first = at;
      for (std::size_t run = 8; run == 8; at += run) run = digits::run_of_up_to_eight(at);
      return at != first;
    };
    if ((at[0] == '0' && is_digit(at[1])) || !skip_digits()) return false;
    if (at == text.end()) return true;
    if (*at == '.') {
      ++at;
      if (!skip_digits()) return false;
    }
    if (at == text.end()) return true;
    if (to_lower(*at) != 'e') return false;
    at += at[1] == '+' || at[1] == '-' ? 2 : 1;
    return skip_digits() && at == text.end();
  }

  static JsonKind kind_of_word(std::string_view word) {
    if (word == "null") return JsonKind::null;
    if (word == "true" || word == "false") return JsonKind::boolean;
    return kind_of_rare_word(word);
  }

  static JsonKind kind_of_rare_word(std::string_view word);
  static std::string describe(simdjson::error_code error);
  [[noreturn]] static void too_deep();

  simdjson::ondemand::parser parser_;
  bool has_escapes_ = false;
};

}  // namespace wherry
