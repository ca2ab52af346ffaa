#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/bytes.h"

namespace wherry::excel {

/// The texts that a workbook's cells refer to by number.
class SharedStrings {
 public:
  /// Append a text here, and then call `end_text`.
  Bytes& text() { return text_; }
  void end_text() {
    text_.room(0);
    ends_.push_back(text_.size());
  }

  [[nodiscard]] std::size_t size() const { return ends_.size() - 1; }
  [[nodiscard]] std::int64_t bytes() const { return std::ssize(text_) + (std::ssize(ends_) * 8); }
  [[nodiscard]] std::string_view operator[](std::size_t number) const {
    return text_.view().substr(ends_[number], ends_[number + 1] - ends_[number]);
  }

 private:
  Bytes text_;
  std::vector<std::size_t> ends_{0};
};

}  // namespace wherry::excel
