#include "formats/excel/biff_reader.h"

#include "core/error.h"
#include "storage/iconv_converter.h"

namespace wherry::excel {
namespace {

constexpr std::uint16_t kContinue = 0x003c;
constexpr std::size_t kRecordHeader = 4;

std::string encoding_of(int page) {
  switch (page) {
    case 10000:
    case 32768: return "MACINTOSH";
    case 367:
    case 1200:
    case 32769: return "CP1252";
    default: return canonical_encoding(fmt::format("CP{}", page));
  }
}

}  // namespace

void BiffReader::damaged() const { fail("{} is damaged or cut off", name_); }

std::uint16_t BiffReader::next_record() {
  if (next_ + kRecordHeader > stream_.size()) damaged();
  const auto kind = load<std::uint16_t>(&stream_[next_]);
  const auto size = load<std::uint16_t>(&stream_[next_ + 2]);
  record_ = stream_.substr(next_ + kRecordHeader, size);
  if (record_.size() < size) damaged();
  next_ += kRecordHeader + size;
  return kind;
}

bool BiffReader::goes_on() {
  while (record_.empty() && next_ + kRecordHeader <= stream_.size() &&
         load<std::uint16_t>(&stream_[next_]) == kContinue) {
    next_record();
  }
  return !record_.empty();
}

void BiffReader::skip(std::size_t count) {
  while (count > 0) {
    if (!goes_on()) damaged();
    const std::size_t here = std::min(count, record_.size());
    record_.remove_prefix(here);
    count -= here;
  }
}

void BiffReader::use_code_page(int page) {
  unicode_ = false;
  decoder_ = make_decoder(encoding_of(page));
}

void BiffReader::take_text(std::size_t length, Bytes& out) {
  constexpr std::uint8_t kWide = 1;
  constexpr std::uint8_t kPhonetic = 4;
  constexpr std::uint8_t kRich = 8;
  std::uint8_t flags = unicode_ && (length > 0 || goes_on()) ? take<std::uint8_t>() : 0;
  std::size_t formatting = (flags & kRich) != 0 ? 4 * take<std::uint16_t>() : 0;
  if ((flags & kPhonetic) != 0) formatting += take<std::uint32_t>();

  encoded_.clear();
  for (; length > 0; --length) {
    // Each CONTINUE says anew how wide its characters are.
    if (unicode_ && record_.empty()) flags = take<std::uint8_t>();
    encoded_.append(take<char>());
    if (unicode_) encoded_.append((flags & kWide) != 0 ? take<char>() : '\0');
  }
  skip(formatting);
  std::string_view text = encoded_.view();
  decoder_->decode(text, /*last=*/true, out);
}

}  // namespace wherry::excel
