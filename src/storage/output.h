#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <arrow/io/interfaces.h>

namespace wherry {

/// The bytes of one file on their way to a store. Destroying it before `commit` discards them, if
/// the store can.
class Output : public arrow::io::OutputStream {
 public:
  void append(std::string_view bytes) {
    write(bytes);
    size_ += std::ssize(bytes);
  }
  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Makes the bytes durable, but not yet visible.
  virtual void prepare() {}
  virtual void commit() {}

  // Arrow's interface, for the libraries that write through it.
  using arrow::io::OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t count) final {
    append({static_cast<const char*>(data), static_cast<std::size_t>(count)});
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const final { return size_; }
  arrow::Status Close() final { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const final { return false; }

 private:
  virtual void write(std::string_view bytes) = 0;

  std::int64_t size_ = 0;
};

}  // namespace wherry
