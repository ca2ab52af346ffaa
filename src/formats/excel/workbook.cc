#include "formats/excel/workbook.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace wherry::excel {
namespace {

bool is_filled(const SheetStream& stream) {
  while (const auto stretch = stream()) {
    const SheetRows some = stretch->rows();
    if (std::ranges::any_of(some.rows(),
                            [&](const auto& row) { return !some.values(row).empty(); }))
      return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> Workbook::filled_sheets() {
  std::vector<std::string> filled;
  std::size_t sheet = 0;
  for (std::string& name : sheets()) {
    if (is_filled(open(sheet++, /*with_texts=*/false))) filled.push_back(std::move(name));
  }
  return filled;
}

std::shared_ptr<Workbook> open_workbook(const std::shared_ptr<Input>& input) {
  const auto buffer = check(input->random_access()->ReadAt(0, 512));
  const std::string_view front(*buffer);
  if (front.starts_with("PK")) return open_xlsx(input);
  if (front.starts_with("\xd0\xcf\x11\xe0") || front.starts_with("\x09\x08"))
    return open_xls(*input);
  if (front.empty()) fail("{} is empty, and no workbook", input->name());
  if (front.starts_with('\x09') && front.find('\0') < 4)
    fail("{} is from Excel 4 or earlier; save it as .xlsx", input->name());
  if (front.substr(std::min(front.find_first_not_of(" \t\r\n\xef\xbb\xbf\xff\xfe"), front.size()))
          .starts_with('<'))
    fail("{} is a web page or XML, and only named like a workbook; open it and save it as .xlsx",
         input->name());
  fail("{} is no workbook; if it is text, give --in-format csv", input->name());
}

std::optional<std::size_t> find_sheet(std::span<const std::string> sheets, std::string_view name) {
  const auto found = std::ranges::find_if(
      sheets, [&](const std::string& sheet) { return equal_ignoring_case(sheet, name); });
  return found == sheets.end() ? std::nullopt : std::optional(found - sheets.begin());
}

}  // namespace wherry::excel
