#pragma once

#include <memory>
#include <string>

#include "core/options.h"
#include "storage/input.h"

namespace wherry {

inline constexpr Option kEncoding{
    .name = "encoding",
    .value = "NAME",
    .help = "The character set, such as windows-1252; UTF-8 unless a byte-order mark tells"};

struct TextInput {
  std::shared_ptr<Input> utf8;  ///< It may start with a byte-order mark.
  std::string encoding;
};

/// A byte-order mark goes before `encoding`, which may be empty. A byte that the encoding does not
/// have comes out as FF, which UTF-8 lacks too, so that the format reports it with its row.
TextInput decode(std::shared_ptr<Input> input, const std::string& encoding);

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

}  // namespace wherry
