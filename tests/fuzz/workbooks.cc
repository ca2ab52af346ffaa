#include "formats/excel/excel.h"
#include "harness.h"
#include "storage/packer.h"

namespace wherry::fuzz {
namespace {

constexpr std::string_view kLinks = R"(<Relationships>
<Relationship Id="rId1" Type="/worksheet" Target="sheet.xml"/>
<Relationship Id="rId2" Type="/sharedStrings" Target="strings.xml"/>
<Relationship Id="rId3" Type="/styles" Target="styles.xml"/>
</Relationships>)";

void read_workbook(Case& given, std::string_view bytes) {
  Settings settings;
  given.maybe_set(settings, "range", {"A1:C3", "B2", "B:D", "A2:B"});
  given.maybe_set(settings, "skip-rows", {"0", "2"});
  given.maybe_set(settings, "header", {"false"});
  given.maybe_set(settings, "null-text", {"n/a"});
  given.maybe_set(settings, "errors", {"text", "reject"});
  const Format format = excel::xls_format();
  const auto sheets = format.sheets(input_of(bytes), Side::in);
  const std::string sheet = sheets.empty() ? "" : sheets[given.byte() % sheets.size()];
  read_table(given, format, bytes, settings, sheet);
}

}  // namespace

/// The content is the XML of four parts, with NULs between. It is zipped here, since hardly any
/// change to an archive would get past its checksums.
void xlsx(Case& given) {
  const auto out = std::make_shared<MemoryOutput>();
  const auto packer = make_zip_packer(out);
  for (const char* name : {"xl/sheet.xml", "xl/strings.xml", "xl/styles.xml", "xl/workbook.xml"}) {
    packer->begin_member(name);
    packer->append_plain(given.take_part());
  }
  packer->begin_member("xl/_rels/workbook.xml.rels");
  packer->append_plain(given.content().empty() ? kLinks : given.content());
  packer->finish();
  read_workbook(given, out->bytes);
}

/// The content is a bare BIFF stream or a compound file.
void xls(Case& given) { read_workbook(given, given.content()); }

}  // namespace wherry::fuzz
