#pragma once

#include <filesystem>
#include <string>

#include "storage/descriptor.h"
#include "storage/output.h"

namespace wherry {

/// A local file that is written beside its target under a hidden name, synced, and renamed.
///
/// The hidden file is also the lock on the target. The system frees that lock when a process dies,
/// so the next run finds the leftover unlocked, and removes it.
class StagedFile final : public Output {
 public:
  explicit StagedFile(const std::string& target);
  ~StagedFile() override;

  void prepare() override { file_.sync(); }
  void commit() override;

 private:
  void write(std::string_view bytes) override;
  void lock();

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path staging_;
  Descriptor file_;
  std::int64_t flushed_ = 0;
  bool committed_ = false;
};

}  // namespace wherry
