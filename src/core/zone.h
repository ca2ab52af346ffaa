#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace wherry {

/// The job's time zone. The machine's own is never used.
class Zone {
 public:
  explicit Zone(std::string name = "UTC");

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Seconds east of UTC at an instant.
  [[nodiscard]] std::int32_t offset_at(std::int64_t utc_seconds) const;
  /// The same for a wall-clock time; nothing if the clocks skipped that time or showed it twice.
  [[nodiscard]] std::optional<std::int32_t> offset_of_local(std::int64_t local_seconds) const;

  /// Records that a time gained or lost a zone by this one, so that the summary can say so.
  void note_use() const { used_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool used() const { return used_; }

 private:
  std::string name_;
  const std::chrono::time_zone* rules_ = nullptr;  // Null for UTC, which needs no database.
  mutable std::atomic<bool> used_{false};
};

}  // namespace wherry
