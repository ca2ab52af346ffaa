#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/bytes.h"
#include "core/column.h"
#include "core/zone.h"
#include "values/spelling.h"
#include "values/time_pattern.h"

namespace wherry {

enum class Verdict : std::uint8_t {
  ok,
  malformed,
  too_large,
  too_fine,
  ambiguous_mark,
  ambiguous_order,
  unclear_local_time,
};

/// How to read the texts of one column.
struct Grammar {
  ValueType type;
  const Zone* zone = nullptr;
  Spelling spelling{};
  std::shared_ptr<const TimePattern> pattern{};
};

/// `0x` and whole bytes in hexadecimal.
bool is_hex_literal(std::string_view text);

bool can_parse(const arrow::DataType& type);

/// The one strict parser for every type: it rounds, cuts and wraps nothing. Appends the value's
/// bytes, as Arrow lays them out, to `out` if it is ok. A boolean takes one byte.
Verdict parse_value(std::string_view text, const Grammar& grammar, Bytes& out);

/// Why a text was refused, for a person.
std::string explain(Verdict verdict, std::string_view text, const Grammar& grammar);

}  // namespace wherry
