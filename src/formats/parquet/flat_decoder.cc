#include "formats/parquet/flat_decoder.h"

#include <algorithm>

#include <arrow/type_traits.h>
#include <parquet/column_reader.h>
#include <parquet/level_comparison.h>

#include "core/error.h"
#include "core/hot.h"
#include "values/arrays.h"

namespace wherry::parquet_format {
namespace {

using parquet::Encoding;

bool is_all_dictionary(const parquet::ColumnChunkMetaData& chunk) {
  const auto indexed = [](Encoding::type encoding) {
    return encoding == Encoding::RLE_DICTIONARY || encoding == Encoding::PLAIN_DICTIONARY;
  };
  if (!chunk.encoding_stats().empty()) {
    return std::ranges::all_of(
        chunk.encoding_stats(), [&](const parquet::PageEncodingStats& pages) {
          return pages.page_type == parquet::PageType::DICTIONARY_PAGE || indexed(pages.encoding);
        });
  }
  return std::ranges::any_of(chunk.encodings(), indexed) &&
         std::ranges::all_of(chunk.encodings(), [&](Encoding::type encoding) {
           return indexed(encoding) || encoding == Encoding::RLE ||
                  encoding == Encoding::BIT_PACKED;
         });
}

/// Moves each of the values, which lie end to end, to its row.
template <class Value>
WHERRY_HOT void spread(const Value* values, const arrow::ArrayData& array, Value* rows) {
  std::fill_n(rows, array.length, Value());
  for_each_valid(array, 0, array.length, [&](std::int64_t row) { rows[row] = *values++; });
}

WHERRY_HOT std::uint32_t greatest(std::span<const std::uint32_t> indices) {
  std::uint32_t most = 0;
  for (const std::uint32_t index : indices) most = std::max(most, index);
  return most;
}

/// Copies texts out of a page, which the next one overwrites, and writes where each one ends.
void append_texts(std::span<const parquet::ByteArray> values, Bytes& text, std::int32_t* ends) {
  std::size_t total = 0;
  for (const parquet::ByteArray& value : values) total += value.len;
  if (text.size() + total > std::numeric_limits<std::int32_t>::max())
    fail("a few rows hold more than 2 GiB of text");
  char* out = text.room(total);
  const char* const first = text.data();
  for (const parquet::ByteArray& value : values) {
    out = std::copy_n(reinterpret_cast<const char*>(value.ptr), value.len, out);
    *ends++ = static_cast<std::int32_t>(out - first);
  }
  text.end_at(out);
}

template <class Physical>
class FlatDecoder final : public ChunkDecoder {
 public:
  FlatDecoder(std::shared_ptr<parquet::ColumnReader> column, ArrowType type, bool indexed)
      : column_(std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(std::move(column))),
        type_(std::move(type)),
        indexed_type_(indexed ? arrow::dictionary(arrow::int32(), type_) : nullptr) {}

  Array read(std::int64_t rows) override {
    levels_.reset_as<std::int16_t>(rows);
    rows_ = 0;
    values_ = 0;
    if (indexed_type_) return read_indices(rows);
    if constexpr (kIsText) {
      return read_texts(rows);
    } else {
      auto* const values = dense_.reset_as<Value>(rows);
      read_pages(rows, [&](std::int64_t most, std::int16_t* levels, std::int64_t& count) {
        return column_->ReadBatch(most, levels, nullptr, values + values_, &count);
      });
      return fixed_width_array<Value>(type_);
    }
  }

 private:
  using Value = Physical::c_type;
  static constexpr bool kIsText = std::is_same_v<Value, parquet::ByteArray>;

  /// A call into the library stops at the end of a page.
  template <class Read>
  void read_pages(std::int64_t rows, Read read) {
    while (rows_ < rows) {
      std::int64_t count = 0;
      const std::int64_t got = read(rows - rows_, levels_.as<std::int16_t>() + rows_, count);
      if (got == 0) break;
      rows_ += got;
      values_ += count;
    }
  }

  /// An array of the rows that were read, with nothing in it but which are NULL.
  [[nodiscard]] Array outline(const ArrowType& type) const {
    if (values_ == rows_) return arrow::ArrayData::Make(type, rows_, {nullptr}, 0);
    Bytes validity;
    auto* word = validity.reset_as<std::uint64_t>((rows_ + 63) / 64);
    for (std::int64_t row = 0; row < rows_; row += 64) {
      *word++ = parquet::internal::GreaterThanBitmap(levels_.as<std::int16_t>() + row,
                                                     std::min<std::int64_t>(64, rows_ - row), 0);
    }
    return arrow::ArrayData::Make(type, rows_, {validity.release()}, rows_ - values_);
  }

  template <class Fixed>
  Array fixed_width_array(const ArrowType& type) {
    Array array = outline(type);
    Bytes spaced;
    if (values_ < rows_) spread(dense_.as<Fixed>(), *array, spaced.reset_as<Fixed>(rows_));
    array->buffers.push_back((values_ < rows_ ? spaced : dense_).release());
    return array;
  }

  Array read_texts(std::int64_t rows) {
    auto* const values = views_.reset_as<parquet::ByteArray>(rows);
    auto* const ends = dense_.reset_as<std::int32_t>(rows + 1);
    ends[0] = 0;
    Bytes text;
    read_pages(rows, [&](std::int64_t most, std::int16_t* levels, std::int64_t& count) {
      const std::int64_t got = column_->ReadBatch(most, levels, nullptr, values, &count);
      append_texts({values, values + count}, text, ends + 1 + values_);
      return got;
    });
    // From the back, so that no end is overwritten before it has been moved to its row.
    for (std::int64_t row = rows_, value = values_; row > value; --row) {
      ends[row] = ends[value];
      value -= levels_.as<std::int16_t>()[row - 1];
    }
    Array array = outline(type_);
    array->buffers.insert(array->buffers.end(), {dense_.release(), text.release()});
    return array;
  }

  void keep_dictionary(std::span<const Value> entries) {
    Bytes values;
    Bytes text;
    if constexpr (kIsText) {
      auto* const ends = values.reset_as<std::int32_t>(entries.size() + 1);
      ends[0] = 0;
      append_texts(entries, text, ends + 1);
    } else {
      std::ranges::copy(entries, values.reset_as<Value>(entries.size()));
    }
    dictionary_ =
        arrow::ArrayData::Make(type_, std::ssize(entries), {nullptr, values.release()}, 0);
    if (kIsText) dictionary_->buffers.push_back(text.release());
    Faults faults;
    if (type_->id() == arrow::Type::STRING) check_utf8(*dictionary_, "", faults);
    sound_dictionary_ = faults.empty();
  }

  Array read_indices(std::int64_t rows) {
    auto* const indices = dense_.reset_as<std::int32_t>(rows);
    read_pages(rows, [&](std::int64_t most, std::int16_t* levels, std::int64_t& count) {
      const Value* entries = nullptr;
      std::int32_t size = 0;
      const std::int64_t got = column_->ReadBatchWithDictionary(
          most, levels, nullptr, indices + values_, &count, &entries, &size);
      if (!dictionary_) keep_dictionary({entries, entries + size});
      return got;
    });
    if (values_ > 0 && std::cmp_greater_equal(greatest({dense_.as<std::uint32_t>(),
                                                        static_cast<std::size_t>(values_)}),
                                              dictionary_->length)) {
      fail("an index points beyond its dictionary");
    }
    Array array = fixed_width_array<std::int32_t>(indexed_type_);
    array->dictionary = dictionary_;
    // Bad text has to be traced to its rows.
    return sound_dictionary_ ? array : to_plain(array);
  }

  std::shared_ptr<parquet::TypedColumnReader<Physical>> column_;
  ArrowType type_;
  ArrowType indexed_type_;
  Array dictionary_;
  bool sound_dictionary_ = true;

  std::int64_t rows_ = 0;
  std::int64_t values_ = 0;  // The rows that are not NULL.
  Bytes levels_;
  Bytes dense_;
  Bytes views_;
};

bool has_same_layout(const arrow::DataType& type, const parquet::ColumnDescriptor& column) {
  using parquet::Type;
  if (column.max_repetition_level() > 0 || column.max_definition_level() > 1) return false;
  const Type::type physical = column.physical_type();
  if (physical == Type::BYTE_ARRAY) return arrow::is_binary_like(type.id());
  const bool plain_number =
      arrow::is_numeric(type.id()) || arrow::is_decimal(type.id()) || arrow::is_temporal(type.id());
  const bool fixed = physical == Type::INT32 || physical == Type::INT64 ||
                     physical == Type::FLOAT || physical == Type::DOUBLE;
  return plain_number && fixed && type.byte_width() == parquet::GetTypeByteSize(physical);
}

}  // namespace

std::unique_ptr<ChunkDecoder> make_flat_decoder(parquet::RowGroupReader& group, int leaf,
                                                const ArrowType& type, bool keep_dictionary) {
  const parquet::ColumnDescriptor& column = *group.metadata()->schema()->Column(leaf);
  if (!has_same_layout(*type, column)) return nullptr;
  const bool indexed = keep_dictionary && is_all_dictionary(*group.metadata()->ColumnChunk(leaf));
  const auto make = [&]<class Physical>() -> std::unique_ptr<ChunkDecoder> {
    return std::make_unique<FlatDecoder<Physical>>(group.Column(leaf), type, indexed);
  };
  switch (column.physical_type()) {
    case parquet::Type::INT32: return make.operator()<parquet::Int32Type>();
    case parquet::Type::INT64: return make.operator()<parquet::Int64Type>();
    case parquet::Type::FLOAT: return make.operator()<parquet::FloatType>();
    case parquet::Type::DOUBLE: return make.operator()<parquet::DoubleType>();
    default: return make.operator()<parquet::ByteArrayType>();
  }
}

}  // namespace wherry::parquet_format
