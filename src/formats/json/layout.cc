#include "formats/json/layout.h"

#include "core/error.h"
#include "formats/json/token_stream.h"
#include "storage/encoding.h"
#include "values/json_text.h"

namespace wherry::json {
namespace {

constexpr auto kNowhere = std::string_view::npos;

Bytes read_front(Input& input) {
  constexpr std::size_t kFront = 256 * kKiB;
  const auto stream = input.stream(0);
  Bytes front;
  while (front.size() < kFront && read_some(front, *stream, kFront - front.size())) {
    const bool has_line =
        front.view().find('\n', front.view().find_first_not_of(" \t\r\n")) != kNowhere;
    const std::string_view text = trim_white_space(front.view());
    const bool has_array =
        text.starts_with('[') && trim_white_space(text.substr(1)).starts_with('{');
    if ((has_line || has_array) && !stream->ready(std::chrono::milliseconds(0))) break;
  }
  return front;
}

/// The size of the value that the text starts with; 0 unless that is whole and valid.
std::size_t first_value_size(std::string_view text) {
  TokenStream tokens(stream_of(text));
  Bytes value;
  return tokens.pass_value(&value) && is_json(value.view()) ? value.size() : 0;
}

Layout layout_of(std::string_view text, Layout implied) {
  if (text.empty()) return Layout::lines;
  const Layout by_bracket = text[0] == '[' ? Layout::array : Layout::objects;
  const std::string_view inside = trim_white_space(text.substr(1));
  if (text[0] == '[' && (inside.starts_with('{') || inside.starts_with(']'))) return Layout::array;

  const std::string_view line = trim_white_space(text.substr(0, text.find('\n')));
  const std::string_view below = trim_white_space(text.substr(line.size()));
  const std::string_view second = below.substr(0, below.find('\n'));
  // Then a first line that is no value is just a bad row.
  if (implied == Layout::lines && !line.ends_with(',') && second.starts_with('{') &&
      is_json(second))
    return implied;
  const std::size_t value_size = first_value_size(text);
  if (value_size == 0) return implied == Layout::lines && line.size() > 1 ? implied : by_bracket;
  if (value_size != line.size()) return by_bracket;
  return implied == Layout::lines || line.size() < text.size() ? Layout::lines : by_bracket;
}

}  // namespace

Front look_at_front(Input& input, Layout implied) {
  const Bytes front = read_front(input);
  const std::size_t mark = front.view().starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  const std::string_view text = trim_white_space(front.view().substr(mark));
  if (std::ranges::any_of(text.substr(0, 8), [](char c) { return c >= 0 && c < '\t'; }) ||
      text.starts_with("BZh") || text.starts_with("(\xb5/\xfd")) {
    fail(
        "{} is not UTF-8 text; for UTF-16 give --in-encoding utf-16le, and for another kind of "
        "file give --in-format or --in-compression",
        input.name());
  }
  return {layout_of(text, implied), static_cast<std::int64_t>(mark)};
}

}  // namespace wherry::json
