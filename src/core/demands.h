#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "core/contract.h"

namespace wherry {

/// For each column on offer, the one of an existing target that it goes into. Fails, naming the
/// cure, if the target lacks one.
std::vector<std::size_t> match_existing(const Offer& offer, const Schema& existing,
                                        std::string_view target);

/// The demands of a target that takes the columns just as they come.
std::vector<Demand> accept_all(const Offer& offer);

/// A column on offer as the sink gets it.
Column as_demanded(const Column& offered, const Demand& demand, const SinkTraits& sink);

}  // namespace wherry
