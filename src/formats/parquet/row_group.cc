#include "formats/parquet/row_group.h"

namespace wherry::parquet_format {

ChunkFacts::ChunkFacts(const parquet::ColumnChunkMetaData& chunk, std::int64_t shift)
    : values(chunk.num_values()),
      data_offset(chunk.data_page_offset() + shift),
      compressed_size(chunk.total_compressed_size()),
      uncompressed_size(chunk.total_uncompressed_size()) {
  for (const parquet::PageEncodingStats& pages : chunk.encoding_stats()) {
    const bool dictionary = pages.page_type == parquet::PageType::DICTIONARY_PAGE;
    (dictionary ? dictionary_pages : data_pages)[pages.encoding] += pages.count;
    // The dictionary comes first. Its own offset is left out of the record when that is zero.
    if (dictionary)
      dictionary_offset =
          (chunk.has_dictionary_page() ? chunk.dictionary_page_offset() : 0) + shift;
  }
  if (const auto encoded = chunk.encoded_statistics()) statistics = *encoded;
}

void ChunkFacts::record(parquet::ColumnChunkMetaDataBuilder& footer,
                        std::int64_t group_offset) const {
  if (statistics) {
    parquet::EncodedStatistics ordered = *statistics;
    ordered.set_is_signed(footer.descr()->sort_order() == parquet::SortOrder::SIGNED);
    footer.SetStatistics(ordered);
  }
  footer.Finish(values, dictionary_offset ? *dictionary_offset + group_offset : 0,
                /*index_page_offset=*/-1, data_offset + group_offset, compressed_size,
                uncompressed_size, dictionary_offset.has_value(), /*dictionary_fallback=*/false,
                dictionary_pages, data_pages);
}

void BlockOutput::write(std::string_view bytes) {
  constexpr std::size_t kBlock = (256 * kKiB) - kSlack;
  while (!bytes.empty()) {
    if (blocks_.empty() || blocks_.back().size() == kBlock) blocks_.emplace_back().room(kBlock);
    const std::string_view part = bytes.substr(0, kBlock - blocks_.back().size());
    blocks_.back().append(part);
    bytes.remove_prefix(part.size());
  }
}

}  // namespace wherry::parquet_format
