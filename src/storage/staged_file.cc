#include "storage/staged_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/bytes.h"
#include "core/text.h"
#include "storage/staging.h"

namespace wherry {

namespace fs = std::filesystem;

StagedFile::StagedFile(const std::string& target)
    : name_(printable(target)), target_(resolve_links(target)), staging_(staging_path(target_)) {
  if (::access(target_.c_str(), W_OK) != 0 && errno != ENOENT) fail_with_errno("write", name_);
  fs::create_directories(target_.parent_path());
  lock();
  inherit_permissions(file_, target_);
}

StagedFile::~StagedFile() {
  if (!committed_) ::unlink(staging_.c_str());
}

void StagedFile::lock() {
  // New rows are never more readable than the old file's, not even while they are staged.
  const mode_t mode = fs::exists(target_) ? 0600 : 0666;
  for (;;) {
    int fd = ::open(staging_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    const bool leftover = fd < 0 && errno == EEXIST;
    if (leftover) fd = ::open(staging_.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (leftover && fd < 0 && errno == ENOENT) continue;
    file_ = Descriptor(fd, name_, "write");
    lock_or_fail(file_);
    // The holder before us may have renamed or removed the file between our open and our lock.
    if (!is_at(file_, staging_)) continue;
    if (!leftover) return;
    if (::unlink(staging_.c_str()) != 0) fail_with_errno("remove", printable(staging_.string()));
  }
}

void StagedFile::write(std::string_view bytes) {
  file_.write(bytes);
  // The disk starts on these bytes now, so that the sync at the end has little left to wait for.
  const std::int64_t written = size() + std::ssize(bytes);
  if (written - flushed_ >= 16 * kMiB) {
    ::sync_file_range(file_.fd(), flushed_, written - flushed_, SYNC_FILE_RANGE_WRITE);
    flushed_ = written;
  }
}

void StagedFile::commit() {
  if (::rename(staging_.c_str(), target_.c_str()) != 0) fail_with_errno("replace", name_);
  committed_ = true;
  sync_folder(target_.parent_path());
}

}  // namespace wherry
