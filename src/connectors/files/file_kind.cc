#include "connectors/files/file_kind.h"

#include <algorithm>

#include "core/text.h"

namespace wherry::files {
namespace {

std::vector<std::string_view> names_of(std::span<const Format> formats) {
  std::vector<std::string_view> names;
  for (const Format& format : formats) names.push_back(format.name);
  return names;
}

const Format* find_format(std::string_view path, const Settings& settings, Side side,
                          std::span<const Format> formats) {
  if (const auto given = settings.find(kFormat.name); given != settings.end()) {
    const auto format = std::ranges::find(formats, to_lower(given->second), &Format::name);
    if (format == formats.end()) {
      refuse("{}format takes {}, not {}", flag_prefix(side), fmt::join(names_of(formats), "|"),
             excerpt(given->second));
    }
    return &*format;
  }
  const std::string extension = extension_of(path);
  if (path == "-" || (extension.empty() && path.starts_with("/dev/"))) return formats.data();
  const auto format = std::ranges::find_if(formats, [&](const Format& each) {
    return std::ranges::count(each.extensions, extension) > 0;
  });
  return format == formats.end() ? nullptr : &*format;
}

}  // namespace

OptionList options_of(const Format& format, Side side) {
  OptionList options = side == Side::in ? format.in_options : format.out_options;
  if (format.is_text) options.push_back(&kCompression);
  return options;
}

std::optional<FileKind> FileKind::of(std::string_view path, const Settings& settings, Side side,
                                     std::span<const Format> formats) {
  auto [compression, inner_path] = split_compression(path);
  const Format* format = find_format(inner_path, settings, side, formats);
  if (format == nullptr) return std::nullopt;
  OptionList known = options_of(*format, side);
  known.push_back(&kFormat);
  Options options(settings, known, flag_prefix(side), format->name);
  if (format->is_text && options.has(kCompression))
    compression = compression_named(options.text(kCompression));
  if (side == Side::out && !format->is_text && compression != Compression::none) {
    refuse(
        "{} is compressed inside the file; leave off the last extension, and use --out-compression",
        format->name);
  }
  return FileKind{format, compression, std::move(options)};
}

FileKind FileKind::require(std::string_view path, const Settings& settings, Side side,
                           std::span<const Format> formats) {
  if (auto kind = of(path, settings, side, formats)) return *std::move(kind);
  refuse("cannot tell the format of {} from its name; give {}format {}", printable(path),
         flag_prefix(side), fmt::join(names_of(formats), "|"));
}

std::unique_ptr<Source> FileKind::read(std::shared_ptr<Input> input, Context& context,
                                       const Source* first, bool sample) const {
  return format->read({decompress(std::move(input), compression), options, context, first, sample});
}

}  // namespace wherry::files
