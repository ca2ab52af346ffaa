#include "formats/excel/compound_file.h"

#include <cstdint>
#include <vector>

#include "core/bytes.h"
#include "core/error.h"
#include "core/text.h"

// The offsets are those of [MS-CFB].
namespace wherry::excel {
namespace {

constexpr std::uint32_t kFirstSpecialSector = 0xfffffffa;
constexpr std::size_t kHeaderSize = 512;
constexpr std::size_t kEntrySize = 128;
constexpr std::size_t kSmallSectorSize = 64;

class CompoundFile {
 public:
  CompoundFile(std::string_view file, const std::string& name)
      : name_(name), header_(file.substr(0, kHeaderSize)) {
    const auto shift = field<std::uint16_t>(header_, 30);
    if (shift != 9 && shift != 12) damaged();
    sector_size_ = std::size_t{1} << shift;
    sectors_ = file.substr(std::min(file.size(), sector_size_));
    read_table();
    directory_ = follow(field(header_, 48), table_, sectors_, sector_size_);
  }

  [[nodiscard]] std::optional<std::string> stream(std::string_view name) const {
    const std::string_view found = find(name);
    if (found.empty()) return std::nullopt;
    const std::uint32_t size = field(found, 120);
    std::string bytes;
    if (size >= field(header_, 56)) {
      bytes = follow(field(found, 116), table_, sectors_, sector_size_);
    } else {
      bytes =
          follow(field(found, 116), follow(field(header_, 60), table_, sectors_, sector_size_),
                 follow(field(entry(0), 116), table_, sectors_, sector_size_), kSmallSectorSize);
    }
    if (bytes.size() < size) damaged();
    bytes.resize(size);
    return bytes;
  }

 private:
  [[noreturn]] void damaged() const { fail("{} is damaged or cut off", name_); }

  template <class T = std::uint32_t>
  [[nodiscard]] T field(std::string_view bytes, std::size_t offset) const {
    if (offset + sizeof(T) > bytes.size()) damaged();
    return load<T>(&bytes[offset]);
  }

  /// The last may be short.
  [[nodiscard]] std::string_view sector(std::string_view all, std::size_t number,
                                        std::size_t size) const {
    if (number * size >= all.size()) damaged();
    return all.substr(number * size, size);
  }

  /// The table gives each sector's successor, and its own sectors are listed from the header on.
  void read_table() {
    std::string_view list = header_.substr(std::min<std::size_t>(76, header_.size()));
    std::uint32_t next_list = field(header_, 68);
    for (std::uint32_t left = field(header_, 44); left > 0; --left, list.remove_prefix(4)) {
      if (list.empty()) {
        list = sector(sectors_, next_list, sector_size_);
        next_list = field(list, sector_size_ - 4);
        list.remove_suffix(4);
      }
      if (table_.size() > sectors_.size()) damaged();
      table_ += sector(sectors_, field(list, 0), sector_size_);
    }
  }

  [[nodiscard]] std::string follow(std::uint32_t first, std::string_view table,
                                   std::string_view all, std::size_t size) const {
    std::string bytes;
    for (std::size_t at = first; at < kFirstSpecialSector; at = field(table, 4 * at)) {
      if (bytes.size() > all.size()) damaged();  // The chain runs in a circle.
      bytes += sector(all, at, size);
    }
    return bytes;
  }

  [[nodiscard]] std::string_view entry(std::size_t number) const {
    return sector(directory_, number, kEntrySize);
  }

  /// Only among the root's children: an embedded workbook has a stream of the same name.
  [[nodiscard]] std::string_view find(std::string_view name) const {
    std::vector<std::uint32_t> waiting{field(entry(0), 76)};
    for (std::size_t visits = 0; !waiting.empty();) {
      const std::uint32_t number = waiting.back();
      waiting.pop_back();
      if (number >= kFirstSpecialSector) continue;
      if (++visits > directory_.size() / kEntrySize) damaged();
      const std::string_view candidate = entry(number);
      waiting.insert(waiting.end(), {field(candidate, 68), field(candidate, 72)});
      std::string own;
      for (std::size_t at = 0; at < 64 && candidate[at] != '\0'; at += 2) own += candidate[at];
      if (equal_ignoring_case(own, name)) return candidate;
    }
    return {};
  }

  const std::string& name_;
  std::string_view header_;
  std::string_view sectors_;
  std::size_t sector_size_ = 0;
  std::string table_;
  std::string directory_;
};

}  // namespace

std::optional<std::string> read_compound_stream(std::string_view file, std::string_view stream,
                                                const std::string& name) {
  return CompoundFile(file, name).stream(stream);
}

}  // namespace wherry::excel
