#include "storage/deflate.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include "core/error.h"

namespace wherry {
namespace {

class Inflater final : public arrow::util::Decompressor {
 public:
  explicit Inflater(bool gzip) : gzip_(gzip) { start(); }

  arrow::Result<DecompressResult> Decompress(std::int64_t input_size, const std::uint8_t* input,
                                             std::int64_t room, std::uint8_t* output) override {
    const auto offered = static_cast<std::uint32_t>(std::min(room, 64 * kMiB));
    state_.next_in = const_cast<std::uint8_t*>(input);
    state_.avail_in = static_cast<std::uint32_t>(input_size);
    state_.next_out = output;
    state_.avail_out = offered;
    // The library can resume a header that two reads share only if its state is kept out here.
    int result = in_header_ ? isal_read_gzip_header(&state_, &header_) : ISAL_DECOMP_OK;
    in_header_ = result != ISAL_DECOMP_OK;
    if (!in_header_) result = isal_inflate(&state_);
    if (result < 0) {
      return arrow::Status::IOError(in_header_ ? "a header is wrong" : "the data is damaged");
    }
    return DecompressResult{input_size - state_.avail_in, offered - state_.avail_out, false};
  }

  bool IsFinished() override { return state_.block_state == ISAL_BLOCK_FINISH; }

  arrow::Status Reset() override {
    start();
    return arrow::Status::OK();
  }

 private:
  void start() {
    isal_inflate_init(&state_);
    isal_gzip_header_init(&header_);
    state_.crc_flag = gzip_ ? ISAL_GZIP_NO_HDR_VER : ISAL_DEFLATE;
    in_header_ = gzip_;
  }

  bool gzip_;
  bool in_header_ = false;
  isal_gzip_header header_{};
  inflate_state state_{};
};

}  // namespace

void Checksum::add(std::string_view bytes) {
  crc = crc32_gzip_refl(crc, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  size += std::ssize(bytes);
}

void Checksum::add(const Checksum& following) {
  crc = static_cast<std::uint32_t>(crc32_combine(crc, following.crc, following.size));
  size += following.size;
}

std::shared_ptr<arrow::util::Decompressor> make_inflater(bool gzip) {
  return std::make_shared<Inflater>(gzip);
}

Bytes deflate_run(std::string_view bytes) {
  Bytes workspace;
  const auto stream = std::make_unique_for_overwrite<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->level = 2;
  stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  stream->level_buf = workspace.reset_as<std::uint8_t>(stream->level_buf_size);
  stream->flush = SYNC_FLUSH;
  stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
  stream->avail_in = static_cast<std::uint32_t>(bytes.size());

  const std::size_t step = (bytes.size() / 3) + kKiB;
  Bytes out;
  do {
    stream->next_out = reinterpret_cast<std::uint8_t*>(out.room(step));
    stream->avail_out = static_cast<std::uint32_t>(step);
    if (isal_deflate(stream.get()) != COMP_OK) fail("cannot compress");
    out.end_at(reinterpret_cast<char*>(stream->next_out));
  } while (stream->avail_in > 0 || stream->internal_state.state != ZSTATE_NEW_HDR);
  return out;
}

}  // namespace wherry
