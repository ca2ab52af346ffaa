#pragma once

#include <functional>
#include <memory>

#include "core/contract.h"

namespace wherry {

/// Another reader, each of whose batches is changed on its way out.
class ReshapedReader final : public Reader {
 public:
  ReshapedReader(std::unique_ptr<Reader> inner, std::function<void(Batch&)> reshape)
      : inner_(std::move(inner)), reshape_(std::move(reshape)) {}

  [[nodiscard]] std::int64_t lead() const override { return inner_->lead(); }
  SplitEnd end() override { return inner_->end(); }
  std::optional<Batch> next() override {
    auto batch = inner_->next();
    if (batch) reshape_(*batch);
    return batch;
  }

 private:
  std::unique_ptr<Reader> inner_;
  std::function<void(Batch&)> reshape_;
};

}  // namespace wherry
