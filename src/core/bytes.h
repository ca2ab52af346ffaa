#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include <arrow/buffer.h>

namespace wherry {

inline constexpr std::int64_t kKiB = 1024;
inline constexpr std::int64_t kMiB = 1024 * kKiB;

/// How far past the end of their data the vector kernels may read or write.
inline constexpr std::size_t kSlack = 64;

/// A growing buffer that is never zeroed, always has `kSlack` spare bytes, and becomes an Arrow
/// buffer without a copy.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string_view text) { append(text); }
  Bytes(const Bytes&) = delete;
  Bytes(Bytes&& other) noexcept { swap(other); }
  Bytes& operator=(const Bytes&) = delete;
  Bytes& operator=(Bytes&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Bytes() = default;

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::string_view view() const { return {data_, size_}; }

  /// Makes room for `count` more bytes and returns where they go. `end_at` then takes them in.
  char* room(std::size_t count) {
    if (size_ + count + kSlack > capacity_) [[unlikely]] {
      grow(size_ + count + kSlack);
    }
    return data_ + size_;
  }
  void end_at(const char* end) { size_ = static_cast<std::size_t>(end - data_); }

  /// Drops the contents, and makes the buffer an array of `count` uninitialised values.
  template <class T>
  T* reset_as(std::size_t count) {
    clear();
    end_at(room(count * sizeof(T)) + (count * sizeof(T)));
    return as<T>();
  }
  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  void append(std::string_view text) { end_at(std::ranges::copy(text, room(text.size())).out); }
  void append(char c) {
    *room(1) = c;
    ++size_;
  }
  void truncate(std::size_t size) { size_ = size; }
  void drop_front(std::size_t count) {
    size_ = std::copy(data_ + count, data_ + size_, data_) - data_;
  }
  void clear() { size_ = 0; }

  /// Hands the contents over, and starts again empty.
  std::shared_ptr<arrow::Buffer> release();

 private:
  void grow(std::size_t capacity);
  void swap(Bytes& other) noexcept;

  std::shared_ptr<arrow::ResizableBuffer> buffer_;
  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

template <class T>
T load(const void* from) {
  T value{};
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

/// Copies `text` to `out` and returns the end. Both sides need `kSlack`: most values are short,
/// and one fixed-size move beats a call that branches on the length.
inline char* copy_padded(std::string_view text, char* out) {
  constexpr std::size_t kOneMove = 32;
  if (text.size() <= kOneMove) [[likely]] {
    std::memcpy(out, text.data(), kOneMove);
  } else {
    std::memcpy(out, text.data(), text.size());
  }
  return out + text.size();
}

}  // namespace wherry
