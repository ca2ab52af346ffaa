#include "core/demands.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/names.h"
#include "core/text.h"

namespace wherry {

std::vector<std::size_t> match_existing(const Offer& offer, const Schema& existing,
                                        std::string_view target) {
  std::vector<std::size_t> places(offer.columns.size());
  if (offer.by_position) {
    if (places.size() != existing.size()) {
      fail("columns go by position, but the source has {} and {} has {}",
           counted(std::ssize(places), "column"), target, existing.size());
    }
    std::iota(places.begin(), places.end(), 0);
    return places;
  }
  const auto names = names_of(offer.columns);
  const auto matches = NameIndex(names_of(existing)).match(names);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (const auto& match = matches[i]) {
      places[i] = *match;
      continue;
    }
    std::vector<std::string> unused;
    for (std::size_t j = 0; j < existing.size(); ++j) {
      if (std::ranges::count(matches, j) == 0) unused.push_back(printable(existing[j].name));
    }
    const std::string name = printable(names[i]);
    if (unused.empty()) {
      fail("{} has no column \"{}\"; leave it out with --drop '{}'", target, name, name);
    }
    fail("{} has no column \"{}\"; use --rename '{}=NAME' (free: {}), or --drop '{}'", target, name,
         name, fmt::join(unused, ", "), name);
  }
  return places;
}

std::vector<Demand> accept_all(const Offer& offer) {
  std::vector<Demand> demands;
  demands.reserve(offer.columns.size());
  for (const Column& column : offer.columns) demands.push_back({.name = column.name});
  return demands;
}

Column as_demanded(const Column& offered, const Demand& demand, const SinkTraits& sink) {
  Column column = offered;
  column.name = demand.name;
  if (demand.type) {
    column.type = *demand.type;
  } else if (sink.keeps_text && offered.reads_well_as_written()) {
    column.type = {arrow::utf8()};
  } else if (sink.keeps_json && offered.shape) {
    column.type = {arrow::utf8(), Logical::json};
  } else if (sink.holds_mixed && offered.loosely_typed) {
    column.type = stored_values();
  } else if (offered.type.logical == Logical::mixed && !sink.holds_mixed) {
    column.type.logical = Logical::plain;
  }
  return column;
}

}  // namespace wherry
