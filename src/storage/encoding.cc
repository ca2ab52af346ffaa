#include "storage/encoding.h"

#include <simdutf.h>

#include "core/error.h"
#include "core/text.h"
#include "storage/decoder.h"

namespace wherry {
namespace {

class DecodingStream final : public ByteStream {
 public:
  DecodingStream(std::unique_ptr<ByteStream> inner, const std::string& encoding)
      : inner_(std::move(inner)), decoder_(make_decoder(encoding)) {}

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
    ended_ = !read_some(raw_, *inner_, 128 * kKiB);
    std::string_view rest = raw_.view();
    text_.clear();
    decoder_->decode(rest, ended_, text_);
    unread_ = text_.view();
    raw_.drop_front(raw_.size() - rest.size());
  }

  std::unique_ptr<ByteStream> inner_;
  std::unique_ptr<Decoder> decoder_;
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
  if (name.empty()) name = canonical_encoding(encoding);
  if (name == "UTF-8") return {std::move(input), name};
  return {std::make_shared<DecodedInput>(std::move(input), name), name};
}

bool is_valid_text(Input& utf8) {
  bool valid = true;
  Bytes text;
  for_each_block(*utf8.stream(0), [&](std::string_view block) {
    text.append(block);
    const std::size_t whole = simdutf::trim_partial_utf8(text.data(), text.size());
    valid = valid && simdutf::validate_utf8(text.data(), whole);
    text.drop_front(whole);
  });
  return valid && text.empty();
}

std::string explain_encoding(std::string_view text) {
  return fmt::format(
      "{} is not valid in the file's encoding; name that with --in-encoding, such as windows-1252",
      excerpt(text));
}

bool wants_mark(const std::string& encoding) {
  const std::string name = to_lower(encoding);
  return name.starts_with("utf") &&
         (name.ends_with("16") || name.ends_with("32") || name.ends_with("sig"));
}

TextEncoding::TextEncoding(const std::string& encoding) : name_(canonical_encoding(encoding)) {
  if (name_ == "UTF-8") return;
  there_ = std::make_unique<Converter>("UTF-8", name_);
  back_ = std::make_unique<Converter>(name_, "UTF-8");
}

bool TextEncoding::has(std::string_view text) {
  if (has_everything() || !back_) return true;
  const Bytes encoded = encode(Bytes(text));
  std::string_view rest = encoded.view();
  Bytes decoded;
  back_->convert(rest, decoded);
  back_->finish(decoded);
  return decoded.view() == text;
}

Bytes TextEncoding::encode(Bytes text) {
  if (!there_) return text;
  Bytes encoded;
  if (name_ == "UTF-16LE") {
    auto* const units = encoded.reset_as<char16_t>(text.size());
    encoded.truncate(2 * simdutf::convert_utf8_to_utf16le(text.data(), text.size(), units));
    return encoded;
  }
  std::string_view rest = text.view();
  there_->convert(rest, encoded);
  there_->finish(encoded);
  return encoded;
}

}  // namespace wherry
