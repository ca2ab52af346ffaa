#include "formats/csv/stream_cutter.h"

namespace wherry::csv {

StreamCutter::StreamCutter(std::unique_ptr<ByteStream> stream, const Layout& layout)
    : stream_(std::move(stream)), dialect_(layout.dialect) {
  ended_ = !read_into(rest_, *stream_, layout.data_offset);
  rest_.clear();
}

std::size_t StreamCutter::whole_records(std::string_view text) {
  if (dialect_.is_simple() && (!dialect_.quote || text.find(*dialect_.quote) == text.npos)) {
    return text.rfind(dialect_.terminator[0]) + 1;
  }
  scan(text, dialect_, index_);
  return whole_records_size(index_, dialect_);
}

std::shared_ptr<const Bytes> StreamCutter::next(std::size_t size) {
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t kStep = 256 * kKiB;  // Scanned while it is still in the cache.
  constexpr std::chrono::milliseconds kLongestWait(500);
  if (ended_ && rest_.empty()) return nullptr;

  Bytes text;
  text.room(size + (2 * kStep));
  text.append(rest_.view());
  std::size_t whole = 0;
  std::size_t unfinished = 0;
  const auto deadline = Clock::now() + kLongestWait;
  while (!ended_ && whole < size) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    const bool waiting = !stream_->ready(std::max(left, std::chrono::milliseconds(0)));
    if (!waiting) {
      char* const out = text.room(kStep);
      const std::size_t count = stream_->read({out, kStep});
      text.end_at(out + count);
      ended_ = count == 0;
    }
    // A long record is scanned again only when it has doubled.
    if (waiting || text.size() - whole >= 2 * unfinished) {
      whole += whole_records(text.view().substr(whole));
      unfinished = text.size() - whole;
    }
    if (waiting) break;
    // The reader of this text finds the record too long, and knows on which line.
    ended_ |= std::cmp_greater(unfinished, kLongestRecord + kMiB);
  }
  rest_.clear();
  if (!ended_) {
    rest_.append(text.view().substr(whole));
    text.truncate(whole);
  }
  return std::make_shared<Bytes>(std::move(text));
}

}  // namespace wherry::csv
