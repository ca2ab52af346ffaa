#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/bytes.h"
#include "core/contract.h"
#include "core/options.h"
#include "engine/conveyor.h"
#include "storage/temp_file.h"

namespace wherry {

/// How many bad rows a job puts up with.
class Tolerance {
 public:
  explicit Tolerance(const Options& options);

  [[nodiscard]] bool keeps_rejects() const { return keeps_; }
  /// Whether no number of good rows could make up for these.
  [[nodiscard]] bool surely_exceeded(std::int64_t rejected) const {
    return count_ && rejected > *count_;
  }
  /// The limit that was passed, in words.
  [[nodiscard]] std::optional<std::string> exceeded(std::int64_t rejected, std::int64_t read) const;

 private:
  bool keeps_;
  std::optional<std::int64_t> count_;
  std::optional<double> percent_;
};

/// Keeps the bad rows of one attempt in a private file, and then serves them as a source. They are
/// loaded like any other rows, so they can go to any kind of target.
class RejectLog final : public Source {
 public:
  void add(const Whereabouts& where, const BadRow& row);
  [[nodiscard]] std::int64_t size() const { return size_; }

  [[nodiscard]] SourceTraits traits() const override { return {}; }
  [[nodiscard]] Schema schema() const override;
  Schema start(const ReadPlan& plan) override;
  std::optional<Split> next_split() override;
  std::unique_ptr<Reader> open(const Split& split) override;

  explicit RejectLog(const Zone& zone) : zone_(zone) {}

 private:
  void spill();

  const Zone& zone_;
  Bytes pending_;  // Five texts for each row, each with its length in front.
  std::optional<TempFile> file_;
  std::vector<std::int64_t> chunk_ends_{0};
  std::int64_t size_ = 0;
  ReadPlan plan_;
  std::size_t next_chunk_ = 0;
};

}  // namespace wherry
