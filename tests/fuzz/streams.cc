#include <simdutf.h>

#include "harness.h"
#include "storage/compression.h"
#include "storage/encoding.h"
#include "storage/packer.h"
#include "storage/zip_archive.h"

namespace wherry::fuzz {
namespace {

std::string packed(std::string_view bytes, Compression compression, std::size_t first_run) {
  const auto out = std::make_shared<MemoryOutput>();
  const auto packer = make_packer(out, compression, "member");
  packer->append_plain(bytes.substr(0, first_run));
  packer->append_plain(bytes.substr(std::min(first_run, bytes.size())));
  packer->finish();
  return out->bytes;
}

/// Nothing if the bytes are refused.
std::optional<std::string> gunzip(std::string_view bytes, std::size_t drip) {
  std::optional<std::string> plain;
  succeeds([&] { plain = read_all(*decompress(input_of(bytes, drip), Compression::gzip)); });
  return plain;
}

}  // namespace

void zip(Case& given) {
  if (given.flag()) {
    const std::string bytes = packed(given.content(), Compression::zip, given.byte());
    std::string plain;
    const bool read = succeeds([&] {
      const ZipArchive archive(input_of(bytes));
      plain = read_all(*archive.open(archive.members().at(0)));
    });
    require(read && plain == given.content(), "what is zipped reads back");
    return;
  }
  const ZipArchive archive(input_of(given.content()));
  for (const ZipMember& member : archive.members()) {
    succeeds([&] {
      require(std::cmp_equal(read_all(*archive.open(member)).size(), member.plain.size),
              "a member has the size that the directory gives");
    });
    succeeds(
        [&] { make_zip_packer(std::make_shared<MemoryOutput>())->copy_member(archive, member); });
  }
}

void gzip(Case& given) {
  const std::string_view bytes = given.content();
  const std::size_t drip = 1 + given.byte();
  require(gunzip(bytes, 0) == gunzip(bytes, drip), "the size of reads does not matter");
  if (given.flag()) {
    require(gunzip(packed(bytes, Compression::gzip, given.byte()), drip) == bytes,
            "what is compressed reads back");
  }
}

/// A byte at a time is too little for the shortcuts, so this compares them with the library.
void encodings(Case& given) {
  const char* const encoding =
      given.pick({"utf-16le", "utf-16be", "utf-32le", "windows-1252", "windows-1251", "latin1",
                  "windows-1255", "windows-1258", "gbk", "gb18030", "big5", "cp950", "shift_jis",
                  "cp932", "euc-jp", "euc-kr", "cp949", "iso-2022-jp", "cp437"});
  const TextInput whole = decode(input_of(given.content()), encoding);
  if (whole.encoding == "UTF-8") return;
  std::string text = read_all(*whole.utf8);
  const std::size_t drip = 1 + given.byte();
  require(text == read_all(*decode(input_of(given.content(), drip), encoding).utf8),
          "the size of reads does not matter");
  std::ranges::replace(text, '\xff', '?');
  require(simdutf::validate_utf8(text.data(), text.size()), "all but FF is UTF-8");
}

}  // namespace wherry::fuzz
