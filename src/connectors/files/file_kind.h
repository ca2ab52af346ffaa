#pragma once

#include <optional>
#include <span>

#include "core/connector.h"
#include "formats/format.h"
#include "storage/compression.h"

namespace wherry::files {

/// How one file is encoded, by its name and the options.
struct FileKind {
  /// Nothing if neither tells the format. Refuses options that the format does not have.
  static std::optional<FileKind> of(std::string_view path, const Settings& settings, Side side,
                                    std::span<const Format> formats);

  /// `of`, but it refuses a file of no known format.
  static FileKind require(std::string_view path, const Settings& settings, Side side,
                          std::span<const Format> formats);

  /// For reading a file that was written with these settings.
  [[nodiscard]] FileKind for_reading_back(const Settings& settings) const;
  /// Such as `.csv.gz`.
  [[nodiscard]] std::string extension() const;

  /// A zip archive has to hold just one file.
  [[nodiscard]] std::unique_ptr<Source> read(std::shared_ptr<Input> input, Context& context,
                                             std::string part = "", const Source* first = nullptr,
                                             bool sample = true) const;

  const Format* format = nullptr;
  Compression compression = Compression::none;
  Options options;
};

/// By the option, or else the last extension; null if neither tells.
const Format* find_format(std::string_view path, const Settings& settings, Side side,
                          std::span<const Format> formats);

/// Those of the format, and not those that any file has.
OptionList options_of(const Format& format, Side side);

}  // namespace wherry::files
