#include "formats/sqlcmd/lines.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"
#include "storage/encoding.h"
#include "values/text_cursor.h"

namespace wherry::sqlcmd {
namespace {

/// `Msg 208, Level 16, State 1`, whose three words are translated; or one of sqlcmd's own.
bool is_error(std::string_view line) {
  if (line.starts_with("Sqlcmd: ") || line.starts_with("HResult 0x")) return true;
  const auto in_word = [](char c) {
    return is_letter(c) || c == '.' || static_cast<signed char>(c) < 0;
  };
  const bool english = line.starts_with("Msg ");
  for (int part = 0; part < 4; ++part) {
    const std::size_t word = std::ranges::find_if_not(line, in_word) - line.begin();
    if (word == 0 || !line.substr(word).starts_with(' ')) return false;
    line.remove_prefix(word + 1);
    // A translation is told from prose by the server's name, which comes fourth.
    if (part == 3) break;
    const std::size_t digits = TextCursor(line).digits_ahead();
    const std::int64_t number = to_integer(line.substr(0, digits)).value_or(-1);
    if (english && part == 1) return number >= 0;
    if (digits == 0 || (part == 1 && (number <= 10 || number > 25))) return false;
    TextCursor rest(line.substr(digits));
    if (!rest.skip(',') && !rest.skip("\uff0c") && !rest.skip("\u3001")) return false;
    rest.skip(' ');
    line = rest.rest();
  }
  return true;
}

}  // namespace

void Lines::broken(std::string_view why) const { fail("{}, line {}: {}", name_, number_, why); }

std::optional<std::string_view> Lines::take() {
  number_ = next_number_;
  std::size_t end = at_;
  for (;; ++next_number_, ++end) {
    while ((end = std::min(text_.view().find('\n', end), text_.size())) == text_.size() &&
           !ended_) {
      if (std::cmp_greater(end - at_, limit::kRecordBytes))
        broken(
            fmt::format("the line is longer than the limit of {} MiB", limit::kRecordBytes / kMiB));
      if (at_ > 0) text_.drop_front(at_);
      end -= std::exchange(at_, 0);
      ended_ = !read_some(text_, *stream_, 128 * kKiB);
    }
    if (number_ == 1) crlf_ = text_.view().substr(0, end).ends_with('\r');
    if (end == text_.size() || !crlf_ || text_.view().substr(at_, end - at_).ends_with('\r')) break;
  }
  if (at_ == text_.size()) return std::nullopt;
  terminated_ = end < text_.size();
  std::string_view line = text_.view().substr(at_, end - at_);
  at_ = std::min(end + 1, text_.size());
  ++next_number_;
  if (crlf_ && terminated_) line.remove_suffix(1);
  if (number_ == 1 && line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

std::optional<std::string_view> Lines::next() {
  const auto line = take();
  if (!line || !is_error(*line)) return line;
  const std::string heading = printable(*line);
  const std::int64_t number = number_;
  const std::string message = printable(take().value_or(""));
  number_ = number;
  broken(fmt::format("the export failed, and holds this error: {}: {}", heading, message));
}

std::optional<std::int64_t> row_count_in(std::string_view line) {
  constexpr std::size_t kLongest = 100;
  line = trim(line);
  if (line.size() > kLongest || !line.starts_with('(') || !line.ends_with(')') ||
      line.find(' ') == std::string_view::npos) {
    return std::nullopt;
  }
  line.remove_prefix(std::ranges::find_if(line, is_digit) - line.begin());
  const std::size_t digits = TextCursor(line).digits_ahead();
  return std::ranges::any_of(line.substr(digits), is_digit) ? std::nullopt
                                                            : to_integer(line.substr(0, digits));
}

}  // namespace wherry::sqlcmd
