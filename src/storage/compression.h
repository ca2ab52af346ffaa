#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "storage/input.h"

namespace wherry {

enum class Compression : std::uint8_t { none, gzip, zstd, bzip2 };

/// By the name that options use; `none` for any other.
Compression compression_named(std::string_view name);

/// What the last extension says; and the path without that extension, if it says any.
std::pair<Compression, std::string_view> split_compression(std::string_view path);

/// Reads all members or frames, and fails at one that is cut off or damaged.
std::shared_ptr<Input> decompress(std::shared_ptr<Input> input, Compression compression);

/// Makes one whole member or frame. Those can be made in parallel and joined into one file.
Bytes compress(std::string_view bytes, Compression compression);

}  // namespace wherry
