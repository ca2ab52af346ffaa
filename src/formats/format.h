#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/context.h"
#include "core/contract.h"
#include "core/options.h"
#include "storage/input.h"
#include "storage/output.h"

// What a file format has to implement. It sees bytes, and knows no store, lock or mode.
namespace wherry {

struct FileToRead {
  std::shared_ptr<Input> input;  ///< Already decompressed.
  const Options& options;
  Context& context;
  const Source* first = nullptr;  ///< The first file of the same table, for those after it.
  bool sample_types = true;       ///< Of very many files, only some need be sampled.
};

/// What a text format's writers make: whole records, which can simply be joined.
struct TextPiece final : Piece {
  Bytes text;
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
  [[nodiscard]] virtual std::unique_ptr<Assembler> assemble(std::shared_ptr<Output> out) const = 0;
};

struct FileToWrite {
  const Schema& columns;
  const Options& options;
  const Context& context;
  std::int64_t piece_bytes = 0;
  /// The file whose bytes the output will start with, in a format that `continues_files`.
  const Source* continued = nullptr;
};

struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;
  OptionList in_options{};
  OptionList out_options{};
  /// Only `keeps_text` and `large_pieces` are the format's to say.
  SinkTraits traits{};
  /// It is text: its writers make `TextPiece`s, and a file of it can be compressed as a whole.
  bool is_text = false;
  /// Rows can be added behind a file's old bytes. Otherwise the old rows are written anew.
  bool continues_files = false;
  /// The type that stands in for one that the format lacks; nothing for a type that it has.
  std::optional<ValueType> (*substitute)(const ValueType& type) = nullptr;
  std::unique_ptr<Source> (*read)(const FileToRead& file) = nullptr;
  std::unique_ptr<Encoder> (*write)(const FileToWrite& file) = nullptr;
};

}  // namespace wherry
