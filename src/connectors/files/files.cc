#include "connectors/files/files.h"

#include <algorithm>

#include "connectors/files/file_kind.h"
#include "connectors/files/file_sink.h"
#include "connectors/files/partition_path.h"
#include "core/parallel.h"
#include "core/text.h"
#include "storage/glob.h"
#include "storage/store.h"

namespace wherry::files {
namespace {

class FileConnector final : public Connector {
 public:
  explicit FileConnector(std::vector<Format> formats) : formats_(std::move(formats)) {}

  [[nodiscard]] bool handles(const Place& /*place*/) const override { return true; }
  [[nodiscard]] bool names_tables(const Place& /*place*/) const override { return false; }

  [[nodiscard]] std::vector<OptionGroup> options() const override {
    std::vector<OptionGroup> groups{{"Any file", {&kFormat}, {&kFormat}}};
    for (const Format& format : formats_) {
      OptionGroup group{std::string(format.name), options_of(format, Side::in),
                        options_of(format, Side::out)};
      if (group.in == groups.back().in && group.out == groups.back().out) {
        groups.back().title += ", " + group.title;
      } else {
        groups.push_back(std::move(group));
      }
    }
    return groups;
  }

  std::optional<std::vector<std::string>> tables(const Place& /*place*/,
                                                 Context& /*context*/) const override {
    return std::nullopt;
  }

  std::vector<Entry> list(const Place& place, Context& context) const override {
    return store_for(place.address, context)->list(place.address.location);
  }

  void add_sources(const Place& place, Context& context,
                   std::vector<NamedSource>& sources) const override {
    constexpr std::size_t kSampledFiles = 8;
    const std::string& location = place.address.location;
    const auto inputs = store_for(place.address, context)->find(location);
    refuse_part(place);
    const bool named_alone = inputs[0]->name() == printable(location) || !inputs[0]->size();
    const bool in_folder = !named_alone && !is_pattern(location);
    const std::size_t earlier = sources.size();
    const std::size_t end = earlier + inputs.size();
    // Samples come from all over a long list, but from no more files than is quick.
    const std::size_t stride = (end / kSampledFiles) + 1;
    const Source* first = nullptr;
    const auto open = [&](std::size_t number) {
      context.stop_if_cancelled();
      const auto& input = inputs[number - earlier];
      const auto kind = named_alone
                            ? FileKind::require(location, place.settings, Side::in, formats_)
                            : FileKind::of(input->name(), place.settings, Side::in, formats_);
      NamedSource& named = sources[number];
      named.name = input->name();
      if (!kind || (in_folder && is_set_aside(named.name))) return;
      named.source = kind->read(input, context, first, first == nullptr || number % stride == 0);
      if (!named_alone)
        named.constants = partition_values(location, named.name, named.source->schema());
    };

    // The others may take their header from the table's first file, so that is opened before them.
    sources.resize(end);
    std::size_t next = 0;
    for (; next < end && first == nullptr; ++next) {
      if (next >= earlier) open(next);
      const Source* source = sources[next].source.get();
      if (source != nullptr && !source->schema().empty()) first = source;
    }
    parallel_for(std::max(next, earlier), end, context.threads(), open);
    if (std::ranges::none_of(std::span(sources).subspan(earlier),
                             [](const NamedSource& named) { return named.source != nullptr; })) {
      FileKind::require(inputs[0]->name(), place.settings, Side::in, formats_);
    }
  }

  std::unique_ptr<Sink> sink(const Place& place, Mode mode, Context& context) const override {
    auto store = store_for(place.address, context);
    refuse_part(place);
    const std::string& path = place.address.location;
    store->existing(path);  // A folder is better refused as a folder than for having no extension.
    FileKind kind = FileKind::require(path, place.settings, Side::out, formats_);
    return make_file_sink(std::move(store), path, std::move(kind), place.settings, mode, context);
  }

 private:
  static void refuse_part(const Place& place) {
    if (place.address.part.empty()) return;
    refuse(
        "{} is a file of one table, so it has no {}; a SQLite database is named .db, .sqlite or "
        ".sqlite3",
        printable(place.address.location), excerpt('#' + place.address.part));
  }

  std::vector<Format> formats_;
};

}  // namespace

std::shared_ptr<const Connector> connector(std::vector<Format> formats) {
  return std::make_shared<FileConnector>(std::move(formats));
}

}  // namespace wherry::files
