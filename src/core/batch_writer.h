#pragma once

#include "core/contract.h"

namespace wherry {

struct BatchPiece final : Piece {
  Batch batch;
};

/// The writer of a sink that has nothing to encode, and takes batches as they are.
class BatchWriter final : public Writer {
 public:
  std::unique_ptr<Piece> write(const Batch& batch) override {
    auto piece = std::make_unique<BatchPiece>();
    piece->rows = batch.rows;
    piece->memory_bytes = batch.memory_bytes();
    piece->batch = batch;
    return piece;
  }
};

}  // namespace wherry
