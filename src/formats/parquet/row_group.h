#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include <parquet/metadata.h>
#include <parquet/properties.h>
#include <parquet/statistics.h>

#include "core/bytes.h"
#include "core/contract.h"
#include "storage/output.h"

namespace wherry::parquet_format {

/// What the footer has to say about a column chunk. Offsets count from the start of its row group,
/// whose place in the file is not known while it is encoded.
struct ChunkFacts {
  /// Takes them from libparquet's record of a chunk that lay `shift` bytes further back.
  ChunkFacts(const parquet::ColumnChunkMetaData& chunk, std::int64_t shift);
  void record(parquet::ColumnChunkMetaDataBuilder& footer, std::int64_t group_offset) const;

  std::int64_t values;
  std::optional<std::int64_t> dictionary_offset;
  std::int64_t data_offset;
  std::int64_t compressed_size;
  std::int64_t uncompressed_size;
  std::map<parquet::Encoding::type, std::int32_t> dictionary_pages;
  std::map<parquet::Encoding::type, std::int32_t> data_pages;
  std::optional<parquet::EncodedStatistics> statistics;
};

/// Bytes in blocks of one size, so that growing never copies them.
class BlockOutput final : public Output {
 public:
  [[nodiscard]] const std::vector<Bytes>& blocks() const { return blocks_; }

 private:
  void write(std::string_view bytes) override;

  std::vector<Bytes> blocks_;
};

struct RowGroup final : Piece {
  std::shared_ptr<BlockOutput> bytes = std::make_shared<BlockOutput>();
  std::vector<ChunkFacts> chunks;
};

}  // namespace wherry::parquet_format
