#pragma once

#include <cstdint>
#include <functional>

#include "core/contract.h"

// Looking into a file that a run is about to change.
namespace wherry::files {

enum class Wanted : std::uint8_t { nothing, all_columns };

/// Reads all of a source on this thread, until `take` returns false.
void read_serially(Source& source, std::int64_t split_bytes, Wanted wanted,
                   const std::function<bool(const Batch&)>& take);

/// What is skipped, such as a title, counts too.
bool holds_anything(Source& source);

}  // namespace wherry::files
