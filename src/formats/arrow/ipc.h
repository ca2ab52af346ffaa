#pragma once

#include "formats/format.h"

namespace wherry::ipc {

/// Arrow IPC. Both read the file and the stream form; they differ in which one they write.
Format file_format();
Format stream_format();

std::unique_ptr<Source> read(const FileToRead& file);

}  // namespace wherry::ipc
