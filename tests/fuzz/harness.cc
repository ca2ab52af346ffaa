#include "harness.h"

#include <cstdlib>

#include <arrow/io/memory.h>

namespace wherry::fuzz {
namespace {

class DrippingStream final : public ByteStream {
 public:
  DrippingStream(std::string_view bytes, std::size_t drip) : all_(stream_of(bytes)), drip_(drip) {}

  std::size_t read(std::span<char> into) override {
    return all_->read(into.first(std::min(into.size(), drip_)));
  }

 private:
  std::unique_ptr<ByteStream> all_;
  std::size_t drip_;
};

class MemoryInput final : public Input {
 public:
  MemoryInput(std::string_view bytes, std::size_t drip)
      : Input("input"), bytes_(bytes), drip_(drip) {}

  [[nodiscard]] std::optional<std::int64_t> size() const override {
    return drip_ == 0 ? std::optional(std::ssize(bytes_)) : std::nullopt;
  }

  std::unique_ptr<ByteStream> stream(std::int64_t offset) override {
    if (drip_ > 0) return std::make_unique<DrippingStream>(bytes_, drip_);
    if (offset < 0) fail("cannot read before the start of {}", name());
    return stream_of(bytes_.substr(std::min<std::size_t>(offset, bytes_.size())));
  }

  std::shared_ptr<arrow::io::RandomAccessFile> random_access() override {
    return std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes_));
  }

 private:
  std::string_view bytes_;
  std::size_t drip_;
};

}  // namespace

std::string_view Case::take_part() {
  const std::string_view part = content_.substr(0, content_.find('\0'));
  content_.remove_prefix(std::min(content_.size(), part.size() + 1));
  return part;
}

std::uint8_t Case::byte() {
  if (choices_.empty()) return 0;
  return std::exchange(choices_, choices_.substr(1)).front();
}

void Case::maybe_set(Settings& settings, const char* name,
                     std::initializer_list<const char*> values) {
  const std::uint8_t choice = byte();
  if (choice % 2 == 1) settings.emplace(name, values.begin()[choice / 2 % values.size()]);
}

void require(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "does not hold: {}\n", what);
  std::abort();
}

std::shared_ptr<Input> input_of(std::string_view bytes, std::size_t drip) {
  return std::make_shared<MemoryInput>(bytes, drip);
}

std::string read_all(Input& input) {
  std::string all;
  const auto stream = input.stream(0);
  for (Bytes block; read_some(block, *stream, 4 * kKiB); block.clear()) all += block.view();
  return all;
}

}  // namespace wherry::fuzz
