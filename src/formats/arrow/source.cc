#include <arrow/array/array_base.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>

#include "formats/arrow/ipc.h"
#include "formats/typed_file.h"

namespace wherry::ipc {
namespace {

using RecordBatch = std::shared_ptr<arrow::RecordBatch>;

/// Hands a record batch on in slices of a size that suits the cache.
class SliceReader final : public Reader {
 public:
  SliceReader(const TypedFileSource& source, const RecordBatch& batch, std::int64_t bytes)
      : source_(source),
        whole_{.rows = batch->num_rows(), .columns = batch->column_data()},
        bytes_(bytes) {
    // Offsets and lengths come straight from the file, and the kernels trust them.
    source.guarded([&] { check(batch->ValidateFull()); });
    step_ =
        std::clamp<std::int64_t>(whole_.rows * kMiB / (whole_.memory_bytes() + 1), 1, 32 * kKiB);
  }

  std::optional<Batch> next() override {
    if (row_ == whole_.rows) return std::nullopt;
    const std::int64_t rows = std::min(step_, whole_.rows - row_);
    std::vector<Array> arrays;
    arrays.reserve(whole_.columns.size());
    for (const Array& column : whole_.columns) arrays.push_back(column->Slice(row_, rows));
    Batch batch = source_.make_batch(std::move(arrays), rows, row_);
    batch.source_bytes = std::exchange(bytes_, 0);
    row_ += rows;
    return batch;
  }

  SplitEnd end() override { return {.positions = whole_.rows}; }

 private:
  const TypedFileSource& source_;
  Batch whole_;
  std::int64_t bytes_;
  std::int64_t step_;
  std::int64_t row_ = 0;
};

class IpcSource final : public TypedFileSource {
 public:
  explicit IpcSource(const FileToRead& file) : TypedFileSource(file, "Arrow IPC") {
    Bytes magic;
    read_into(magic, *input().stream(0), 6);
    seekable_ = magic.view() == "ARROW1";
    guarded([&] {
      if (seekable_) {
        const auto reader = open_file();
        batches_ = reader->num_record_batches();
        set_schema(*reader->schema());
      } else {
        set_schema(*open_stream()->schema());
      }
    });
  }

  Schema start(const ReadPlan& plan) override {
    next_ = 0;
    stream_.reset();
    return TypedFileSource::start(plan);
  }

  std::optional<Split> next_split() override {
    Split split{.name = input().name(), .begin = next_, .end = next_ + 1};
    if (next_ == 0) split.first_position = 1;
    if (seekable_) {
      if (next_ == batches_) return std::nullopt;
      split.bytes = input().size().value_or(0) / batches_;
    } else {
      const RecordBatch batch = guarded([&] {
        if (!stream_) stream_ = open_stream();
        return check(stream_->Next());
      });
      if (!batch) {
        stream_.reset();
        return std::nullopt;
      }
      split.bytes = Batch{.columns = batch->column_data()}.memory_bytes();
      split.payload = std::make_shared<RecordBatch>(batch);
    }
    ++next_;
    return split;
  }

  std::unique_ptr<Reader> open(const Split& split) override {
    const RecordBatch batch = split.payload
                                  ? *std::static_pointer_cast<const RecordBatch>(split.payload)
                                  : read_batch(static_cast<int>(split.begin));
    return std::make_unique<SliceReader>(*this, batch, split.bytes);
  }

 private:
  [[nodiscard]] arrow::ipc::IpcReadOptions options() const {
    arrow::ipc::IpcReadOptions options;
    options.included_fields = fields();
    options.use_threads = false;
    return options;
  }

  std::shared_ptr<arrow::ipc::RecordBatchFileReader> open_file() {
    return check(arrow::ipc::RecordBatchFileReader::Open(input().random_access(), options()));
  }

  std::shared_ptr<arrow::RecordBatchReader> open_stream() {
    return check(arrow::ipc::RecordBatchStreamReader::Open(as_arrow(input().stream(0)), options()));
  }

  RecordBatch read_batch(int number) {
    return guarded([&] { return check(open_file()->ReadRecordBatch(number)); });
  }

  bool seekable_ = false;
  std::int64_t batches_ = 0;
  std::int64_t next_ = 0;
  std::shared_ptr<arrow::RecordBatchReader> stream_;
};

}  // namespace

std::unique_ptr<Source> read(const FileToRead& file) { return std::make_unique<IpcSource>(file); }

}  // namespace wherry::ipc
