#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "storage/input.h"

namespace wherry::sqlcmd {

/// The lines of a file. If the first ends in CRLF, a lone LF is a part of a line.
class Lines {
 public:
  explicit Lines(Input& input) : stream_(input.stream(0)), name_(input.name()) {}

  /// It holds until the next call, and has `kSlack` behind it. Fails at a server's error message.
  std::optional<std::string_view> next();

  /// Of the line that was last given, from 1.
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] bool was_terminated() const { return terminated_; }
  [[nodiscard]] std::string_view terminator() const { return crlf_ ? "\r\n" : "\n"; }
  [[nodiscard]] bool holds_more() const { return at_ < text_.size() || ended_; }
  [[nodiscard]] ByteStream& stream() const { return *stream_; }

  [[noreturn]] void broken(std::string_view why) const;

 private:
  std::optional<std::string_view> take();

  std::unique_ptr<ByteStream> stream_;
  std::string name_;
  Bytes text_;
  std::size_t at_ = 0;
  bool ended_ = false;
  bool crlf_ = false;
  bool terminated_ = true;
  std::int64_t number_ = 0;
  std::int64_t next_number_ = 1;
};

/// The number in a line such as `(12 rows affected)`, in any language.
std::optional<std::int64_t> row_count_in(std::string_view line);

}  // namespace wherry::sqlcmd
