#pragma once

#include <map>
#include <string>
#include <vector>

namespace wherry {

/// Options by name, spelled as in docs/options.md. A repeatable option may occur several times.
using Settings = std::multimap<std::string, std::string, std::less<>>;

/// A source or a target: an address, and the options of its format or connector.
struct Endpoint {
  std::string at;
  Settings settings{};
};

/// What to copy. Every front end builds this value, and one engine runs it.
struct Job {
  std::vector<Endpoint> from;  ///< Several sources are read as one table.
  std::vector<Endpoint> to{};  ///< Several targets are fed by one read.
  Settings settings{};
};

}  // namespace wherry
