#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/error.h"
#include "core/zone.h"
#include "wherry/control.h"

namespace wherry {

/// What the parts of one run share. It outlives every source and sink.
class Context {
 public:
  explicit Context(const Control& control, std::string zone = "UTC", int threads = 1)
      : control_(control), zone_(std::move(zone)), threads_(threads) {}

  [[nodiscard]] const Control& control() const { return control_; }
  [[nodiscard]] const Zone& zone() const { return zone_; }

  /// How many a connector may use for work of its own, such as opening many files.
  [[nodiscard]] int threads() const { return threads_; }

  void stop_if_cancelled() const {
    if (control_.cancel) throw Error(Error::Kind::cancelled, "interrupted");
  }

  /// One `T` for each key while anyone holds it, such as the connection to a database that is both
  /// source and target.
  template <class T, class Make>
  std::shared_ptr<T> shared_from(const std::string& key, Make make) {
    std::unique_lock lock(mutex_);
    if (auto held = shared_[key].lock()) return std::static_pointer_cast<T>(held);
    lock.unlock();
    std::shared_ptr<T> made = make();
    lock.lock();
    if (auto held = shared_[key].lock()) return std::static_pointer_cast<T>(held);
    shared_[key] = made;
    return made;
  }

  template <class T, class... Args>
  std::shared_ptr<T> shared(const std::string& key, Args&&... args) {
    return shared_from<T>(key, [&] { return std::make_shared<T>(std::forward<Args>(args)...); });
  }

 private:
  const Control& control_;
  Zone zone_;
  int threads_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<void>> shared_;
};

}  // namespace wherry
