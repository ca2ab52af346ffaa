#include <numeric>

#include <arrow/array/concatenate.h>
#include <arrow/chunked_array.h>
#include <parquet/arrow/reader.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "formats/parquet/parquet.h"
#include "formats/typed_file.h"

namespace wherry::parquet_format {
namespace {

parquet::ReaderProperties file_properties() {
  parquet::ReaderProperties properties;
  // Page by page, so that memory does not depend on the size of the row groups.
  properties.enable_buffered_stream();
  properties.set_buffer_size(16 * kKiB);
  properties.set_page_checksum_verification(true);
  return properties;
}

/// INT96 times have nanoseconds and any year, and no Arrow type has both. The values decide.
arrow::TimeUnit::type unit_for_int96(parquet::ParquetFileReader& file) {
  constexpr std::int64_t kNanosecondRangeInDays = 106'750;
  bool fine = false;
  bool far = false;
  const parquet::SchemaDescriptor& schema = *file.metadata()->schema();
  for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
    if (schema.Column(leaf)->physical_type() != parquet::Type::INT96) continue;
    std::vector<parquet::Int96> values(4096);
    std::vector<std::int16_t> levels(2 * values.size());
    for (int group = 0; group < file.metadata()->num_row_groups(); ++group) {
      const auto column =
          std::static_pointer_cast<parquet::Int96Reader>(file.RowGroup(group)->Column(leaf));
      for (std::int64_t count = 0; column->HasNext();) {
        if (column->ReadBatch(std::ssize(values), levels.data(), &levels[values.size()],
                              values.data(), &count) == 0)
          break;
        for (const parquet::Int96& value : std::span(values).first(count)) {
          const auto time = parquet::DecodeInt96Timestamp(value);
          fine |= time.nanoseconds % 1000 != 0;
          far |=
              std::abs(static_cast<std::int64_t>(time.days_since_epoch)) >= kNanosecondRangeInDays;
        }
      }
    }
  }
  if (fine && far) fail("its INT96 times have both nanoseconds and years outside 1678 to 2261");
  return fine ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO;
}

class ParquetSource final : public TypedFileSource {
 public:
  explicit ParquetSource(const FileToRead& file) : TypedFileSource(file, "Parquet") {
    properties_.set_use_threads(false);
    properties_.set_pre_buffer(false);
    properties_.set_arrow_extensions_enabled(true);
    properties_.set_smallest_decimal_enabled(true);
    guarded([&] {
      const auto raw = parquet::ParquetFileReader::Open(input().random_access(), file_properties());
      metadata_ = raw->metadata();
      properties_.set_coerce_int96_timestamp_unit(unit_for_int96(*raw));
      std::shared_ptr<arrow::Schema> schema;
      check(open_groups(0, 0)->GetSchema(&schema));
      set_schema(*schema);
    });
  }

  Schema start(const ReadPlan& plan) override {
    next_group_ = plan.survey ? metadata_->num_row_groups() : 0;
    return TypedFileSource::start(plan);
  }

  std::optional<Split> next_split() override {
    if (next_group_ == metadata_->num_row_groups()) return std::nullopt;
    Split split{.name = input().name(), .begin = next_group_};
    if (next_group_ == 0) split.first_position = 1;
    while (next_group_ < metadata_->num_row_groups() && split.bytes < plan().split_bytes / 2) {
      const auto group = metadata_->RowGroup(next_group_++);
      // Dictionaries and runs hide how large the values are once they are decoded.
      split.bytes +=
          std::max(group->total_byte_size(), group->num_rows() * group->num_columns() * 4);
    }
    split.end = next_group_;
    return split;
  }

  std::unique_ptr<Reader> open(const Split& split) override;

  std::unique_ptr<parquet::arrow::FileReader> open_groups(std::int64_t begin,
                                                          std::int64_t end) const {
    std::vector<int> groups(end - begin);
    std::iota(groups.begin(), groups.end(), static_cast<int>(begin));
    auto file = parquet::ParquetFileReader::Open(input().random_access(), file_properties(),
                                                 metadata_->Subset(groups));
    return check(parquet::arrow::FileReader::Make(arrow::default_memory_pool(), std::move(file),
                                                  properties_));
  }

 private:
  parquet::ArrowReaderProperties properties_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  int next_group_ = 0;
};

class RowGroupReader final : public Reader {
 public:
  RowGroupReader(const ParquetSource& source, const Split& split)
      : source_(source), file_(source.open_groups(split.begin, split.end)) {
    for (const int field : source.fields())
      check(file_->GetColumn(field, &columns_.emplace_back()));
    const auto metadata = file_->parquet_reader()->metadata();
    for (int i = 0; i < metadata->num_row_groups(); ++i) {
      const auto group = metadata->RowGroup(i);
      rows_ += group->num_rows();
      for (int leaf = 0; leaf < group->num_columns(); ++leaf) {
        bytes_ += group->ColumnChunk(leaf)->total_compressed_size();
      }
    }
  }

  std::optional<Batch> next() override {
    if (row_ >= rows_) return std::nullopt;
    const std::int64_t rows = std::min(step_, rows_ - row_);
    std::vector<Array> arrays;
    source_.guarded([&] {
      for (const auto& column : columns_) {
        std::shared_ptr<arrow::ChunkedArray> values;
        check(column->NextBatch(rows, &values));
        if (values->length() != rows) fail("a column has fewer rows than the footer says");
        arrays.push_back((values->num_chunks() == 1 ? values->chunk(0)
                                                    : check(arrow::Concatenate(values->chunks())))
                             ->data());
      }
    });
    Batch batch = source_.make_batch(std::move(arrays), rows, row_);
    batch.source_bytes =
        bytes_ / (rows_ - row_) * rows + (row_ + rows == rows_ ? bytes_ % rows : 0);
    bytes_ -= batch.source_bytes;
    row_ += rows;

    // Only the values themselves tell how many rows make a batch of a good size.
    const std::int64_t wanted = std::clamp(std::ssize(columns_) * 16 * kKiB, 256 * kKiB, 4 * kMiB);
    step_ = std::clamp<std::int64_t>(rows * wanted / (batch.memory_bytes() + 1), 1,
                                     std::min(8 * rows, 8 * kKiB));
    return batch;
  }

  SplitEnd end() override { return {.positions = rows_}; }

 private:
  const ParquetSource& source_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::vector<std::unique_ptr<parquet::arrow::ColumnReader>> columns_;
  std::int64_t rows_ = 0;
  std::int64_t bytes_ = 0;
  std::int64_t row_ = 0;
  std::int64_t step_ = 16;
};

std::unique_ptr<Reader> ParquetSource::open(const Split& split) {
  return guarded([&] { return std::make_unique<RowGroupReader>(*this, split); });
}

}  // namespace

std::unique_ptr<Source> read(const FileToRead& file) {
  return std::make_unique<ParquetSource>(file);
}

}  // namespace wherry::parquet_format
