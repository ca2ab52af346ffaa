#include "connectors/files/partitioner.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include <arrow/array/array_base.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "connectors/files/partition_path.h"
#include "core/key_index.h"
#include "core/text.h"
#include "values/converter.h"

namespace wherry::files {
namespace {

constexpr std::size_t kMostFolders = 100'000;

struct SortedPiece final : Piece {
  std::vector<std::pair<std::string, std::shared_ptr<arrow::Buffer>>> runs;
};

void check_folder_count(std::size_t folders) {
  if (folders > kMostFolders)
    fail("--out-partition-by would make more than the limit of {}",
         counted(kMostFolders, "folder"));
}

}  // namespace

class Partitioner::SortingWriter final : public Writer {
 public:
  SortingWriter(const Partitioner& owner, std::unique_ptr<Writer> screener)
      : owner_(owner), screener_(std::move(screener)), columns_(owner.stored_->num_fields()) {}

  void screen(const Batch& batch, Faults& faults) override {
    constexpr std::size_t kLongestName = 255;
    screener_->screen(data_of(batch), faults);
    for_each_key(batch, [&](std::int64_t row, const std::string& column, Cell value) {
      // No byte takes more than three when it is escaped.
      if (3 * (column.size() + value.size()) < kLongestName ||
          partition_folder(column, value).size() <= kLongestName)
        return;
      faults.push_back(
          {row, column, fmt::format("{} is too long for the name of a folder", excerpt(value))});
    });
  }

  std::unique_ptr<Piece> write(const Batch& batch) override {
    const std::size_t first = folder_of_row_.size();
    folder_of_row_.resize(first + batch.rows);
    std::vector<std::string> paths(batch.rows);
    for_each_key(batch, [&](std::int64_t row, const std::string& column, Cell value) {
      paths[row].append(partition_folder(column, value)).push_back('/');
    });
    std::size_t folder = 0;
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      folder = folders_.find(paths[row], folder);
      if (folder == folders_.size()) folders_.add(paths[row]);
      folder_of_row_[first + row] = static_cast<std::int32_t>(folder);
    }
    check_folder_count(folders_.size());

    const Batch data = data_of(batch);
    for (std::size_t i = 0; i < columns_.size(); ++i)
      columns_[i].push_back(
          arrow::MakeArray(cast_exactly(data.columns[i], owner_.stored_->fields()[i]->type())));
    bytes_ += data.memory_bytes();
    // Sorting takes as much room again.
    return bytes_ >= owner_.piece_bytes_ / 3 ? flush() : nullptr;
  }

  std::unique_ptr<Piece> flush() override {
    if (folder_of_row_.empty()) return nullptr;
    std::vector<std::int32_t> ends(folders_.size());
    const Batch sorted = take_sorted(ends);
    auto piece = std::make_unique<SortedPiece>();
    auto options = arrow::ipc::IpcWriteOptions::Defaults();
    options.use_threads = false;
    for (std::size_t folder = 0; folder < ends.size(); ++folder) {
      const std::int64_t begin = folder == 0 ? 0 : ends[folder - 1];
      const Batch run = sorted.slice(begin, ends[folder] - begin);
      piece->runs.emplace_back(
          folders_[folder],
          check(arrow::ipc::SerializeRecordBatch(
              *arrow::RecordBatch::Make(owner_.stored_, run.rows, run.columns), options)));
      piece->memory_bytes += piece->runs.back().second->size();
    }
    piece->rows = sorted.rows;
    folders_ = {};
    folder_of_row_.clear();
    bytes_ = 0;
    return piece;
  }

 private:
  [[nodiscard]] Batch data_of(const Batch& batch) const {
    Batch data{.rows = batch.rows};
    for (std::size_t i = 0; i < batch.columns.size(); ++i) {
      if (std::ranges::count(owner_.keys_, i) == 0) data.columns.push_back(batch.columns[i]);
    }
    return data;
  }

  template <class Visit>
  void for_each_key(const Batch& batch, Visit visit) const {
    ColumnPrinter printer(owner_.zone_);
    for (std::size_t i = 0; i < owner_.keys_.size(); ++i) {
      printer.load(batch.columns[owner_.keys_[i]]);
      std::int64_t row = 0;
      for (const Cell value : printer.print(0, batch.rows))
        visit(row++, owner_.key_names_[i], value);
    }
  }

  /// A counting sort, which keeps the order within each folder.
  Batch take_sorted(std::vector<std::int32_t>& ends) {
    for (const std::int32_t folder : folder_of_row_) ++ends[folder];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0);
    std::vector<std::int32_t> order(folder_of_row_.size());
    for (std::int32_t row = 0; row < std::ssize(order); ++row)
      order[ends[folder_of_row_[row]]++] = row;
    Batch sorted{.rows = std::ssize(order)};
    for (arrow::ArrayVector& chunks : columns_) {
      const Batch column{.columns = {check(arrow::Concatenate(std::exchange(chunks, {})))->data()}};
      sorted.columns.push_back(column.take(order).columns[0]);
    }
    return sorted;
  }

  const Partitioner& owner_;
  std::unique_ptr<Writer> screener_;
  KeyIndex folders_;
  std::vector<std::int32_t> folder_of_row_;
  std::vector<arrow::ArrayVector> columns_;
  std::int64_t bytes_ = 0;
};

Partitioner::Partitioner(std::vector<std::size_t> keys, std::vector<std::string> key_names,
                         const Schema& data, std::int64_t piece_bytes, const Zone& zone)
    : keys_(std::move(keys)),
      key_names_(std::move(key_names)),
      piece_bytes_(piece_bytes),
      zone_(zone) {
  arrow::FieldVector fields;
  for (const Column& column : data) fields.push_back(arrow::field("", column.type.arrow));
  stored_ = arrow::schema(std::move(fields));
}

std::unique_ptr<Writer> Partitioner::writer(std::unique_ptr<Writer> screener) const {
  return std::make_unique<SortingWriter>(*this, std::move(screener));
}

void Partitioner::stage(Piece& piece) {
  for (const auto& [folder, rows] : static_cast<SortedPiece&>(piece).runs) {
    extents_[folder].push_back({spool_.size(), rows->size()});
    spool_.append(std::string_view(*rows));
  }
  check_folder_count(extents_.size());
}

std::vector<std::string> Partitioner::folders() const {
  const auto names = std::views::keys(extents_);
  return {names.begin(), names.end()};
}

void Partitioner::replay(const std::string& folder,
                         const std::function<void(const Batch&)>& take) const {
  const auto file = spool_.reader();
  const arrow::ipc::DictionaryMemo no_dictionaries;
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.use_threads = false;
  for (const auto [offset, size] : extents_.at(folder)) {
    arrow::io::BufferReader bytes(check(file->ReadAt(offset, size)));
    const auto rows =
        check(arrow::ipc::ReadRecordBatch(stored_, &no_dictionaries, options, &bytes));
    take({.rows = rows->num_rows(), .columns = rows->column_data()});
  }
}

}  // namespace wherry::files
