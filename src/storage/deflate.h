#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <arrow/util/compression.h>

#include "core/bytes.h"

// Deflate, as in gzip and zip, by ISA-L: it is several times as fast as Arrow's zlib.
namespace wherry {

/// What gzip and zip record about the plain bytes.
struct Checksum {
  void add(std::string_view bytes);
  void add(const Checksum& following);
  bool operator==(const Checksum&) const = default;

  std::uint32_t crc = 0;
  std::int64_t size = 0;
};

std::shared_ptr<arrow::util::Decompressor> make_inflater(bool gzip);

/// Blocks that refer to nothing before them and leave the stream open, so that they can be made in
/// parallel and joined.
Bytes deflate_run(std::string_view bytes);

/// The empty block that ends a stream of such runs.
inline constexpr std::string_view kLastDeflateBlock{"\x03\x00", 2};

}  // namespace wherry
