#include "net/ssh_tunnel.h"

#include <algorithm>
#include <csignal>
#include <vector>

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/text.h"
#include "storage/descriptor.h"

namespace wherry {
namespace {

int free_port() {
  const Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "a socket");
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket.fd(), generic, size) != 0 || ::getsockname(socket.fd(), generic, &size) != 0)
    fail_with_errno("find", "a free port");
  return ntohs(address.sin_port);
}

}  // namespace

SshTunnel::SshTunnel(const std::string& bastion, const std::string& host, int port,
                     const Context& context)
    : port_(free_port()) {
  // ssh runs the local command once the port is its own, so that no other listener is taken for it.
  std::vector<std::string> words{"ssh", "-N",
                                 "-o",  "BatchMode=yes",
                                 "-o",  "ExitOnForwardFailure=yes",
                                 "-o",  "ControlPath=none",
                                 "-o",  "ServerAliveInterval=30",
                                 "-o",  "PermitLocalCommand=yes",
                                 "-o",  "LocalCommand=echo",
                                 "-L",  fmt::format("127.0.0.1:{}:[{}]:{}", port_, host, port),
                                 "--",  "ssh://" + bastion};
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("start", "ssh");
  const Descriptor signal(ends[0], "ssh");
  {
    const Descriptor its_end(ends[1], "ssh");
    process_ = ::fork();
    if (process_ == 0) {
      ::prctl(PR_SET_PDEATHSIG, SIGTERM);
      ::setpgid(0, 0);  // Ctrl-C must leave the tunnel for cleaning up.
      ::dup2(its_end.fd(), STDOUT_FILENO);
      ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
      ::execvp(arguments[0], arguments.data());
      ::_exit(127);
    }
  }
  try {
    signal.await(POLLIN, context);
    char ready = 0;
    if (::read(signal.fd(), &ready, 1) != 1)
      fail("ssh could not open a tunnel through {}", printable(bastion));
  } catch (...) {
    stop();
    throw;
  }
}

void SshTunnel::stop() {
  if (process_ <= 0) return;
  ::kill(process_, SIGTERM);
  ::waitpid(std::exchange(process_, -1), nullptr, 0);
}

}  // namespace wherry
