#include "formats/text_encoder.h"

#include "storage/packer.h"

namespace wherry {
namespace {

struct TextPiece final : Piece {
  Packed text;
};

class TextWriter final : public Writer {
 public:
  TextWriter(std::unique_ptr<RowPrinter> printer, Compression compression)
      : printer_(std::move(printer)), compression_(compression) {}

  void screen(const Batch& batch, Faults& faults) override { printer_->screen(batch, faults); }

  std::unique_ptr<Piece> write(const Batch& batch) override {
    auto piece = std::make_unique<TextPiece>();
    piece->text = pack(printer_->print(batch), compression_);
    piece->rows = batch.rows;
    piece->memory_bytes = static_cast<std::int64_t>(piece->text.bytes.capacity());
    return piece;
  }

 private:
  std::unique_ptr<RowPrinter> printer_;
  Compression compression_;
};

class TextAssembler final : public Assembler {
 public:
  TextAssembler(std::unique_ptr<Packer> packer, const Framing& framing)
      : packer_(std::move(packer)), framing_(framing), any_records_(framing.follows_records) {
    packer_->append_plain(framing.opening);
  }

  void append(Piece& piece) override {
    if (std::exchange(any_records_, true)) packer_->append_plain(framing_.between);
    packer_->append(static_cast<TextPiece&>(piece).text);
  }

  void finish() override {
    packer_->append_plain(framing_.closing);
    packer_->finish();
  }

 private:
  std::unique_ptr<Packer> packer_;
  const Framing& framing_;
  bool any_records_;
};

void copy_all_but(std::int64_t last_bytes, ByteStream& stream, Packer& packer) {
  Bytes held;
  for_each_block(stream, [&](std::string_view block) {
    held.append(block);
    const std::int64_t ready = std::max<std::int64_t>(0, std::ssize(held) - last_bytes);
    packer.append_plain(held.view().substr(0, ready));
    held.drop_front(ready);
  });
}

}  // namespace

std::unique_ptr<Writer> TextEncoder::writer() const {
  return std::make_unique<TextWriter>(printer(), compression_);
}

std::unique_ptr<Assembler> TextEncoder::assemble(std::shared_ptr<Output> out,
                                                 const std::string& name) const {
  std::unique_ptr<Packer> packer;
  if (old_ && compression_ == Compression::zip) {
    const ZipArchive archive(old_);
    const ZipMember& member = archive.members().front();
    packer = make_packer(std::move(out), compression_, member.name);
    copy_all_but(framing_.old_closing_bytes, *archive.open(member)->stream(0), *packer);
  } else if (old_ && framing_.old_closing_bytes > 0) {
    packer = make_packer(std::move(out), compression_, name);
    copy_all_but(framing_.old_closing_bytes, *decompress(old_, compression_)->stream(0), *packer);
  } else {
    // The new rows become a further member of a compressed file.
    if (old_) for_each_block(*old_->stream(0), [&](std::string_view block) { out->append(block); });
    packer = make_packer(std::move(out), compression_, name);
  }
  return std::make_unique<TextAssembler>(std::move(packer), framing_);
}

std::int64_t TextEncoder::stored_bytes(const Piece& piece) const {
  return std::ssize(static_cast<const TextPiece&>(piece).text.bytes) + std::ssize(framing_.between);
}

}  // namespace wherry
