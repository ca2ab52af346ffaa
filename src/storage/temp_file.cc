#include "storage/temp_file.h"

#include <filesystem>

#include <arrow/io/file.h>
#include <fcntl.h>
#include <unistd.h>

namespace wherry {

TempFile::TempFile() {
  const std::filesystem::path folder = std::filesystem::temp_directory_path();
  std::string path = folder / "wherry-XXXXXX";
  file_ = Descriptor(::mkostemp(path.data(), O_CLOEXEC),
                     fmt::format("a temporary file in {} (TMPDIR)", folder.string()), "create");
  ::unlink(path.c_str());
}

void TempFile::append(std::string_view bytes) {
  file_.write(bytes);
  size_ += std::ssize(bytes);
}

std::shared_ptr<arrow::io::RandomAccessFile> TempFile::reader() const {
  return check(arrow::io::ReadableFile::Open(::fcntl(file_.fd(), F_DUPFD_CLOEXEC, 0)));
}

}  // namespace wherry
