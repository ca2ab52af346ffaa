#include "sql/session.h"

#include <fmt/format.h>

namespace wherry::sql {

std::string work_name(std::string_view table, std::string_view purpose) {
  // FNV-1a, as stored names must not change with the library or the machine.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : table) hash = (hash ^ static_cast<std::uint8_t>(c)) * 0x100000001b3;
  return fmt::format("_wherry_{}_{:016x}", purpose, hash);
}

}  // namespace wherry::sql
