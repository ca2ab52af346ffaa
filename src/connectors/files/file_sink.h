#pragma once

#include <memory>

#include "connectors/files/file_kind.h"
#include "storage/store.h"

namespace wherry::files {

/// Where and how to write.
struct FileTarget {
  std::unique_ptr<Store> store;
  Place place;
  FileKind kind;
  Mode mode;
  Context& context;
  std::span<const Format> formats;
};

/// One file, or one sheet of a workbook.
std::unique_ptr<Sink> make_file_sink(FileTarget target);

/// A folder of files, cut by rows, by size or by the values of columns.
std::unique_ptr<Sink> make_set_sink(FileTarget target);

}  // namespace wherry::files
