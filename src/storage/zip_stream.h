#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include <minizip/mz.h>
#include <minizip/mz_strm.h>
#include <minizip/mz_zip.h>

#include "core/error.h"

namespace wherry {

/// An archive that minizip has open, over bytes of ours. Only the directory and the headers are
/// minizip's work: the members pass through it as they are stored.
class ZipStream {
 public:
  ZipStream(const ZipStream&) = delete;
  ZipStream& operator=(const ZipStream&) = delete;
  virtual ~ZipStream() {
    // Closing frees the library's memory, and would write a directory if it were let.
    callbacks_.stream = nullptr;
    mz_zip_close(zip_);
    mz_zip_delete(&zip_);
  }

 protected:
  explicit ZipStream(std::string failure_text) : failure_text_(std::move(failure_text)) {}

  virtual std::int32_t read(void* /*into*/, std::int32_t /*count*/) { return MZ_READ_ERROR; }
  virtual std::int32_t write(const void* /*from*/, std::int32_t /*count*/) {
    return MZ_WRITE_ERROR;
  }
  virtual std::int32_t seek(std::int64_t offset, std::int32_t origin) = 0;
  [[nodiscard]] virtual std::int64_t tell() const = 0;

  void open(std::int32_t mode) { require(mz_zip_open(zip_, &callbacks_, mode)); }
  [[nodiscard]] void* zip() const { return zip_; }

  /// Takes the result of a call into the library.
  void require(std::int32_t result) {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (result < MZ_OK) fail("{}", failure_text_);
  }

 private:
  struct Callbacks {
    mz_stream base;
    ZipStream* stream;
  };

  /// An exception must not pass through the library's C, so it waits for `require`.
  template <auto kMethod, class Result, class... Args>
  static Result call(void* callbacks, Args... args) noexcept {
    ZipStream* const stream = static_cast<Callbacks*>(callbacks)->stream;
    if (stream == nullptr) return MZ_STREAM_ERROR;
    try {
      return (stream->*kMethod)(args...);
    } catch (...) {
      stream->failure_ = std::current_exception();
      return MZ_STREAM_ERROR;
    }
  }

  std::string failure_text_;
  std::exception_ptr failure_;
  mz_stream_vtbl table_{.is_open = [](void* /*callbacks*/) { return MZ_OK; },
                        .read = call<&ZipStream::read>,
                        .write = call<&ZipStream::write>,
                        .tell = call<&ZipStream::tell>,
                        .seek = call<&ZipStream::seek>};
  Callbacks callbacks_{{&table_, nullptr}, this};
  void* zip_ = mz_zip_create();
};

}  // namespace wherry
