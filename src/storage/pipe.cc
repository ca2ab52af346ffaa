#include "storage/pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "storage/temp_file.h"

namespace wherry {
namespace {

/// The default of 64 KiB would have the two processes take turns. Failure is harmless.
void widen(const Descriptor& pipe) { ::fcntl(pipe.fd(), F_SETPIPE_SZ, kMiB); }

class PipeInput final : public Input {
 public:
  PipeInput(Descriptor pipe, const Context& context)
      : Input(pipe.name()), pipe_(std::move(pipe)), context_(context) {
    widen(pipe_);
  }

  std::unique_ptr<ByteStream> stream(std::int64_t /*offset*/) override {
    if (taken_ > kept()) fail("{} cannot be read a second time", name());
    return std::make_unique<Stream>(*this);
  }

  void expect_last_pass() override { keeping_ = false; }

 private:
  class Stream final : public ByteStream {
   public:
    explicit Stream(PipeInput& input) : input_(input) {}

    std::size_t read(std::span<char> into) override {
      const std::size_t count =
          offset_ < input_.kept() ? input_.replay(offset_, into) : input_.take(into);
      offset_ += static_cast<std::int64_t>(count);
      return count;
    }

    bool ready(std::chrono::milliseconds patience) override {
      return offset_ < input_.kept() || input_.ended_ || input_.pipe_.poll(POLLIN, patience);
    }

   private:
    PipeInput& input_;
    std::int64_t offset_ = 0;
  };

  [[nodiscard]] std::int64_t kept() const {
    return std::ssize(front_) + (overflow_ ? overflow_->size() : 0);
  }

  [[nodiscard]] std::size_t replay(std::int64_t offset, std::span<char> into) const {
    if (overflow_ && offset >= std::ssize(front_)) {
      return overflow_->file().read_at(offset - std::ssize(front_), into);
    }
    return front_.view().copy(into.data(), into.size(), offset);
  }

  std::size_t take(std::span<char> into) {
    constexpr std::int64_t kKeptInMemory = 8 * kMiB;
    if (ended_) return 0;
    pipe_.await(POLLIN, context_);
    const ssize_t count = TEMP_FAILURE_RETRY(::read(pipe_.fd(), into.data(), into.size()));
    if (count < 0) fail_with_errno("read", name());
    ended_ = count == 0;
    taken_ += count;
    if (keeping_ && !overflow_ && taken_ > kKeptInMemory) overflow_.emplace();
    if (keeping_) {
      const std::string_view bytes(into.data(), count);
      overflow_ ? overflow_->append(bytes) : front_.append(bytes);
    }
    return count;
  }

  Descriptor pipe_;
  const Context& context_;
  Bytes front_;
  std::optional<TempFile> overflow_;
  std::int64_t taken_ = 0;
  bool keeping_ = true;
  bool ended_ = false;
};

class PipeOutput final : public Output {
 public:
  PipeOutput(Descriptor pipe, const Context& context) : pipe_(std::move(pipe)), context_(context) {
    widen(pipe_);
  }

 private:
  // A signal cuts a blocked write short, and the loop then sees whether it was a cancellation.
  void write(std::string_view bytes) override {
    constexpr std::size_t kAtOnce = 64 * kKiB;
    while (!bytes.empty()) {
      pipe_.await(POLLOUT, context_);
      const ssize_t count = ::write(pipe_.fd(), bytes.data(), std::min(bytes.size(), kAtOnce));
      if (count < 0 && errno != EINTR && errno != EAGAIN) fail_with_errno("write", pipe_.name());
      bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
  }

  Descriptor pipe_;
  const Context& context_;
};

}  // namespace

std::shared_ptr<Input> read_pipe(Descriptor pipe, const Context& context) {
  return std::make_shared<PipeInput>(std::move(pipe), context);
}

std::shared_ptr<Output> write_pipe(Descriptor pipe, const Context& context) {
  return std::make_shared<PipeOutput>(std::move(pipe), context);
}

}  // namespace wherry
