#pragma once

#include <vector>

#include "connectors/sqlite/types.h"
#include "core/contract.h"
#include "core/zone.h"

namespace wherry::sqlite {

/// A batch as values that need only be bound. Only one thread can insert, so all else is done
/// first.
struct Rows final : Piece {
  Batch batch;                ///< Keeps alive what the values point to.
  std::vector<Value> values;  ///< Row by row.
};

struct TargetColumn {
  Column column;
  Affinity affinity = Affinity::none;
};

/// `guessing` is the dialect that chose the table's types, if this run created the table.
std::unique_ptr<Writer> make_row_writer(const std::vector<TargetColumn>& columns, Dialect* guessing,
                                        const Zone& zone);

}  // namespace wherry::sqlite
