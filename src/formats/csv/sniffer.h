#pragma once

#include "formats/csv/layout.h"
#include "storage/input.h"

namespace wherry::csv {

/// Works out from the front of a file what the options leave open: the terminator, the delimiter,
/// the title rows and the header. Fails, naming the option, where the file could be read two ways.
/// `first` is the layout of the table's first file, for a later one.
Layout sniff(Input& input, const Options& options, char implied_delimiter, const Layout* first);

}  // namespace wherry::csv
