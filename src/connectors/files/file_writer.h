#pragma once

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>

#include "formats/format.h"
#include "storage/compression.h"

// What stands between a format's encoder and the file.
namespace wherry::files {

/// Puts the columns where an existing file has them, and compresses what the format makes.
class FileWriter final : public Writer {
 public:
  FileWriter(std::unique_ptr<Writer> inner, const Schema& columns,
             const std::vector<std::size_t>& places, Compression compression)
      : inner_(std::move(inner)), columns_(columns), places_(places), compression_(compression) {}

  void screen(const Batch& batch, Faults& faults) override {
    places_.empty() ? inner_->screen(batch, faults) : inner_->screen(arranged(batch), faults);
  }
  std::unique_ptr<Piece> write(const Batch& batch) override {
    return compressed(places_.empty() ? inner_->write(batch) : inner_->write(arranged(batch)));
  }
  std::unique_ptr<Piece> flush() override { return compressed(inner_->flush()); }

 private:
  [[nodiscard]] Batch arranged(const Batch& batch) const {
    Batch arranged{.rows = batch.rows, .columns = std::vector<Array>(columns_.size())};
    for (std::size_t i = 0; i < places_.size(); ++i)
      arranged.columns[places_[i]] = batch.columns[i];
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (arranged.columns[i]) continue;
      arranged.columns[i] =
          check(arrow::MakeArrayOfNull(columns_[i].type.arrow, batch.rows))->data();
    }
    return arranged;
  }

  [[nodiscard]] std::unique_ptr<Piece> compressed(std::unique_ptr<Piece> piece) const {
    if (piece && compression_ != Compression::none) {
      Bytes& text = static_cast<TextPiece&>(*piece).text;
      text = compress(text.view(), compression_);
      piece->memory_bytes = static_cast<std::int64_t>(text.capacity());
    }
    return piece;
  }

  std::unique_ptr<Writer> inner_;
  const Schema& columns_;
  const std::vector<std::size_t>& places_;
  Compression compression_;
};

/// What a text format's assembler writes to: its own few bytes are compressed here, and the pieces,
/// which the workers have compressed already, pass through.
class CompressingOutput final : public Output {
 public:
  CompressingOutput(std::shared_ptr<Output> out, Compression compression)
      : out_(std::move(out)), compression_(compression) {}

  void pass_through(std::string_view compressed) { ready_ = compressed.data(); }

 private:
  void write(std::string_view bytes) override {
    out_->append(bytes.data() == std::exchange(ready_, "") ? bytes
                                                           : compress(bytes, compression_).view());
  }

  std::shared_ptr<Output> out_;
  Compression compression_;
  const char* ready_ = "";
};

}  // namespace wherry::files
