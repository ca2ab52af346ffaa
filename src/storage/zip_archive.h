#pragma once

#include <memory>
#include <string>
#include <vector>

#include "storage/deflate.h"
#include "storage/input.h"

namespace wherry {

struct ZipMember {
  std::string name;
  std::uint16_t method = 0;
  bool encrypted = false;
  std::int64_t header_offset = 0;
  std::int64_t stored_size = 0;
  Checksum plain{};
};

/// The files in a zip archive. Any number of them can be read at once.
class ZipArchive {
 public:
  /// Fails if the directory at the end is missing, as it is from an archive that was cut off.
  explicit ZipArchive(std::shared_ptr<Input> input);

  [[nodiscard]] const std::vector<ZipMember>& members() const { return members_; }
  /// Case does not count. Null if there is none.
  [[nodiscard]] const ZipMember* find(std::string_view name) const;

  /// The member's contents, which are checked as they are read. It may outlive the archive.
  [[nodiscard]] std::shared_ptr<Input> open(const ZipMember& member) const;
  /// Its bytes as they are stored.
  [[nodiscard]] std::unique_ptr<ByteStream> open_raw(const ZipMember& member) const;

 private:
  std::shared_ptr<Input> input_;
  std::vector<ZipMember> members_;
};

}  // namespace wherry
