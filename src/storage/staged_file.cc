#include "storage/staged_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/bytes.h"
#include "core/text.h"

namespace wherry {
namespace {

namespace fs = std::filesystem;

/// A link is written through, not replaced, even one whose file does not exist yet.
fs::path resolve(const std::string& target) {
  fs::path path = fs::weakly_canonical(fs::absolute(target));
  while (fs::is_symlink(path))
    path = fs::weakly_canonical(path.parent_path() / fs::read_symlink(path));
  return path;
}

fs::path staging_path(const fs::path& target) {
  constexpr std::size_t kLongestStem = 240;  // File names end at 255 bytes.
  return target.parent_path() /
         fmt::format(".{}.wherry", target.filename().string().substr(0, kLongestStem));
}

bool is_at(const Descriptor& file, const fs::path& path) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(file.fd(), &opened) == 0 && ::lstat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

StagedFile::StagedFile(const std::string& target)
    : name_(printable(target)), target_(resolve(target)), staging_(staging_path(target_)) {
  if (::access(target_.c_str(), W_OK) != 0 && errno != ENOENT) fail_with_errno("write", name_);
  fs::create_directories(target_.parent_path());
  lock();
  inherit_permissions();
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
    if (::flock(fd, LOCK_EX | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) fail("another run is writing {}; try again when it is done", name_);
      fail_with_errno("lock", name_);
    }
    // The holder before us may have renamed or removed the file between our open and our lock.
    if (!is_at(file_, staging_)) continue;
    if (!leftover) return;
    if (::unlink(staging_.c_str()) != 0) fail_with_errno("remove", printable(staging_.string()));
  }
}

void StagedFile::inherit_permissions() const {
  constexpr const char* kAccessList = "system.posix_acl_access";
  struct stat old{};
  if (::stat(target_.c_str(), &old) != 0) return;
  // Only root may give a file away, but a member of the old group may keep that.
  const bool same_group = ::fchown(file_.fd(), old.st_uid, old.st_gid) == 0 ||
                          ::fchown(file_.fd(), -1, old.st_gid) == 0;
  ::fchmod(file_.fd(), old.st_mode & (same_group ? 0777 : 0707));
  std::string list(64 * kKiB, '\0');
  const ssize_t size = ::getxattr(target_.c_str(), kAccessList, list.data(), list.size());
  if (size > 0) ::fsetxattr(file_.fd(), kAccessList, list.data(), size, 0);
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
  // The target has changed, so a folder that cannot be synced is no reason to report failure.
  const int folder = ::open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder >= 0) ::fsync(Descriptor(folder, name_).fd());
}

}  // namespace wherry
