#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <arrow/util/io_util.h>

#include "core/context.h"

namespace wherry {

/// An open file, whose failures are told with its name.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes the result of `open`, and fails with `errno` if that is negative.
  Descriptor(int fd, std::string name, std::string_view action = "open");

  [[nodiscard]] int fd() const { return file_.fd(); }
  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] std::size_t read_at(std::int64_t offset, std::span<char> into) const;
  void write(std::string_view bytes) const;
  void sync() const;

  /// Whether `poll` reports one of the events within the time.
  [[nodiscard]] bool poll(short events, std::chrono::milliseconds patience) const;
  /// Waits for one of the events for as long as the job is not cancelled.
  void await(short events, const Context& context) const;

 private:
  arrow::internal::FileDescriptor file_;
  std::string name_;
};

}  // namespace wherry
