#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/bytes.h"

namespace wherry {

/// The library's conversion from one encoding to another.
class Converter {
 public:
  enum class Stop : std::uint8_t { at_end, at_invalid, at_incomplete };

  /// Refuses an encoding that the library does not know.
  Converter(const std::string& from, const std::string& to);

  /// Appends as much as it can, and takes that from the front of `text`.
  Stop convert(std::string_view& text, Bytes& out);
  /// Appends what is held back, and returns to the initial state.
  void finish(Bytes& out);

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

/// The library's own name for an encoding. UTF-16 and UTF-32 get an order of bytes: without a mark
/// the standard says big-endian, but the programs that leave it out run on Windows.
std::string canonical_encoding(const std::string& name);

}  // namespace wherry
