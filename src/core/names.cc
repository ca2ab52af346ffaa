#include "core/names.h"

#include <unordered_set>

#include <fmt/format.h>

#include "core/text.h"

namespace wherry {
namespace {

std::string loosened(std::string_view name) {
  std::string loose = to_lower(name);
  std::erase_if(loose, [](char c) { return c == ' ' || c == '_'; });
  return loose;
}

}  // namespace

NameIndex::NameIndex(std::span<const std::string> names) {
  for (const std::string& name : names) add(name);
}

void NameIndex::add(const std::string& name) {
  exact_.emplace(name, size_);
  const auto [entry, unique] = loose_.emplace(loosened(name), size_);
  if (!unique) entry->second.reset();
  ++size_;
}

std::optional<std::size_t> NameIndex::find(const std::string& name) const {
  if (const auto exact = exact_.find(name); exact != exact_.end()) return exact->second;
  const auto loose = loose_.find(loosened(name));
  return loose == loose_.end() ? std::nullopt : loose->second;
}

std::vector<std::optional<std::size_t>> NameIndex::match(std::span<const std::string> names) const {
  std::vector<std::optional<std::size_t>> found;
  std::vector<int> claims(size_);
  for (const std::string& name : names) {
    if (const auto column = found.emplace_back(find(name))) ++claims[*column];
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    auto& column = found[i];
    if (column && claims[*column] > 1 && !exact_.contains(names[i])) column.reset();
  }
  return found;
}

std::vector<std::string> make_names_unique(std::vector<std::string>& names) {
  std::vector<std::string> notes;
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, int> uses;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool blank = names[i].empty();
    if (!blank && ++uses[names[i]] == 1) continue;
    const std::string stem = blank ? fmt::format("column_{}", i + 1) : names[i];
    std::string name = stem;
    for (int number = std::max(2, uses[stem]); !taken.insert(name).second; ++number) {
      name = fmt::format("{}_{}", stem, number);
    }
    notes.push_back(fmt::format("column {} {}, and is called {}", i + 1,
                                blank ? "has no name" : "repeats a name", excerpt(name)));
    names[i] = std::move(name);
  }
  return notes;
}

}  // namespace wherry
