#pragma once

#include <optional>
#include <span>

#include "core/connector.h"
#include "formats/format.h"
#include "storage/compression.h"

namespace wherry::files {

inline constexpr Option kFormat{
    .name = "format", .value = "NAME", .help = "The format, if the extension does not say"};
inline constexpr Option kCompression{.name = "compression",
                                     .kind = Option::Kind::choice,
                                     .value = "none|gzip|zstd|bzip2",
                                     .help = "Of the whole file, if the extension does not say"};

/// How one file is encoded, by its name and the options.
struct FileKind {
  /// Nothing if neither tells the format. Refuses options that the format does not have.
  static std::optional<FileKind> of(std::string_view path, const Settings& settings, Side side,
                                    std::span<const Format> formats);

  /// `of`, but it refuses a file of no known format.
  static FileKind require(std::string_view path, const Settings& settings, Side side,
                          std::span<const Format> formats);

  [[nodiscard]] std::unique_ptr<Source> read(std::shared_ptr<Input> input, Context& context,
                                             const Source* first = nullptr,
                                             bool sample = true) const;

  const Format* format;
  Compression compression;
  Options options;
};

OptionList options_of(const Format& format, Side side);

}  // namespace wherry::files
