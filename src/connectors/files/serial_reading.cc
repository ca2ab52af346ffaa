#include "connectors/files/serial_reading.h"

#include "core/bytes.h"

namespace wherry::files {

void read_serially(Source& source, std::int64_t split_bytes, Wanted wanted,
                   const std::function<bool(const Batch&)>& take) {
  ReadPlan plan{.split_bytes = split_bytes, .may_repeat = true, .wants_late_columns = false};
  const std::size_t columns = wanted == Wanted::all_columns ? source.schema().size() : 0;
  for (std::size_t column = 0; column < columns; ++column) plan.columns.push_back({column});
  source.start(plan);
  std::int64_t overrun = 0;
  while (auto split = source.next_split()) {
    // With one reader, no split has to guess where it starts.
    split->lead = split->lead.value_or(overrun);
    const auto reader = source.open(*split);
    while (const auto batch = reader->next()) {
      if (!take(*batch)) return;
    }
    overrun = reader->end().overrun;
  }
}

bool holds_anything(Source& source) {
  bool any = !source.traits().notes.empty();
  read_serially(source, kMiB, Wanted::nothing,
                [&](const Batch& batch) { return !(any |= batch.rows > 0); });
  return any;
}

}  // namespace wherry::files
