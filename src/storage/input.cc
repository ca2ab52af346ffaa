#include "storage/input.h"

#include "core/error.h"
#include "storage/temp_file.h"

namespace wherry {
namespace {

class MemoryStream final : public ByteStream {
 public:
  explicit MemoryStream(std::string_view bytes) : rest_(bytes) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t count = rest_.copy(into.data(), into.size());
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

class ArrowStream final : public arrow::io::InputStream {
 public:
  explicit ArrowStream(std::unique_ptr<ByteStream> stream) : stream_(std::move(stream)) {}

  arrow::Result<std::int64_t> Read(std::int64_t count, void* out) override {
    std::span<char> rest(static_cast<char*>(out), count);
    while (const std::size_t got = rest.empty() ? 0 : stream_->read(rest)) rest = rest.subspan(got);
    position_ += count - std::ssize(rest);
    return count - std::ssize(rest);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t count) override {
    Bytes bytes;
    read_into(bytes, *stream_, count);
    position_ += static_cast<std::int64_t>(bytes.size());
    return bytes.release();
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  std::unique_ptr<ByteStream> stream_;
  std::int64_t position_ = 0;
};

}  // namespace

bool read_some(Bytes& bytes, ByteStream& stream, std::size_t count) {
  char* const out = bytes.room(count);
  const std::size_t got = stream.read({out, count});
  bytes.end_at(out + got);
  return got > 0;
}

bool read_into(Bytes& bytes, ByteStream& stream, std::size_t count) {
  for (const std::size_t end = bytes.size() + count; bytes.size() < end;) {
    if (!read_some(bytes, stream, end - bytes.size())) return false;
  }
  return true;
}

void for_each_block(ByteStream& stream, const std::function<void(std::string_view)>& take) {
  Bytes block;
  for (bool more = true; more; block.clear()) {
    more = read_into(block, stream, kMiB);
    if (!block.empty()) take(block.view());
  }
}

std::unique_ptr<ByteStream> stream_of(std::string_view bytes) {
  return std::make_unique<MemoryStream>(bytes);
}

std::shared_ptr<arrow::io::InputStream> as_arrow(std::unique_ptr<ByteStream> stream) {
  return std::make_shared<ArrowStream>(std::move(stream));
}

Bytes last_bytes(Input& input, std::size_t count) {
  const std::int64_t start = input.size().value_or(0) - static_cast<std::int64_t>(count);
  Bytes tail;
  for_each_block(*input.stream(std::max<std::int64_t>(0, start)), [&](std::string_view block) {
    tail.append(block);
    tail.drop_front(tail.size() - std::min(tail.size(), count));
  });
  return tail;
}

std::shared_ptr<arrow::io::RandomAccessFile> Input::random_access() {
  if (copy_) return copy_;
  expect_last_pass();
  TempFile file;
  for_each_block(*stream(0), [&](std::string_view block) { file.append(block); });
  return copy_ = file.reader();
}

}  // namespace wherry
