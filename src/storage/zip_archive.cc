#include "storage/zip_archive.h"

#include <algorithm>

#include "core/text.h"
#include "storage/compression.h"
#include "storage/zip_stream.h"

namespace wherry {
namespace {

using File = std::shared_ptr<arrow::io::RandomAccessFile>;

class Directory final : private ZipStream {
 public:
  explicit Directory(Input& input)
      : ZipStream(fmt::format("{} is not a whole zip archive; it may be cut off", input.name())),
        file_(input.random_access()),
        size_(check(file_->GetSize())) {
    open(MZ_OPEN_MODE_READ);
  }

  std::vector<ZipMember> list() {
    std::vector<ZipMember> members;
    std::uint64_t entries = 0;
    std::int64_t unclaimed = size_;
    require(mz_zip_get_number_entry(zip(), &entries));
    for (std::uint64_t i = 0; i < entries; ++i) {
      mz_zip_file* entry = nullptr;
      require(i == 0 ? mz_zip_goto_first_entry(zip()) : mz_zip_goto_next_entry(zip()));
      require(mz_zip_entry_get_info(zip(), &entry));
      // Members that share their bytes would get round the limit of expansion.
      unclaimed -= entry->compressed_size;
      require(unclaimed < 0 || entry->disk_offset > size_ ? MZ_FORMAT_ERROR : MZ_OK);
      std::string name = entry->filename;
      std::ranges::replace(name, '\\', '/');
      if (name.ends_with('/')) continue;
      members.push_back({.name = std::move(name),
                         .method = entry->compression_method,
                         .encrypted = (entry->flag & MZ_ZIP_FLAG_ENCRYPTED) != 0,
                         .header_offset = entry->disk_offset,
                         .stored_size = entry->compressed_size,
                         .plain = {entry->crc, entry->uncompressed_size}});
    }
    return members;
  }

 private:
  // The library asks for a few bytes at a time.
  std::int32_t read(void* into, std::int32_t count) override {
    if (!held_ || at_ < held_at_ || at_ + count > held_at_ + held_->size()) {
      held_at_ = at_;
      held_ = check(file_->ReadAt(at_, std::max<std::int64_t>(count, 64 * kKiB)));
    }
    const auto got = static_cast<std::int32_t>(
        std::string_view(*held_).copy(static_cast<char*>(into), count, at_ - held_at_));
    at_ += got;
    return got;
  }

  std::int32_t seek(std::int64_t offset, std::int32_t origin) override {
    std::int64_t from = origin == MZ_SEEK_END ? size_ : at_;
    if (origin == MZ_SEEK_SET) from = 0;
    if (offset < -from || offset > size_ - from) return MZ_SEEK_ERROR;
    at_ = from + offset;
    return MZ_OK;
  }

  [[nodiscard]] std::int64_t tell() const override { return at_; }

  File file_;
  std::int64_t size_;
  std::int64_t at_ = 0;
  std::shared_ptr<arrow::Buffer> held_;
  std::int64_t held_at_ = 0;
};

class RawStream final : public ByteStream {
 public:
  RawStream(Input& archive, const ZipMember& member)
      : file_(archive.random_access()), left_(member.stored_size) {
    constexpr std::size_t kFixedHeader = 30;
    const auto header = check(file_->ReadAt(member.header_offset, kFixedHeader));
    const std::string_view bytes(*header);
    if (bytes.size() < kFixedHeader || !bytes.starts_with("PK\3\4"))
      fail("{} is damaged: {} is not where it should be", archive.name(), excerpt(member.name));
    const auto name_size = load<std::uint16_t>(&bytes[26]);
    const auto extra_size = load<std::uint16_t>(&bytes[28]);
    at_ = member.header_offset + kFixedHeader + name_size + extra_size;
  }

  std::size_t read(std::span<char> into) override {
    const std::int64_t got =
        check(file_->ReadAt(at_, std::min(left_, std::ssize(into)), into.data()));
    at_ += got;
    left_ -= got;
    return got;
  }

 private:
  File file_;
  std::int64_t at_ = 0;
  std::int64_t left_;
};

class CheckedStream final : public ByteStream {
 public:
  CheckedStream(std::unique_ptr<ByteStream> inner, Checksum expected, std::string name)
      : inner_(std::move(inner)), expected_(expected), name_(std::move(name)) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t count = inner_->read(into);
    seen_.add({into.data(), count});
    if ((count == 0 || seen_.size >= expected_.size) && seen_ != expected_)
      fail("{} is damaged: its checksum is wrong", name_);
    return count;
  }

 private:
  std::unique_ptr<ByteStream> inner_;
  Checksum expected_;
  Checksum seen_;
  std::string name_;
};

class MemberInput final : public Input {
 public:
  MemberInput(std::shared_ptr<Input> archive, ZipMember member)
      : Input(archive->name() + '#' + printable(member.name)),
        archive_(std::move(archive)),
        member_(std::move(member)) {}

  [[nodiscard]] std::optional<std::int64_t> stored_size() const override {
    return member_.stored_size;
  }
  void check_unchanged() const override { archive_->check_unchanged(); }

  std::unique_ptr<ByteStream> stream(std::int64_t /*offset*/) override {
    auto plain = decompress(std::make_unique<RawStream>(*archive_, member_), compression(), name());
    return std::make_unique<CheckedStream>(std::move(plain), member_.plain, name());
  }

 private:
  [[nodiscard]] Compression compression() const {
    if (member_.encrypted) fail("{} is protected by a password; unpack it first", name());
    switch (member_.stored_size == 0 ? MZ_COMPRESS_METHOD_STORE : member_.method) {
      case MZ_COMPRESS_METHOD_STORE: return Compression::none;
      case MZ_COMPRESS_METHOD_DEFLATE: return Compression::zip;
      case MZ_COMPRESS_METHOD_BZIP2: return Compression::bzip2;
      case MZ_COMPRESS_METHOD_ZSTD: return Compression::zstd;
      default:
        fail("{} is compressed by zip's method {}, not deflate, bzip2 or zstd; unpack it first",
             name(), member_.method);
    }
  }

  std::shared_ptr<Input> archive_;
  ZipMember member_;
};

}  // namespace

ZipArchive::ZipArchive(std::shared_ptr<Input> input)
    : input_(std::move(input)), members_(Directory(*input_).list()) {}

const ZipMember* ZipArchive::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      members_, [&](const ZipMember& member) { return equal_ignoring_case(member.name, name); });
  return found == members_.end() ? nullptr : &*found;
}

std::shared_ptr<Input> ZipArchive::open(const ZipMember& member) const {
  return std::make_shared<MemberInput>(input_, member);
}

std::unique_ptr<ByteStream> ZipArchive::open_raw(const ZipMember& member) const {
  return std::make_unique<RawStream>(*input_, member);
}

}  // namespace wherry
