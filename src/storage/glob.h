#pragma once

#include <string>
#include <vector>

// Finding local files. Results are sorted with numbers in order, so `part-2` precedes `part-10`.
namespace wherry {

/// Whether the path has `*`, `?` or `[`, and is not simply the name of a file.
bool is_pattern(const std::string& path);

/// The paths that match; `**` stands for any number of folders. As in a shell, only a pattern that
/// starts with a dot matches a name that does.
std::vector<std::string> glob(const std::string& pattern);

/// What is directly in a folder, less hidden names.
std::vector<std::string> children_of(const std::string& folder);

/// The files at any depth, less names that start with `.` or `_`, such as `_SUCCESS`.
std::vector<std::string> files_under(const std::string& folder);

}  // namespace wherry
