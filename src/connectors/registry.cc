#include "connectors/registry.h"

#include "connectors/files/files.h"
#include "connectors/sqlite/sqlite.h"
#include "formats/arrow/ipc.h"
#include "formats/csv/csv.h"
#include "formats/parquet/parquet.h"

namespace wherry {

const Registry& builtin_connectors() {
  static const Registry kConnectors{
      sqlite::connector(),
      // Last, since it takes any address. The first format is that of standard input and output.
      files::connector({csv::csv_format(), csv::tsv_format(), parquet_format::format(),
                        ipc::file_format(), ipc::stream_format()}),
  };
  return kConnectors;
}

}  // namespace wherry
