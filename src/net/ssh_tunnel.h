#pragma once

#include <string>

#include <sys/types.h>

#include "core/context.h"

namespace wherry {

/// A port on loopback that the system's `ssh` forwards to a server behind a bastion. Keys, agents
/// and known hosts are ssh's own business.
class SshTunnel {
 public:
  /// `bastion` is `[user@]host[:port]`, or a name from ssh's configuration.
  SshTunnel(const std::string& bastion, const std::string& host, int port, const Context& context);
  SshTunnel(const SshTunnel&) = delete;
  SshTunnel& operator=(const SshTunnel&) = delete;
  ~SshTunnel() { stop(); }

  [[nodiscard]] int port() const { return port_; }

 private:
  void stop();

  int port_;
  pid_t process_ = -1;
};

}  // namespace wherry
