#pragma once

#include <memory>

#include <parquet/file_reader.h>

#include "core/batch.h"
#include "core/column.h"

namespace wherry::parquet_format {

/// Reads one column of one row group, a run of rows at a time.
class ChunkDecoder {
 public:
  virtual ~ChunkDecoder() = default;
  /// Fewer rows only if the chunk has no more.
  virtual Array read(std::int64_t rows) = 0;
};

/// For a top-level column whose Arrow values are laid out as Parquet stores them; otherwise null.
///
/// libparquet decodes the pages, and this only puts the values into arrays. It does so without the
/// builders of the general reader, and can hand on a dictionary of any type as it is.
std::unique_ptr<ChunkDecoder> make_flat_decoder(parquet::RowGroupReader& group, int leaf,
                                                const ArrowType& type, bool keep_dictionary);

}  // namespace wherry::parquet_format
