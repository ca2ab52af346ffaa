#include "storage/encoding.h"

#include <iconv.h>
#include <simdutf.h>

#include "core/error.h"
#include "core/text.h"

namespace wherry {
namespace {

using Converter = std::unique_ptr<void, decltype(&iconv_close)>;

Converter open_converter(const std::string& from) {
  iconv_t handle = iconv_open("UTF-8", from.c_str());
  // Suffixes such as //IGNORE would have the library drop characters.
  if (reinterpret_cast<std::intptr_t>(handle) == -1 || from.find('/') != std::string::npos) {
    refuse("{} is not a known encoding; some are utf-16le, windows-1252, gbk and shift_jis",
           excerpt(from));
  }
  return {handle, iconv_close};
}

class DecodingStream final : public ByteStream {
 public:
  DecodingStream(std::unique_ptr<ByteStream> inner, const std::string& encoding)
      : inner_(std::move(inner)),
        converter_(open_converter(encoding)),
        unit_(encoding.starts_with("UTF-16") ? 2 : 1) {}

  std::size_t read(std::span<char> into) override {
    while (unread_.empty() && !ended_) decode_more();
    const std::size_t count = unread_.copy(into.data(), into.size());
    unread_.remove_prefix(count);
    return count;
  }

  bool ready(std::chrono::milliseconds patience) override {
    return !unread_.empty() || inner_->ready(patience);
  }

 private:
  void decode_more() {
    constexpr std::size_t kAtOnce = 64 * kKiB;
    constexpr std::size_t kMostGrowth = 4;
    char* const fresh = raw_.room(kAtOnce);
    const std::size_t count = inner_->read({fresh, kAtOnce});
    raw_.end_at(fresh + count);
    ended_ = count == 0;

    char* in = raw_.data();
    std::size_t in_left = raw_.size();
    std::size_t out_left = (kMostGrowth * in_left) + kSlack;
    char* out = text_.reset_as<char>(out_left);
    while (iconv(converter_.get(), &in, &in_left, &out, &out_left) ==
           static_cast<std::size_t>(-1)) {
      if (errno != EILSEQ && !ended_) break;  // The rest of the character is still to come.
      const std::size_t skipped = std::min(unit_, in_left);
      in += skipped;
      in_left -= skipped;
      *out++ = '\xff';
      --out_left;
    }
    if (ended_) iconv(converter_.get(), nullptr, nullptr, &out, &out_left);
    unread_ = {text_.data(), out};
    raw_.drop_front(raw_.size() - in_left);
  }

  std::unique_ptr<ByteStream> inner_;
  Converter converter_;
  std::size_t unit_;
  Bytes raw_;
  Bytes text_;
  std::string_view unread_;
  bool ended_ = false;
};

class DecodedInput final : public FilteredInput {
 public:
  DecodedInput(std::shared_ptr<Input> inner, std::string encoding)
      : FilteredInput(std::move(inner)), encoding_(std::move(encoding)) {}

  std::unique_ptr<ByteStream> stream(std::int64_t /*offset*/) override {
    return std::make_unique<DecodingStream>(inner().stream(0), encoding_);
  }

 private:
  std::string encoding_;
};

std::string marked_encoding(Input& input) {
  Bytes front;
  read_into(front, *input.stream(0), 4);
  switch (simdutf::BOM::check_bom(front.data(), front.size())) {
    case simdutf::UTF8: return "UTF-8";
    case simdutf::UTF16_LE: return "UTF-16LE";
    case simdutf::UTF16_BE: return "UTF-16BE";
    case simdutf::UTF32_LE: return "UTF-32LE";
    case simdutf::UTF32_BE: return "UTF-32BE";
    default: return "";
  }
}

}  // namespace

TextInput decode(std::shared_ptr<Input> input, const std::string& encoding) {
  std::string name = marked_encoding(*input);
  if (name.empty()) name = encoding;
  const std::string lower = to_lower(name);
  if (lower.empty() || lower == "utf-8" || lower == "utf8") return {std::move(input), "UTF-8"};
  // Without a mark the standard says big-endian, but the programs that leave it out run on Windows.
  if (lower == "utf-16" || lower == "utf16" || lower == "utf-16le") name = "UTF-16LE";
  if (lower == "utf-16be") name = "UTF-16BE";
  return {std::make_shared<DecodedInput>(std::move(input), name), name};
}

}  // namespace wherry
