#include "storage/iconv_converter.h"

#include <cerrno>

#include <iconv.h>

#include "core/error.h"
#include "core/text.h"

namespace wherry {

Converter::Converter(const std::string& from, const std::string& to)
    : handle_(nullptr, iconv_close) {
  const std::string& foreign = to == "UTF-8" ? from : to;
  // Suffixes such as //IGNORE would have the library drop characters.
  const bool plain_name = foreign.find('/') == std::string::npos;
  iconv_t handle = plain_name ? iconv_open(to.c_str(), from.c_str()) : nullptr;
  if (!plain_name || reinterpret_cast<std::intptr_t>(handle) == -1) {
    refuse("{} is not a known encoding; some are utf-16, windows-1252, gbk and shift_jis",
           excerpt(foreign));
  }
  handle_.reset(handle);
}

Converter::Stop Converter::convert(std::string_view& text, Bytes& out) {
  for (;;) {
    char* in = const_cast<char*>(text.data());
    std::size_t in_left = text.size();
    std::size_t room = (2 * in_left) + kSlack;
    char* at = out.room(room);
    const bool whole = text.empty() || iconv(handle_.get(), &in, &in_left, &at, &room) !=
                                           static_cast<std::size_t>(-1);
    out.end_at(at);
    text = {in, in_left};
    if (whole) return Stop::at_end;
    if (errno != E2BIG) return errno == EILSEQ ? Stop::at_invalid : Stop::at_incomplete;
  }
}

void Converter::finish(Bytes& out) {
  std::size_t room = kSlack;
  char* at = out.room(room);
  iconv(handle_.get(), nullptr, nullptr, &at, &room);
  out.end_at(at);
}

std::string canonical_encoding(const std::string& name) {
  std::string word = to_lower(name);
  std::erase_if(word, [](char c) { return c == '-' || c == '_'; });
  if (word.empty() || word == "utf8" || word == "utf8sig") return "UTF-8";
  if (word == "utf16" || word == "utf16le") return "UTF-16LE";
  // The standard has a yen sign for the backslash, but the files that go by its name are from
  // Windows.
  if (word == "shiftjis" || word == "sjis") return "CP932";
  if (word == "utf32") return "UTF-32LE";
  return iconv_canonicalize(word == "latin1" ? "latin1" : name.c_str());
}

}  // namespace wherry
