#include "formats/json/json.h"

#include "formats/json/encoder.h"
#include "formats/json/source.h"
#include "storage/encoding.h"

namespace wherry::json {
namespace {

template <Layout kImplied>
Format format(std::string_view name, const std::vector<std::string_view>& extensions) {
  return {.name = name,
          .extensions = extensions,
          .in_options = {&kEncoding},
          .traits = {.keeps_json = true},
          .parts = Parts::pointer,
          .is_text = true,
          .continues_files = true,
          .rows_name_columns = true,
          .read = [](const FileToRead& file) -> std::unique_ptr<Source> {
            return std::make_unique<JsonSource>(file, kImplied);
          },
          .write = [](const FileToWrite& file) { return make_encoder(file, kImplied); }};
}

}  // namespace

Format json_format() { return format<Layout::array>("json", {".json"}); }
Format lines_format() { return format<Layout::lines>("jsonl", {".jsonl", ".ndjson"}); }

}  // namespace wherry::json
