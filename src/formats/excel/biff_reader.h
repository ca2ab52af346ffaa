#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/bytes.h"
#include "storage/decoder.h"

namespace wherry::excel {

/// Reads the records of an `.xls` workbook stream. One that is long goes on in CONTINUE records.
class BiffReader {
 public:
  /// `name` is for messages.
  BiffReader(std::string_view stream, std::string name)
      : whole_(stream), stream_(stream), name_(std::move(name)) {}

  /// Goes on with the records in `[begin, end)`.
  void seek(std::size_t begin, std::size_t end) {
    next_ = begin;
    stream_ = whole_.substr(0, end);
  }
  /// Moves to the next record, and returns its kind.
  std::uint16_t next_record();
  [[nodiscard]] std::size_t bytes_left() const { return record_.size(); }
  /// Whether the record has more, here or in a CONTINUE.
  bool goes_on();

  template <class T>
  T take() {
    if (!goes_on() || record_.size() < sizeof(T)) damaged();
    const T value = load<T>(record_.data());
    record_.remove_prefix(sizeof value);
    return value;
  }
  void skip(std::size_t count);

  /// Before Excel 97, texts are bytes in the workbook's code page.
  void use_code_page(int page);
  /// Appends a text of so many characters as UTF-8, and passes its formatting.
  void take_text(std::size_t length, Bytes& out);

  [[noreturn]] void damaged() const;

 private:
  std::string_view whole_;
  std::string_view stream_;
  std::string name_;
  std::size_t next_ = 0;
  std::string_view record_;
  bool unicode_ = true;
  std::unique_ptr<Decoder> decoder_ = make_decoder("UTF-16LE");
  Bytes encoded_;
};

}  // namespace wherry::excel
