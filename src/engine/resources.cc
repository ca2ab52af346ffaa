#include "engine/resources.h"

#include <algorithm>

#include <sched.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/job_options.h"

namespace wherry {
namespace {

constexpr std::int64_t kMemoryPerWorker = 64 * kMiB;
constexpr std::int64_t kLeastPerWorker = 64 * kKiB;
constexpr std::int64_t kMostThreads = 1024;

/// The cores that this process may run on, which can be fewer than the machine has.
std::int64_t usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

Resources::Resources(const Options& options) {
  const std::int64_t wanted =
      options.has(option::kThreads) ? options.number(option::kThreads) : usable_cores();
  if (wanted < 1 || wanted > kMostThreads) refuse("--threads takes 1 to {}", kMostThreads);
  // Which rows are the first N good ones is known only to a worker that has seen all before them.
  threads = options.has(option::kLimit) ? 1 : static_cast<int>(wanted);
  memory =
      options.has(option::kMemory) ? options.number(option::kMemory) : threads * kMemoryPerWorker;
  if (memory < threads * kLeastPerWorker)
    refuse("--memory must be at least 64KiB for each of the {} workers", threads);
}

std::int64_t Resources::split_bytes(std::int64_t total_bytes, bool large_pieces) const {
  const std::int64_t share = memory / threads;
  const std::int64_t largest = large_pieces ? share * 3 / 10 : std::min(share / 16, 4 * kMiB);
  if (total_bytes == 0) return largest;
  const std::int64_t rounds = ((total_bytes - 1) / (largest * threads)) + 1;
  return std::max((total_bytes / (rounds * threads)) + 1, largest / 8);
}

}  // namespace wherry
