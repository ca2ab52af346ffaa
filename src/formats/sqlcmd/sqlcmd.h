#pragma once

#include "formats/format.h"

// What SQL Server's `sqlcmd -s"#" -W -u -o FILE` writes. Nothing in it is quoted or escaped.
namespace wherry::sqlcmd {

Format format();

}  // namespace wherry::sqlcmd
