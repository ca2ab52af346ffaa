#pragma once

#include "wherry/control.h"
#include "wherry/error.h"
#include "wherry/job.h"
#include "wherry/report.h"

namespace wherry {

/// Runs a job to its end. A failure is told in the report, not thrown.
[[nodiscard]] Report copy(const Job& job, const Control& control = {});

}  // namespace wherry
