#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/contract.h"
#include "core/zone.h"

// Dividing the rows of a batch.
namespace wherry {

struct Sifted {
  std::int64_t good_count = 0;
  std::vector<std::int32_t> good{};  ///< Left empty if all rows are good.
  std::vector<std::int32_t> bad_rows{};
  std::vector<BadRow> bad{};  ///< In order, each with its first fault.
};

/// Parts the good rows from those with faults. Rows behind the `limit`th good one are in neither.
Sifted sift(Batch& batch, std::optional<std::int64_t> limit);

/// Rows with equal keys land in the same part, in their order.
std::vector<Batch> partition_by_key(const Batch& batch, std::span<const Demand> columns, int parts,
                                    const Zone& zone);

}  // namespace wherry
