#pragma once

#include <cstdint>
#include <string>

#include "formats/excel/shared_strings.h"
#include "formats/excel/sheet_rows.h"
#include "formats/excel/xml_cutter.h"

// The rows of a worksheet's XML.
namespace wherry::excel {

/// A row need not say its number, so the one before a run has to come with it.
struct RowXml {
  Bytes text;
  std::uint32_t row_before = 0;
  std::uint32_t last_row = 0;
};

class RowXmlStream {
 public:
  explicit RowXmlStream(std::shared_ptr<Input> sheet)
      : cutter_(std::move(sheet), "sheetData", "row") {}

  std::optional<RowXml> next();
  [[nodiscard]] const XmlCutter& cutter() const { return cutter_; }

 private:
  XmlCutter cutter_;
  std::uint32_t last_row_ = 0;
};

/// Without `strings`, each shared one is an empty text. `sheet` is for messages.
SheetRows parse_rows(const RowXml& xml, const Styles& styles, const SharedStrings* strings,
                     const std::string& sheet);

/// The XML of those rows whose number is at most `last_row`.
std::string rows_up_to(const RowXml& xml, std::uint32_t last_row, const std::string& sheet);

}  // namespace wherry::excel
