#include "storage/compression.h"

#include <algorithm>

#include <arrow/util/compression.h>
#include <zstd.h>

#include "core/address.h"
#include "core/error.h"
#include "core/limits.h"

namespace wherry {
namespace {

struct Codec {
  Compression compression;
  std::string_view name;
  std::string_view extension;
};

constexpr std::array kCodecs{
    Codec{Compression::gzip, "gzip", ".gz"},
    Codec{Compression::zstd, "zstd", ".zst"},
    Codec{Compression::bzip2, "bzip2", ".bz2"},
    Codec{Compression::zip, "zip", ".zip"},
};

bool deflates(Compression compression) {
  return compression == Compression::gzip || compression == Compression::zip;
}

std::unique_ptr<arrow::util::Codec> arrow_codec(Compression compression) {
  return check(arrow::util::Codec::Create(
      compression == Compression::zstd ? arrow::Compression::ZSTD : arrow::Compression::BZ2));
}

class DecompressingStream final : public ByteStream {
 public:
  DecompressingStream(std::unique_ptr<ByteStream> inner, Compression compression, std::string name)
      : inner_(std::move(inner)),
        codec_(*std::ranges::find(kCodecs, compression, &Codec::compression)),
        name_(std::move(name)),
        decompressor_(deflates(compression) ? make_inflater(compression == Compression::gzip)
                                            : check(arrow_codec(compression)->MakeDecompressor())) {
  }

  std::size_t read(std::span<char> into) override {
    for (;;) {
      const bool ended = unread_.empty() && !may_hold_output_ && !refill();
      if (ended && !inside_member_) return 0;
      if (ended) fail("{} is cut off: its {} data ends early", name_, codec_.name);
      if (!inside_member_ && codec_.compression == Compression::gzip) {
        // Tapes and some exporters fill the last block with zeros.
        unread_.remove_prefix(std::min(unread_.find_first_not_of('\0'), unread_.size()));
        if (unread_.empty()) continue;
      }
      const auto step = decompressor_->Decompress(
          std::ssize(unread_), reinterpret_cast<const std::uint8_t*>(unread_.data()),
          std::ssize(into), reinterpret_cast<std::uint8_t*>(into.data()));
      if (!step.ok()) fail("{} is not valid {}: {}", name_, codec_.name, step.status().message());
      unread_.remove_prefix(step->bytes_read);
      check_expansion(step->bytes_written);
      inside_member_ = !decompressor_->IsFinished();
      may_hold_output_ = inside_member_ && step->bytes_written == std::ssize(into);
      if (!inside_member_) check(decompressor_->Reset());
      if (step->bytes_written > 0) return step->bytes_written;
    }
  }

  bool ready(std::chrono::milliseconds patience) override {
    return !unread_.empty() || may_hold_output_ || inner_->ready(patience);
  }

 private:
  void check_expansion(std::int64_t more) {
    bytes_out_ += more;
    if (bytes_out_ > std::max(limit::kFreeExpansion, limit::kExpansion * bytes_in_)) {
      fail("{} expands more than the limit of {} times; if you trust it, unpack it first", name_,
           limit::kExpansion);
    }
  }

  bool refill() {
    constexpr std::size_t kAtOnce = 128 * kKiB;
    char* const first = raw_.reset_as<char>(kAtOnce);
    unread_ = {first, inner_->read({first, kAtOnce})};
    bytes_in_ += std::ssize(unread_);
    return !unread_.empty();
  }

  std::unique_ptr<ByteStream> inner_;
  const Codec& codec_;
  std::string name_;
  std::shared_ptr<arrow::util::Decompressor> decompressor_;
  Bytes raw_;
  std::string_view unread_;
  bool inside_member_ = true;  // So that a file of no bytes counts as cut off.
  bool may_hold_output_ = false;
  std::int64_t bytes_in_ = 0;
  std::int64_t bytes_out_ = 0;
};

class DecompressedInput final : public FilteredInput {
 public:
  DecompressedInput(std::shared_ptr<Input> inner, Compression compression)
      : FilteredInput(std::move(inner)), compression_(compression) {}

  std::unique_ptr<ByteStream> stream(std::int64_t /*offset*/) override {
    return decompress(inner().stream(0), compression_, name());
  }

 private:
  Compression compression_;
};

/// Arrow's codec leaves out the checksum.
Bytes zstd_frame(std::string_view bytes) {
  thread_local std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                            ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  Bytes out;
  const std::size_t room = ZSTD_compressBound(bytes.size());
  const std::size_t size =
      ZSTD_compress2(context.get(), out.room(room), room, bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) fail("cannot compress: {}", ZSTD_getErrorName(size));
  return Bytes({out.data(), size});
}

Bytes bzip2_member(std::string_view bytes) {
  const auto compressor = check(arrow_codec(Compression::bzip2)->MakeCompressor());
  const std::int64_t step = (std::ssize(bytes) / 4) + (4 * kKiB);
  Bytes out;
  const auto room = [&] { return reinterpret_cast<std::uint8_t*>(out.room(step)); };
  while (!bytes.empty()) {
    const auto done = check(compressor->Compress(
        std::ssize(bytes), reinterpret_cast<const std::uint8_t*>(bytes.data()), step, room()));
    bytes.remove_prefix(done.bytes_read);
    out.truncate(out.size() + done.bytes_written);
  }
  for (bool more = true; more;) {
    const auto done = check(compressor->End(step, room()));
    out.truncate(out.size() + done.bytes_written);
    more = done.should_retry;
  }
  return out;
}

}  // namespace

Compression compression_named(std::string_view name) {
  const auto* found = std::ranges::find(kCodecs, name, &Codec::name);
  return found == kCodecs.end() ? Compression::none : found->compression;
}

std::string_view extension_for(Compression compression) {
  const auto* found = std::ranges::find(kCodecs, compression, &Codec::compression);
  return found == kCodecs.end() ? "" : found->extension;
}

std::pair<Compression, std::string_view> split_compression(std::string_view path) {
  const auto* found = std::ranges::find(kCodecs, extension_of(path), &Codec::extension);
  if (found == kCodecs.end()) return {Compression::none, path};
  return {found->compression, path.substr(0, path.size() - found->extension.size())};
}

std::unique_ptr<ByteStream> decompress(std::unique_ptr<ByteStream> stream, Compression compression,
                                       std::string name) {
  if (compression == Compression::none) return stream;
  return std::make_unique<DecompressingStream>(std::move(stream), compression, std::move(name));
}

std::shared_ptr<Input> decompress(std::shared_ptr<Input> input, Compression compression) {
  if (compression == Compression::none) return input;
  return std::make_shared<DecompressedInput>(std::move(input), compression);
}

Packed pack(Bytes plain, Compression compression) {
  if (compression == Compression::none) return {std::move(plain)};
  if (compression == Compression::zstd) return {zstd_frame(plain.view())};
  if (compression == Compression::bzip2) return {bzip2_member(plain.view())};
  Packed packed{deflate_run(plain.view())};
  packed.plain.add(plain.view());
  return packed;
}

}  // namespace wherry
