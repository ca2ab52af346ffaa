#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wherry::excel {

/// A stream at the top of an OLE compound file, the small file system in which `.xls` is kept.
/// `name` is for messages.
std::optional<std::string> read_compound_stream(std::string_view file, std::string_view stream,
                                                const std::string& name);

}  // namespace wherry::excel
