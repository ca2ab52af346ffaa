#include "storage/decoder.h"

#include <algorithm>
#include <array>
#include <vector>

#include <simdutf.h>

#include "storage/iconv_converter.h"

namespace wherry {
namespace {

constexpr char kInvalid = '\xff';

std::size_t unit_of(std::string_view encoding) {
  if (encoding.starts_with("UTF-32") || encoding.starts_with("UCS-4")) return 4;
  return encoding.starts_with("UTF-16") || encoding.starts_with("UCS-2") ? 2 : 1;
}

class LibraryDecoder final : public Decoder {
 public:
  explicit LibraryDecoder(const std::string& encoding)
      : converter_(encoding, "UTF-8"), unit_(unit_of(encoding)) {}

  void decode(std::string_view& text, bool last, Bytes& out) override {
    using enum Converter::Stop;
    for (auto stop = converter_.convert(text, out); stop == at_invalid || (stop != at_end && last);
         stop = converter_.convert(text, out)) {
      text.remove_prefix(std::min(unit_, text.size()));
      out.append(kInvalid);
    }
    if (last) converter_.finish(out);
  }

 private:
  Converter converter_;
  std::size_t unit_;
};

/// Vector code takes the blocks that are valid throughout.
class Utf16Decoder final : public Decoder {
 public:
  void decode(std::string_view& text, bool last, Bytes& out) override {
    const auto* const units = reinterpret_cast<const char16_t*>(text.data());
    const std::size_t count = simdutf::trim_partial_utf16le(units, text.size() / 2);
    char* const at = out.room(3 * count);
    if (const std::size_t size = simdutf::convert_utf16le_to_utf8(units, count, at)) {
      out.end_at(at + size);
      text.remove_prefix(2 * count);
    }
    rest_.decode(text, last, out);
  }

 private:
  LibraryDecoder rest_{"UTF-16LE"};
};

/// Asks the library once about each character of one or two bytes, and remembers the answer. One
/// thread decodes for all workers, and the library would take several times as long as they do.
class RememberingDecoder final : public Decoder {
 public:
  /// These have no shift states and no combining rules, and they keep ASCII as it is.
  static bool suits(std::string_view encoding) {
    constexpr std::array kNames{"GBK",    "CP936",  "GB18030", "EUC-CN", "BIG5",   "CP950",
                                "CP932",  "EUC-JP", "EUC-KR",  "CP949",  "CP1250", "CP1251",
                                "CP1252", "CP1253", "CP1254",  "CP1256", "CP1257"};
    return encoding.starts_with("ISO-8859-") || std::ranges::count(kNames, encoding) > 0;
  }

  explicit RememberingDecoder(const std::string& encoding)
      : converter_(encoding, "UTF-8"), rest_(encoding) {}

  void decode(std::string_view& text, bool last, Bytes& out) override {
    constexpr std::size_t kLongestCharacter = 4;
    constexpr std::uint64_t kHighBits = 0x8080808080808080;
    const char* in = text.data();
    const char* const end = in + text.size() - std::min(text.size(), 8 + kLongestCharacter);
    char* at = out.room(4 * text.size());
    while (in < end) {
      const auto word = load<std::uint64_t>(in);
      store(at, word);
      if ((word & kHighBits) == 0) {
        in += 8;
        at += 8;
        continue;
      }
      const int ascii = std::countr_zero(word & kHighBits) / 8;
      in += ascii;
      at += ascii;
      do {
        Character character = known_[load<std::uint16_t>(in)];
        if (character.taken == 0) [[unlikely]] {
          character = learn({in, kLongestCharacter});
        }
        store(at, character.utf8);
        in += character.taken;
        at += character.size;
      } while (in < end && static_cast<signed char>(*in) < 0);
    }
    out.end_at(at);
    text.remove_prefix(in - text.data());
    rest_.decode(text, last, out);
  }

 private:
  struct Character {
    std::array<char, 4> utf8{};
    std::uint16_t size = 0;
    std::uint16_t taken = 0;
  };

  Character learn(std::string_view bytes) {
    Character character{{kInvalid}, 1, 1};
    for (std::size_t length = 1; length <= bytes.size(); ++length) {
      std::string_view front = bytes.substr(0, length);
      answer_.clear();
      const Converter::Stop stop = converter_.convert(front, answer_);
      if (stop == Converter::Stop::at_incomplete) continue;
      if (stop == Converter::Stop::at_end) {
        character.size = answer_.view().copy(character.utf8.data(), character.utf8.size());
        character.taken = length;
      }
      if (length <= 2) known_[load<std::uint16_t>(bytes.data())] = character;
      break;
    }
    return character;
  }

  Converter converter_;
  LibraryDecoder rest_;
  Bytes answer_;
  std::vector<Character> known_ = std::vector<Character>(1 << 16);  // By the next two bytes.
};

}  // namespace

std::unique_ptr<Decoder> make_decoder(const std::string& encoding) {
  if (encoding == "UTF-16LE") return std::make_unique<Utf16Decoder>();
  if (RememberingDecoder::suits(encoding)) return std::make_unique<RememberingDecoder>(encoding);
  return std::make_unique<LibraryDecoder>(encoding);
}

}  // namespace wherry
