#pragma once

#include "core/contract.h"

namespace wherry {

/// The reader of a split whose batches are made already.
class ReadyReader final : public Reader {
 public:
  explicit ReadyReader(std::vector<Batch> batches, std::function<void()> confirm = {})
      : batches_(std::move(batches)), end_{.confirm = std::move(confirm)} {}

  std::optional<Batch> next() override {
    if (next_ == batches_.size()) return std::nullopt;
    end_.positions += batches_[next_].rows;
    return std::move(batches_[next_++]);
  }
  SplitEnd end() override { return end_; }

 private:
  std::vector<Batch> batches_;
  std::size_t next_ = 0;
  SplitEnd end_;
};

}  // namespace wherry
