#pragma once

#include <memory>
#include <optional>

#include "storage/input.h"
#include "values/byte_search.h"

namespace wherry::json {

/// Finds where the values of a stream end, in constant memory. It follows only quotes and brackets:
/// checking a value is left to whoever parses it.
class TokenStream {
 public:
  explicit TokenStream(std::unique_ptr<ByteStream> stream) : stream_(std::move(stream)) {}

  /// The next byte that is not white space; nothing at the end.
  std::optional<char> peek();
  void take() { ++at_; }

  /// Passes the value that starts at the next byte, and appends it to `copy` if that is given.
  /// Returns false if the stream ends inside it, or the copy passes the limit for a record.
  bool pass_value(Bytes* copy);
  /// The same for the rest of so many arrays and objects that are open.
  bool pass_closing(std::int64_t open, Bytes* copy = nullptr);

  /// Whether the next value could be passed without waiting for a slow stream.
  [[nodiscard]] bool holds_more();
  [[nodiscard]] ByteStream& stream() const { return *stream_; }

 private:
  bool refill();
  bool keep(std::size_t end, Bytes* copy);
  bool pass_scalar(Bytes* copy);

  std::unique_ptr<ByteStream> stream_;
  Bytes block_;
  ByteMarks marks_;
  std::size_t at_ = 0;
  bool idle_ = false;  // The stream had nothing more when the block was read.
  bool only_looking_ = false;
};

}  // namespace wherry::json
