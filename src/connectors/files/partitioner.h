#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/contract.h"
#include "core/zone.h"
#include "storage/temp_file.h"

namespace wherry::files {

/// Sorts rows by the folder that their values name, into a temporary file. Only so can each folder
/// get large files and row groups in flat memory, however the rows are mixed.
class Partitioner {
 public:
  /// `keys` are the places of the columns that name the folders; `data` describes the others.
  Partitioner(std::vector<std::size_t> keys, std::vector<std::string> key_names, const Schema& data,
              std::int64_t piece_bytes, const Zone& zone);

  /// `screener` is asked about the columns that go into the files.
  [[nodiscard]] std::unique_ptr<Writer> writer(std::unique_ptr<Writer> screener) const;
  void stage(Piece& piece);

  /// Each with its slash.
  [[nodiscard]] std::vector<std::string> folders() const;
  /// Gives a folder's rows in their order. Called by many threads at once.
  void replay(const std::string& folder, const std::function<void(const Batch&)>& take) const;

 private:
  class SortingWriter;

  struct Extent {
    std::int64_t offset;
    std::int64_t size;
  };

  std::vector<std::size_t> keys_;
  std::vector<std::string> key_names_;
  std::shared_ptr<arrow::Schema> stored_;
  std::int64_t piece_bytes_;
  const Zone& zone_;

  TempFile spool_;
  std::map<std::string, std::vector<Extent>> extents_;
};

}  // namespace wherry::files
