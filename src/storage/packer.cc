#include "storage/packer.h"

#include <ctime>
#include <optional>

#include "storage/zip_stream.h"

namespace wherry {
namespace {

/// For no compression, and for those whose runs are whole frames.
class JoiningPacker final : public Packer {
 public:
  JoiningPacker(std::shared_ptr<Output> out, Compression compression)
      : Packer(compression), out_(std::move(out)), compression_(compression) {}

  void append(const Packed& run) override { out_->append(run.bytes.view()); }
  void finish() override {
    if (out_->size() == 0) append(pack({}, compression_));
  }

 private:
  std::shared_ptr<Output> out_;
  Compression compression_;
};

/// Makes one member of all runs, since some programs read no more than the first.
class GzipPacker final : public Packer {
 public:
  explicit GzipPacker(std::shared_ptr<Output> out)
      : Packer(Compression::gzip), out_(std::move(out)) {
    out_->append({"\x1f\x8b\x08\0\0\0\0\0\0\x03", 10});
  }

  void append(const Packed& run) override {
    out_->append(run.bytes.view());
    plain_.add(run.plain);
  }

  void finish() override {
    const std::array trailer{plain_.crc, static_cast<std::uint32_t>(plain_.size)};
    out_->append(kLastDeflateBlock);
    out_->append({reinterpret_cast<const char*>(trailer.data()), sizeof trailer});
  }

 private:
  std::shared_ptr<Output> out_;
  Checksum plain_;
};

class MinizipPacker final : public ZipPacker, private ZipStream {
 public:
  explicit MinizipPacker(std::shared_ptr<Output> out)
      : ZipStream("cannot write the zip archive"), out_(std::move(out)) {
    open(MZ_OPEN_MODE_WRITE | MZ_OPEN_MODE_CREATE);
  }

  void begin_member(const std::string& name) override {
    open_member(name, MZ_COMPRESS_METHOD_DEFLATE);
    plain_.emplace();
  }

  void append(const Packed& run) override {
    put(run.bytes.view());
    if (plain_) plain_->add(run.plain);
  }

  void copy_member(const ZipArchive& archive, const ZipMember& member) override {
    open_member(member.name, member.method);
    for_each_block(*archive.open_raw(member), [&](std::string_view block) { put(block); });
    close_member(member.plain);
  }

  void finish() override {
    end_runs();
    require(mz_zip_close(zip()));
    flush();
  }

 private:
  void open_member(const std::string& name, std::uint16_t method) {
    end_runs();
    // With a size of 0 the library would turn to Zip64, which older spreadsheets cannot open.
    const mz_zip_file entry{.flag = MZ_ZIP_FLAG_UTF8 | MZ_ZIP_FLAG_DATA_DESCRIPTOR,
                            .compression_method = method,
                            .modified_date = std::time(nullptr),
                            .uncompressed_size = 1,
                            .filename = name.c_str()};
    require(mz_zip_entry_write_open(zip(), &entry, MZ_COMPRESS_LEVEL_DEFAULT, /*raw=*/1, nullptr));
  }

  void put(std::string_view bytes) {
    require(mz_zip_entry_write(zip(), bytes.data(), static_cast<std::int32_t>(bytes.size())));
    flush();
  }

  void close_member(const Checksum& plain) {
    require(mz_zip_entry_close_raw(zip(), plain.size, plain.crc));
  }

  void end_runs() {
    if (!plain_) return;
    const Checksum plain = *plain_;
    plain_.reset();
    put(kLastDeflateBlock);
    close_member(plain);
  }

  void flush() {
    out_->append(unwritten_.view());
    unwritten_.clear();
  }

  std::int32_t write(const void* from, std::int32_t count) override {
    unwritten_.append({static_cast<const char*>(from), static_cast<std::size_t>(count)});
    return count;
  }
  std::int32_t seek(std::int64_t offset, std::int32_t origin) override {
    return offset == (origin == MZ_SEEK_SET ? tell() : 0) ? MZ_OK : MZ_SEEK_ERROR;
  }
  [[nodiscard]] std::int64_t tell() const override { return out_->size() + std::ssize(unwritten_); }

  std::shared_ptr<Output> out_;
  Bytes unwritten_;                // The library writes headers a few bytes at a time.
  std::optional<Checksum> plain_;  // Set while a member takes runs.
};

}  // namespace

std::unique_ptr<ZipPacker> make_zip_packer(std::shared_ptr<Output> out) {
  return std::make_unique<MinizipPacker>(std::move(out));
}

std::unique_ptr<Packer> make_packer(std::shared_ptr<Output> out, Compression compression,
                                    const std::string& member) {
  if (compression == Compression::gzip) return std::make_unique<GzipPacker>(std::move(out));
  if (compression != Compression::zip)
    return std::make_unique<JoiningPacker>(std::move(out), compression);
  auto archive = make_zip_packer(std::move(out));
  archive->begin_member(member);
  return archive;
}

}  // namespace wherry
