#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/bytes.h"

namespace wherry {

/// Turns an encoding into UTF-8, with FF for what is not valid in it.
class Decoder {
 public:
  virtual ~Decoder() = default;
  /// Appends the characters at the front of `text`, and takes them from it. Unless this is the
  /// `last` text, one that is not whole yet is left.
  virtual void decode(std::string_view& text, bool last, Bytes& out) = 0;
};

/// `encoding` is canonical. The texts need `kSlack` behind them.
std::unique_ptr<Decoder> make_decoder(const std::string& encoding);

}  // namespace wherry
