#pragma once

#include <memory>
#include <string>

#include "connectors/files/file_kind.h"
#include "storage/store.h"

namespace wherry::files {

/// One file as a target, in any mode. `settings` are those from which `kind` was made.
std::unique_ptr<Sink> make_file_sink(std::unique_ptr<Store> store, std::string path, FileKind kind,
                                     const Settings& settings, Mode mode, Context& context);

}  // namespace wherry::files
