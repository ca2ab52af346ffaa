#pragma once

#include <memory>

#include "formats/csv/layout.h"
#include "formats/csv/scanner.h"
#include "storage/input.h"

namespace wherry::csv {

/// Cuts a stream that cannot be read from the middle into runs of whole records, so that other
/// threads can parse them.
class StreamCutter {
 public:
  StreamCutter(std::unique_ptr<ByteStream> stream, const Layout& layout);

  /// About `size` bytes; fewer, or none, if a pipe keeps it waiting. Null at the end.
  std::shared_ptr<const Bytes> next(std::size_t size);

 private:
  /// How much of the text is whole records.
  std::size_t whole_records(std::string_view text);

  std::unique_ptr<ByteStream> stream_;
  const Dialect& dialect_;
  FieldIndex index_;
  Bytes rest_;
  bool ended_ = false;
};

}  // namespace wherry::csv
