#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector.h"
#include "core/context.h"
#include "core/contract.h"
#include "core/options.h"
#include "storage/compression.h"
#include "storage/input.h"
#include "storage/output.h"

// What a file format has to implement. It sees bytes, and knows no store, lock or mode.
namespace wherry {

struct FileToRead {
  std::shared_ptr<Input> input;  ///< Already decompressed.
  const Options& options;
  Context& context;
  std::string part{};             ///< The sheet, or the pointer to the rows.
  const Source* first = nullptr;  ///< The first file of the same table, for those after it.
  bool sample_types = true;       ///< Of very many files, only some need be sampled.
};

/// Puts the pieces of one file together, in order.
class Assembler {
 public:
  virtual ~Assembler() = default;
  virtual void append(Piece& piece) = 0;
  virtual void finish() {}
};

class Encoder {
 public:
  virtual ~Encoder() = default;
  /// Called by many threads at once.
  [[nodiscard]] virtual std::unique_ptr<Writer> writer() const = 0;
  /// Begins a file, whose `name` has no folder and no extension for its compression.
  [[nodiscard]] virtual std::unique_ptr<Assembler> assemble(std::shared_ptr<Output> out,
                                                            const std::string& name) const = 0;
  /// About how much of the file a piece takes up.
  [[nodiscard]] virtual std::int64_t stored_bytes(const Piece& piece) const {
    return piece.memory_bytes;
  }
};

struct FileToWrite {
  const Schema& columns;
  const Options& options;
  const Context& context;
  std::int64_t piece_bytes = 0;
  Compression compression = Compression::none;
  std::string part{};

  /// The file that is there now, as it is stored, if any of it is to be kept.
  std::shared_ptr<Input> old{};
  /// Its table that the rows go behind, read to the end, in a format that `continues_files`.
  const Source* continued = nullptr;
};

/// What stands after the `#` in the address of a file.
enum class Parts : std::uint8_t { none, pointer, sheets };

struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;
  OptionList in_options{};
  OptionList out_options{};
  /// Only `keeps_text`, `keeps_json` and `large_pieces` are the format's to say.
  SinkTraits traits{};
  Parts parts = Parts::none;
  /// A file of it can be compressed as a whole.
  bool is_text = false;
  /// Its encoder can add rows behind a file's old bytes. Otherwise the old rows are written anew.
  bool continues_files = false;
  /// Each row names its own columns, so rows that are added need not match the old ones.
  bool rows_name_columns = false;

  /// The type that stands in for one that the format lacks; nothing for a type that it has.
  std::optional<ValueType> (*substitute)(const ValueType& type) = nullptr;
  /// The sheets that hold something.
  std::vector<std::string> (*sheets)(const std::shared_ptr<Input>& input, Side side) = nullptr;
  std::unique_ptr<Source> (*read)(const FileToRead& file) = nullptr;
  /// Null for a format that is only read.
  std::unique_ptr<Encoder> (*write)(const FileToWrite& file) = nullptr;
};

}  // namespace wherry
