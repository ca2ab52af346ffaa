#include "wherry/wherry.h"

#include "connectors/registry.h"
#include "engine/engine.h"

namespace wherry {

Report copy(const Job& job, const Control& control) {
  return run_job(job, builtin_connectors(), control);
}

}  // namespace wherry
