#include "connectors/files/files.h"

#include <algorithm>

#include "connectors/files/file_kind.h"
#include "connectors/files/file_sink.h"
#include "connectors/files/partition_path.h"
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
    const Source* first = nullptr;
    const auto read = [&](const FileKind& kind, const std::shared_ptr<Input>& input) {
      context.stop_if_cancelled();
      for (auto earlier = sources.begin(); first == nullptr && earlier != sources.end();
           ++earlier) {
        if (earlier->source && !earlier->source->schema().empty()) first = earlier->source.get();
      }
      // Samples from all over a long list, but of no more files than is quick.
      const std::size_t stride = (std::max(inputs.size(), sources.size()) / kSampledFiles) + 1;
      return kind.read(input, context, first, first == nullptr || sources.size() % stride == 0);
    };

    const bool named_alone = inputs[0]->name() == printable(location) || !inputs[0]->size();
    bool any = false;
    for (const auto& input : inputs) {
      const auto kind = named_alone
                            ? FileKind::require(location, place.settings, Side::in, formats_)
                            : FileKind::of(input->name(), place.settings, Side::in, formats_);
      const bool passed_over =
          !kind || (!named_alone && !is_pattern(location) && is_set_aside(input->name()));
      NamedSource named{input->name(), passed_over ? nullptr : read(*kind, input)};
      if (!passed_over && !named_alone)
        named.constants = partition_values(location, input->name(), named.source->schema());
      any |= kind.has_value();
      sources.push_back(std::move(named));
    }
    if (!any) FileKind::require(inputs[0]->name(), place.settings, Side::in, formats_);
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
