#include "formats/arrow/ipc.h"

#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>

#include "values/converter.h"
#include "values/nested_types.h"

namespace wherry::ipc {
namespace {

constexpr Option kCodec{.name = "compression",
                        .kind = Option::Kind::choice,
                        .value = "none|lz4|zstd",
                        .fallback = "none",
                        .help = "The codec for buffers"};

struct Layout {
  std::shared_ptr<arrow::Schema> schema;
  arrow::ipc::IpcWriteOptions options;
};

struct PayloadPiece final : Piece {
  arrow::ipc::IpcPayload payload;
};

class IpcWriter final : public Writer {
 public:
  explicit IpcWriter(const Layout& layout) : layout_(layout) {}

  std::unique_ptr<Piece> write(const Batch& batch) override {
    std::vector<Array> arrays;
    for (const auto& field : layout_.schema->fields()) {
      arrays.push_back(cast_exactly(batch.columns[arrays.size()], field->type()));
    }
    auto piece = std::make_unique<PayloadPiece>();
    check(arrow::ipc::GetRecordBatchPayload(
        *arrow::RecordBatch::Make(layout_.schema, batch.rows, arrays), layout_.options,
        &piece->payload));
    piece->rows = batch.rows;
    piece->memory_bytes = piece->payload.body_length;
    return piece;
  }

 private:
  const Layout& layout_;
};

class IpcAssembler final : public Assembler {
 public:
  IpcAssembler(std::shared_ptr<Output> out, const Layout& layout, bool as_file)
      : out_(std::move(out)) {
    using namespace arrow::ipc;
    writer_ =
        check(as_file ? internal::MakePayloadFileWriter(out_.get(), layout.schema, layout.options)
                      : internal::MakePayloadStreamWriter(out_.get(), layout.options));
    check(writer_->Start());
    IpcPayload schema;
    check(GetSchemaPayload(*layout.schema, layout.options, DictionaryFieldMapper(*layout.schema),
                           &schema));
    check(writer_->WritePayload(schema));
  }

  void append(Piece& piece) override {
    check(writer_->WritePayload(static_cast<PayloadPiece&>(piece).payload));
  }
  void finish() override { check(writer_->Close()); }

 private:
  std::shared_ptr<Output> out_;
  std::unique_ptr<arrow::ipc::internal::IpcPayloadWriter> writer_;
};

class IpcEncoder final : public Encoder {
 public:
  IpcEncoder(const FileToWrite& file, bool as_file) : as_file_(as_file) {
    Schema columns = file.columns;
    for (Column& column : columns) {
      column.type.arrow = with_common_decimals(without_dictionaries(column.type.arrow));
    }
    layout_.schema = to_arrow(columns);
    layout_.options.use_threads = false;
    if (const std::string codec = file.options.text(kCodec); codec != "none") {
      layout_.options.codec = check(arrow::util::Codec::Create(
          codec == "lz4" ? arrow::Compression::LZ4_FRAME : arrow::Compression::ZSTD));
    }
  }

  [[nodiscard]] std::unique_ptr<Writer> writer() const override {
    return std::make_unique<IpcWriter>(layout_);
  }
  [[nodiscard]] std::unique_ptr<Assembler> assemble(std::shared_ptr<Output> out,
                                                    const std::string& /*name*/) const override {
    return std::make_unique<IpcAssembler>(std::move(out), layout_, as_file_);
  }

 private:
  Layout layout_;
  bool as_file_;
};

template <bool kAsFile>
Format format(std::string_view name, const std::vector<std::string_view>& extensions) {
  return {.name = name,
          .extensions = extensions,
          .out_options = {&kCodec},
          .read = read,
          .write = [](const FileToWrite& file) -> std::unique_ptr<Encoder> {
            return std::make_unique<IpcEncoder>(file, kAsFile);
          }};
}

}  // namespace

Format file_format() { return format<true>("arrow", {".arrow", ".feather", ".ipc"}); }
Format stream_format() { return format<false>("arrows", {".arrows"}); }

}  // namespace wherry::ipc
