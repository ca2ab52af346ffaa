#pragma once

#include <memory>
#include <string>

#include "storage/compression.h"
#include "storage/output.h"
#include "storage/zip_archive.h"

// Joining packed runs into files.
namespace wherry {

/// Puts runs one behind another, with what their compression needs around them.
class Packer {
 public:
  explicit Packer(Compression compression) : compression_(compression) {}
  virtual ~Packer() = default;

  virtual void append(const Packed& run) = 0;
  void append_plain(std::string_view bytes) {
    if (!bytes.empty()) append(pack(Bytes(bytes), compression_));
  }
  virtual void finish() = 0;

 private:
  Compression compression_;
};

/// Writes an archive front to back, so that it can go to a pipe.
class ZipPacker : public Packer {
 public:
  ZipPacker() : Packer(Compression::zip) {}

  /// Ends the member before, if there is one.
  virtual void begin_member(const std::string& name) = 0;
  virtual void copy_member(const ZipArchive& archive, const ZipMember& member) = 0;
};

std::unique_ptr<ZipPacker> make_zip_packer(std::shared_ptr<Output> out);

/// `member` names the one file of a zip archive.
std::unique_ptr<Packer> make_packer(std::shared_ptr<Output> out, Compression compression,
                                    const std::string& member);

}  // namespace wherry
