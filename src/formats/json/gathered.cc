#include "formats/json/gathered.h"

#include <algorithm>

#include <arrow/util/bitmap_generate.h>

namespace wherry::json {

using enum Slot::Role;

Gathered::Gathered(const Slot& of) : slot(&of), children(of.children.begin(), of.children.end()) {
  if (of.role == scalar || of.role == json) parser_.emplace(of.rule);
}

void Gathered::resize(std::size_t count) {
  cells.resize(count);
  if (slot->role == array) offsets.resize(count + 1, offsets.back());
  const std::size_t below = slot->role == array ? offsets.back() : count;
  for (Gathered& child : children) {
    if (child.cells.size() > below) child.resize(below);
  }
}

Array Gathered::finish_nested(Faults& faults) {
  const auto count = std::ssize(cells);
  Bytes validity;
  auto cell = cells.begin();
  arrow::internal::GenerateBitsUnrolled(validity.reset_as<std::uint8_t>((count + 7) / 8), 0, count,
                                        [&] { return !is_null(*cell++); });
  Array nested = arrow::ArrayData::Make(slot->rule.grammar.type.arrow, count, {validity.release()});

  if (nested->GetNullCount() == 0)
    nested->buffers[0] = nullptr;  // As the entries of a map must be.

  const std::size_t earlier_faults = faults.size();
  for (Gathered& child : children) {
    const Array values = child.finish(slot->role == array ? offsets.back() : count, faults);
    nested->child_data.push_back(
        with_type(values, nested->type->fields()[nested->child_data.size()]->type()));
  }
  if (slot->role == array) {
    for (Fault& fault : std::span(faults).subspan(earlier_faults))
      fault.row = std::ranges::upper_bound(offsets, fault.row) - offsets.begin() - 1;
    nested->buffers.push_back(arrow::Buffer::FromVector(std::exchange(offsets, {0})));
  }
  return nested;
}

Array Gathered::finish(std::size_t count, Faults& faults) {
  Array values;
  if (slot->role != unwanted) resize(count);
  if (parser_) {
    parser_->start(std::ssize(cells));
    parser_->parse(cells, faults);
    values = parser_->finish();
  } else if (slot->role != unwanted) {
    values = finish_nested(faults);
  }
  cells.clear();
  return values;
}

}  // namespace wherry::json
