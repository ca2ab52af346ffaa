#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/contract.h"
#include "formats/json/token_stream.h"
#include "formats/record_block.h"

namespace wherry::json {

/// An RFC 6901 pointer, such as `/data/items`.
struct Pointer {
  /// Refuses text that is none.
  explicit Pointer(std::string written);

  std::string text;
  std::vector<std::string> keys;
};

/// Cuts the rows out of a stream of JSON documents: in each, the object at the pointer, or the
/// items of the array there.
class RowCutter {
 public:
  RowCutter(std::unique_ptr<ByteStream> stream, std::string name, const Pointer& pointer);

  /// Fewer rows, or none, if a pipe keeps it waiting. Null at the end. Positions count from the
  /// block's first row.
  std::shared_ptr<RecordBlock> next(std::int64_t most_rows, Pace pace);
  /// Whether the last block was ended by waiting.
  [[nodiscard]] bool stalled() const { return stalled_; }

 private:
  bool find_row();
  bool find_item();
  void enter_document();
  void enter_field(const std::string& key);
  void enter_item(const std::string& index);
  char peek();
  void pass_value(Bytes* copy);
  [[noreturn]] void broken(std::string_view why) const;

  TokenStream tokens_;
  std::string name_;
  const Pointer& pointer_;

  std::int64_t rows_ = 0;
  std::int64_t documents_ = 0;
  std::int64_t open_ = 0;  // The arrays and objects that the pointer led into.
  bool in_array_ = false;
  bool wants_comma_ = false;
  bool only_objects_ = true;
  bool stalled_ = false;
  bool ended_ = false;
};

}  // namespace wherry::json
