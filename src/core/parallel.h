#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace wherry {

/// Calls `work(i)` for each `i` in `[begin, end)`, on several threads. If calls throw, the failure
/// of the lowest `i` is the one that is passed on.
template <class Work>
void parallel_for(std::size_t begin, std::size_t end, std::size_t threads, Work work) {
  std::vector<std::exception_ptr> failures(end - begin);
  std::atomic<std::size_t> next = begin;
  const auto run = [&] {
    for (std::size_t i = next++; i < end; i = next++) {
      try {
        work(i);
      } catch (...) {
        failures[i - begin] = std::current_exception();
        next = end;
      }
    }
  };
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min(threads, end - begin)) others.emplace_back(run);
    run();
  }
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace wherry
