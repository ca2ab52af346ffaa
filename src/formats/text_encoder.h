#pragma once

#include <memory>
#include <string>

#include "formats/format.h"
#include "formats/row_printer.h"

namespace wherry {

/// What a text format writes around its records.
struct Framing {
  std::string opening{};
  std::string between{};  ///< Between the texts of two batches.
  std::string closing{};

  /// Of a file that is continued: how much to leave off its end, and whether a record precedes.
  std::int64_t old_closing_bytes = 0;
  bool follows_records = false;
};

/// The workers print and compress the records, and the assembler only joins their runs.
class TextEncoder : public Encoder {
 public:
  [[nodiscard]] std::unique_ptr<Writer> writer() const final;
  [[nodiscard]] std::unique_ptr<Assembler> assemble(std::shared_ptr<Output> out,
                                                    const std::string& name) const final;
  [[nodiscard]] std::int64_t stored_bytes(const Piece& piece) const final;

 protected:
  explicit TextEncoder(const FileToWrite& file) : compression_(file.compression), old_(file.old) {}

  [[nodiscard]] virtual std::unique_ptr<RowPrinter> printer() const = 0;
  void set_framing(Framing framing) { framing_ = std::move(framing); }

 private:
  Compression compression_;
  std::shared_ptr<Input> old_;
  Framing framing_;
};

}  // namespace wherry
