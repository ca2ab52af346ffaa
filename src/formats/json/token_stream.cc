#include "formats/json/token_stream.h"

#include <bit>
#include <utility>

#include "core/limits.h"
#include "values/json_text.h"

namespace wherry::json {

bool TokenStream::refill() {
  if (only_looking_) return false;
  block_.clear();
  at_ = 0;
  if (!read_some(block_, *stream_, 128 * kKiB)) return false;
  idle_ = !stream_->ready(std::chrono::milliseconds(0));
  marks_.mark(block_.view(), {'"', '\\', '{', '}', '[', ']', '"', '"'});
  return true;
}

std::optional<char> TokenStream::peek() {
  for (; at_ < block_.size() || refill(); ++at_) {
    if (!is_white_space(block_.data()[at_])) return block_.data()[at_];
  }
  return std::nullopt;
}

bool TokenStream::holds_more() {
  const std::size_t next = block_.view().find_first_not_of(" \t\r\n,]", at_);
  if (next == std::string_view::npos || !idle_) return next != std::string_view::npos;
  const std::size_t here = std::exchange(at_, next);
  only_looking_ = true;
  const bool whole = pass_value(nullptr);
  only_looking_ = false;
  at_ = here;
  return whole;
}

bool TokenStream::keep(std::size_t end, Bytes* copy) {
  const std::size_t begin = std::exchange(at_, end);
  if (copy == nullptr) return true;
  copy->append(block_.view().substr(begin, end - begin));
  return std::cmp_less_equal(copy->size(), limit::kRecordBytes);
}

bool TokenStream::pass_scalar(Bytes* copy) {
  do {
    const std::size_t end = block_.view().find_first_of(" \t\r\n,]}", at_);
    if (!keep(std::min(end, block_.size()), copy)) return false;
  } while (at_ == block_.size() && refill());
  return true;
}

bool TokenStream::pass_value(Bytes* copy) {
  const auto first = peek();
  if (!first) return false;
  return *first == '{' || *first == '[' || *first == '"' ? pass_closing(0, copy)
                                                         : pass_scalar(copy);
}

bool TokenStream::pass_closing(std::int64_t open, Bytes* copy) {
  bool in_string = false;
  std::int64_t escaped = -1;
  while (at_ < block_.size() || refill()) {
    std::uint64_t from_here = ~std::uint64_t{0} << (at_ % 64);
    for (std::size_t word = at_ / 64; word * 64 < block_.size(); ++word, from_here = -1) {
      for (std::uint64_t bits = marks_.word(word) & from_here; bits != 0; bits &= bits - 1) {
        const auto place = static_cast<std::int64_t>(word * 64) + std::countr_zero(bits);
        const char c = block_.data()[place];
        if (place == escaped) continue;
        if (c == '"') {
          in_string = !in_string;
        } else if (c == '\\') {
          escaped = place + 1;
        } else if (!in_string) {
          open += c == '{' || c == '[' ? 1 : -1;
        }
        if (open == 0 && !in_string) return keep(place + 1, copy);
      }
    }
    escaped -= std::ssize(block_);
    if (!keep(block_.size(), copy)) return false;
  }
  return false;
}

}  // namespace wherry::json
