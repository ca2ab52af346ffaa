#include "core/error.h"

#include <cerrno>
#include <system_error>

namespace wherry {

void fail_with_errno(std::string_view action, std::string_view path) {
  const std::error_code code(errno, std::generic_category());
  fail("cannot {} {}: {}", action, path, code.message());
}

}  // namespace wherry
