#pragma once

#include <memory>
#include <string>

#include "core/options.h"
#include "storage/iconv_converter.h"
#include "storage/input.h"

namespace wherry {

inline constexpr Option kEncoding{
    .name = "encoding",
    .value = "NAME",
    .help = "The character set, such as windows-1252; UTF-8 unless told, or read from a mark"};

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

struct TextInput {
  std::shared_ptr<Input> utf8;  ///< It may start with a byte-order mark.
  std::string encoding;
};

/// A byte-order mark goes before `encoding`, which may be empty. A byte that the encoding does not
/// have comes out as FF, which UTF-8 lacks too, so that the format reports it with its row.
TextInput decode(std::shared_ptr<Input> input, const std::string& encoding);

/// Whether all of a decoded input is valid.
bool is_valid_text(Input& utf8);

/// Why text is not UTF-8 after decoding.
std::string explain_encoding(std::string_view text);

/// Whether a file that is written in the encoding of this name starts with a byte-order mark.
bool wants_mark(const std::string& encoding);

/// Turns UTF-8 into an encoding, on one thread.
class TextEncoding {
 public:
  explicit TextEncoding(const std::string& encoding);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool has_everything() const { return name_.starts_with("UTF-"); }
  /// Whether the text would read back the same. For some characters the library has a near miss.
  bool has(std::string_view text);
  /// For text that it `has`.
  Bytes encode(Bytes text);

 private:
  std::string name_;
  std::unique_ptr<Converter> there_;
  std::unique_ptr<Converter> back_;
};

}  // namespace wherry
