#pragma once

#include <memory>

#include <arrow/io/interfaces.h>

#include "storage/descriptor.h"

namespace wherry {

/// A private file in `TMPDIR` that has no name, so that not even a kill leaves it behind.
class TempFile {
 public:
  TempFile();

  void append(std::string_view bytes);
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] const Descriptor& file() const { return file_; }
  /// Reads what has been appended so far, and may outlive this object.
  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> reader() const;

 private:
  Descriptor file_;
  std::int64_t size_ = 0;
};

}  // namespace wherry
