#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "storage/deflate.h"
#include "storage/input.h"

namespace wherry {

/// For one member of an archive, `zip` is bare deflate.
enum class Compression : std::uint8_t { none, gzip, zstd, bzip2, zip };

/// By the name that options use; `none` for any other.
Compression compression_named(std::string_view name);

/// With its dot; empty for `none`.
std::string_view extension_for(Compression compression);

/// What the last extension says; and the path without that extension, if it says any.
std::pair<Compression, std::string_view> split_compression(std::string_view path);

/// Reads all members or frames. Fails at one that is cut off or damaged, and past the limit of
/// expansion.
std::unique_ptr<ByteStream> decompress(std::unique_ptr<ByteStream> stream, Compression compression,
                                       std::string name);
std::shared_ptr<Input> decompress(std::shared_ptr<Input> input, Compression compression);

/// A run of a file, compressed by itself so that many can be made at once.
struct Packed {
  Bytes bytes;
  Checksum plain{};  ///< For gzip and zip.
};

Packed pack(Bytes plain, Compression compression);

}  // namespace wherry
