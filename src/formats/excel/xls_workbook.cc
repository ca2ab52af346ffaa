#include <algorithm>
#include <bit>
#include <map>

#include "core/error.h"
#include "core/text.h"
#include "formats/excel/biff_reader.h"
#include "formats/excel/compound_file.h"
#include "formats/excel/shared_strings.h"
#include "formats/excel/workbook.h"

// The records are those of [MS-XLS]: BIFF8, and BIFF5 from Excel 5 and 95.
namespace wherry::excel {
namespace {

enum Record : std::uint16_t {
  kFormula = 0x0006,
  kEnd = 0x000a,
  kDateMode = 0x0022,
  kPassword = 0x002f,
  kCodePage = 0x0042,
  kSheet = 0x0085,
  kPackedNumbers = 0x00bd,
  kRichLabel = 0x00d6,
  kStyle = 0x00e0,
  kSharedStrings = 0x00fc,
  kSharedLabel = 0x00fd,
  kNumber = 0x0203,
  kLabel = 0x0204,
  kBooleanOrError = 0x0205,
  kFormulaText = 0x0207,
  kPackedNumber = 0x027e,
  kOldFormula = 0x0406,
  kFormat = 0x041e,
  kBegin = 0x0809,
};

struct StoredCell {
  std::uint16_t row;
  std::uint16_t column;
  std::uint16_t style;
  enum class Kind : std::uint8_t { number, text, boolean, error } kind = Kind::number;
  double number = 0;  // Of a text, its number among the strings.
};

double unpack(std::uint32_t packed) {
  const double number = (packed & 2) != 0
                            ? static_cast<std::int32_t>(packed) >> 2
                            : std::bit_cast<double>(std::uint64_t{packed & ~3U} << 32);
  return (packed & 1) != 0 ? number / 100 : number;
}

std::string_view error_text(int code) {
  switch (code) {
    case 0x00: return "#NULL!";
    case 0x07: return "#DIV/0!";
    case 0x0f: return "#VALUE!";
    case 0x17: return "#REF!";
    case 0x1d: return "#NAME?";
    case 0x24: return "#NUM!";
    default: return "#N/A";
  }
}

/// The whole file is read at once: a sheet of it has at most 65,536 rows.
class XlsWorkbook final : public Workbook {
 public:
  XlsWorkbook(std::string_view stream, const std::string& name) {
    BiffReader in(stream, name);
    read_globals(in, name);
    shared_count_ = strings_.size();
    std::vector<std::size_t> starts;
    starts.reserve(sheets_.size());
    for (const Sheet& sheet : sheets_) starts.push_back(sheet.offset);
    std::ranges::sort(starts);
    for (Sheet& sheet : sheets_) {
      // Sheets that share their records could make a small file take any amount of memory.
      const auto [own, next] = std::ranges::equal_range(starts, sheet.offset);
      if (next - own > 1) in.damaged();
      in.seek(sheet.offset, next == starts.end() ? stream.size() : *next);
      read_cells(in, sheet.cells);
    }
  }

  [[nodiscard]] std::vector<std::string> sheets() const override {
    std::vector<std::string> names;
    names.reserve(sheets_.size());
    for (const Sheet& sheet : sheets_) names.push_back(sheet.name);
    return names;
  }

  SheetStream open(std::size_t sheet, bool /*with_texts*/) override {
    return [this, rest = std::span<const StoredCell>(
                      sheets_[sheet].cells)]() mutable -> std::optional<Stretch> {
      constexpr std::size_t kCellsAtOnce = 8192;
      if (rest.empty()) return std::nullopt;
      std::size_t count = std::min(rest.size(), kCellsAtOnce);
      while (count < rest.size() && rest[count].row == rest[count - 1].row) ++count;
      const auto cells = std::exchange(rest, rest.subspan(count)).first(count);
      return Stretch{static_cast<std::int64_t>(count * SheetRows::kLongestNumber),
                     [this, cells] { return rows_of(cells); }};
    };
  }

 private:
  using enum StoredCell::Kind;

  struct Sheet {
    std::string name;
    std::size_t offset;
    std::vector<StoredCell> cells{};
  };

  static std::string text_of(BiffReader& in, std::size_t length) {
    Bytes bytes;
    in.take_text(length, bytes);
    return escape_invalid_utf8(bytes.view());
  }

  void read_globals(BiffReader& in, const std::string& name) {
    constexpr std::uint16_t kExcel97 = 0x0600;
    if (in.next_record() != kBegin) in.damaged();
    const bool old = in.take<std::uint16_t>() != kExcel97;
    if (old) in.use_code_page(1252);
    std::map<int, Shown> defined;
    std::vector<int> formats;
    for (auto record = in.next_record(); record != kEnd; record = in.next_record()) {
      if (record == kPassword) fail("{} is protected by a password; save it without one", name);
      if (record == kCodePage && old) in.use_code_page(in.take<std::uint16_t>());
      if (record == kDateMode) styles_.from_1904 = in.take<std::uint16_t>() != 0;
      if (record == kStyle) formats.push_back(static_cast<int>(in.take<std::uint32_t>() >> 16));
      if (record == kFormat) {
        const int id = in.take<std::uint16_t>();
        defined[id] =
            shown_by(id, text_of(in, old ? in.take<std::uint8_t>() : in.take<std::uint16_t>()));
      } else if (record == kSheet) {
        const auto offset = in.take<std::uint32_t>();
        const bool worksheet = in.take<std::uint16_t>() >> 8 == 0;
        if (worksheet) sheets_.push_back({text_of(in, in.take<std::uint8_t>()), offset});
      } else if (record == kSharedStrings) {
        in.skip(4);
        for (auto left = in.take<std::uint32_t>(); left > 0 && in.goes_on(); --left) add_string(in);
      }
    }
    for (const int id : formats)
      styles_.shown.push_back(defined.contains(id) ? defined[id] : shown_by(id, ""));
  }

  double add_string(BiffReader& in) {
    in.take_text(in.take<std::uint16_t>(), strings_.text());
    strings_.end_text();
    return static_cast<double>(strings_.size() - 1);
  }

  void read_cells(BiffReader& in, std::vector<StoredCell>& cells) {
    if (in.next_record() != kBegin) in.damaged();
    // A chart in the sheet has records of the same kinds, between a beginning and an end of its
    // own.
    for (int depth = 1; depth > 0;) {
      const std::uint16_t record = in.next_record();
      depth += static_cast<int>(record == kBegin) - static_cast<int>(record == kEnd);
      if (depth == 1) read_record(record, in, cells);
    }
    std::ranges::stable_sort(
        cells, {}, [](const StoredCell& cell) { return std::pair(cell.row, cell.column); });
  }

  void read_record(std::uint16_t record, BiffReader& in, std::vector<StoredCell>& cells) {
    const auto add = [&](StoredCell::Kind kind) -> StoredCell& {
      const auto [row, column, style] = in.take<std::array<std::uint16_t, 3>>();
      if (column >= kMostColumns) in.damaged();
      return cells.emplace_back(row, column, style, kind);
    };
    switch (record) {
      case kNumber:
        add(number);
        cells.back().number = in.take<double>();
        break;
      case kLabel:
      case kRichLabel:
        add(text);
        cells.back().number = add_string(in);
        break;
      case kFormula:
      case kOldFormula: read_result(in, add(number)); break;
      case kFormulaText:
        if (!cells.empty())
          cells.back() = {cells.back().row, cells.back().column, 0, text, add_string(in)};
        break;
      case kSharedLabel:
        add(text);
        cells.back().number = in.take<std::uint32_t>();
        if (cells.back().number >= static_cast<double>(shared_count_)) in.damaged();
        break;
      case kBooleanOrError:
        add(boolean);
        cells.back().number = in.take<std::uint8_t>();
        if (in.take<std::uint8_t>() != 0) cells.back().kind = error;
        break;
      case kPackedNumber:
      case kPackedNumbers:
        add(number);
        cells.back().number = unpack(in.take<std::uint32_t>());
        for (StoredCell next = cells.back(); in.bytes_left() >= 6; cells.push_back(next)) {
          if (++next.column >= kMostColumns) in.damaged();
          next.style = in.take<std::uint16_t>();
          next.number = unpack(in.take<std::uint32_t>());
        }
        break;
      default: break;
    }
  }

  /// A result that is no number hides in the bits of a NaN. A text comes in the next record.
  void read_result(BiffReader& in, StoredCell& cell) {
    const auto bits = in.take<std::uint64_t>();
    cell.number = std::bit_cast<double>(bits);
    if (bits >> 48 != 0xffff) return;
    const auto kind = bits & 0xff;
    cell.number = static_cast<double>((bits >> 16) & 0xff);
    cell.kind = kind == 1 ? boolean : error;
    if (kind == 1 || kind == 2) return;
    strings_.end_text();
    cell = {cell.row, cell.column, 0, text, static_cast<double>(strings_.size() - 1)};
  }

  [[nodiscard]] SheetRows rows_of(std::span<const StoredCell> cells) const {
    SheetRows rows(styles_, cells.size() * SheetRows::kLongestNumber);
    for (const StoredCell& cell : cells) {
      if (&cell == cells.data() || (&cell - 1)->row != cell.row) rows.add_row(cell.row + 1);
      switch (cell.kind) {
        case number: rows.add_number(cell.column, cell.number, cell.style); break;
        case text:
          rows.add_shared(cell.column, strings_[static_cast<std::size_t>(cell.number)]);
          break;
        case boolean:
          rows.add_copy(cell.column, SheetRows::Kind::typed, cell.number != 0 ? "true" : "false");
          break;
        case error:
          rows.add_copy(cell.column, SheetRows::Kind::error,
                        error_text(static_cast<int>(cell.number)));
      }
    }
    return rows;
  }

  Styles styles_;
  SharedStrings strings_;  // The shared ones, and then those that single cells hold.
  std::size_t shared_count_ = 0;
  std::vector<Sheet> sheets_;
};

}  // namespace

std::shared_ptr<Workbook> open_xls(Input& input) {
  const auto file = input.random_access();
  const auto buffer = check(file->ReadAt(0, check(file->GetSize())));
  const std::string_view bytes(*buffer);
  if (!bytes.starts_with('\xd0')) return std::make_shared<XlsWorkbook>(bytes, input.name());
  for (const char* name : {"Workbook", "Book"}) {
    if (const auto stream = read_compound_stream(bytes, name, input.name()))
      return std::make_shared<XlsWorkbook>(*stream, input.name());
  }
  if (read_compound_stream(bytes, "EncryptedPackage", input.name()))
    fail("{} is protected by a password; save it without one", input.name());
  fail("{} is an Office file, but no Excel workbook", input.name());
}

}  // namespace wherry::excel
