#include "storage/descriptor.h"

#include <poll.h>
#include <unistd.h>

namespace wherry {

Descriptor::Descriptor(int fd, std::string name, std::string_view action)
    : file_(fd), name_(std::move(name)) {
  if (fd < 0) fail_with_errno(action, name_);
}

std::size_t Descriptor::read_at(std::int64_t offset, std::span<char> into) const {
  const ssize_t count = TEMP_FAILURE_RETRY(::pread(fd(), into.data(), into.size(), offset));
  if (count < 0) fail_with_errno("read", name_);
  return count;
}

void Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd(), bytes.data(), bytes.size()));
    if (count < 0) fail_with_errno("write", name_);
    bytes.remove_prefix(count);
  }
}

void Descriptor::sync() const {
  if (::fsync(fd()) != 0) fail_with_errno("write", name_);
}

bool Descriptor::poll(short events, std::chrono::milliseconds patience) const {
  pollfd watched{.fd = fd(), .events = events, .revents = 0};
  return ::poll(&watched, 1, static_cast<int>(patience.count())) > 0;
}

void Descriptor::await(short events, const Context& context) const {
  do {
    context.stop_if_cancelled();
  } while (!poll(events, std::chrono::milliseconds(100)));
}

}  // namespace wherry
