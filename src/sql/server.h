#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/connector.h"
#include "sql/connection.h"

namespace wherry::sql {

inline constexpr Option kPassword{
    .name = "password",
    .value = "SECRET",
    .help = "In place of one in the address: env:NAME, file:PATH, or the text"};
inline constexpr Option kSsh{
    .name = "ssh",
    .value = "USER@HOST",
    .help = "Reach the server through this bastion, with the system's ssh; :PORT may follow"};

/// The connections of one run to one database.
class Server {
 public:
  /// One that is not given back is closed, since it may be in any state.
  using Lease = std::unique_ptr<Connection>;

  virtual ~Server() = default;

  Lease lease() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return connect();
    }
    Lease lease = std::move(idle_.back());
    idle_.pop_back();
    return lease;
  }

  /// It must have no transaction open.
  void give_back(Lease lease) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(lease));
  }

  Result run(const std::string& statement) {
    Lease connection = lease();
    Result result = connection->run(statement);
    give_back(std::move(connection));
    return result;
  }

  [[nodiscard]] virtual Lease connect() = 0;

 protected:
  void close_all() { idle_.clear(); }

 private:
  std::mutex mutex_;
  std::vector<Lease> idle_;
};

/// What tells two places' servers apart.
inline std::string server_key(const Place& place) {
  std::string key = "server " + place.address.location;
  for (const Option* option : {&kPassword, &kSsh}) {
    if (const auto given = place.settings.find(option->name); given != place.settings.end())
      key += '\n' + given->second;
    key += '\n';
  }
  return key;
}

}  // namespace wherry::sql
