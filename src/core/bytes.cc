#include "core/bytes.h"

#include <utility>

#include "core/error.h"

namespace wherry {

void Bytes::grow(std::size_t capacity) {
  capacity_ = std::max(capacity, capacity_ + (capacity_ / 2));
  auto grown = check(arrow::AllocateResizableBuffer(static_cast<std::int64_t>(capacity_)));
  std::copy_n(data_, size_, grown->mutable_data_as<char>());
  buffer_ = std::move(grown);
  data_ = buffer_->mutable_data_as<char>();
}

std::shared_ptr<arrow::Buffer> Bytes::release() {
  room(0);
  check(buffer_->Resize(static_cast<std::int64_t>(size_), /*shrink_to_fit=*/false));
  Bytes released;
  swap(released);
  return released.buffer_;
}

void Bytes::swap(Bytes& other) noexcept {
  std::swap(buffer_, other.buffer_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
}

}  // namespace wherry
