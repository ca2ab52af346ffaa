#include "formats/excel/source.h"

#include <simdutf.h>

#include "core/text.h"
#include "formats/options.h"

namespace wherry::excel {
namespace {

struct Payload {
  std::shared_ptr<Workbook> workbook;
  Stretch stretch;
};

}  // namespace

std::string continuation_name(const std::string& sheet, int number) {
  constexpr std::size_t kLongestStem = 19;
  constexpr std::size_t kShortenedStem = 14;
  if (sheet.size() <= kLongestStem) return fmt::format("{} (cont. {})", sheet, number);
  // Two long names may start alike.
  Checksum whole;
  whole.add(to_lower(sheet));
  return fmt::format("{}~{:04x} (cont. {})",
                     sheet.substr(0, simdutf::trim_partial_utf8(sheet.data(), kShortenedStem)),
                     whole.crc & 0xffff, number);
}

SheetSource::SheetSource(const FileToRead& file)
    : CellSource(file.input, file.context),
      file_(file.input),
      context_(file.context),
      spelling_(declared_spelling(file.options)) {
  kept_ = workbook();
  choose_sheet(file.part);
  const auto* first = dynamic_cast<const SheetSource*>(file.first);
  rules_ = {.table = find_table(kept_->open(sheet_, /*with_texts=*/true), file.options,
                                first != nullptr ? &first->table() : nullptr, name_),
            .null_texts = file.options.list(kNullTexts)};
  if (file.options.text(kErrors) == "text") rules_.errors = SheetRules::Errors::text;
  if (file.options.text(kErrors) == "reject") rules_.errors = SheetRules::Errors::reject;
  name_columns();
  if (file.sample_types) {
    sample();
    if (widen()) sample();
    rewind();
  }
  if (file.first != nullptr) kept_.reset();
}

std::shared_ptr<Workbook> SheetSource::workbook() {
  if (kept_) return kept_;
  // The sheets of one file share its strings.
  if (file_->identity().empty()) return open_workbook(file_);
  return context_.shared_from<Workbook>("workbook " + file_->identity(),
                                        [&] { return open_workbook(file_); });
}

void SheetSource::choose_sheet(const std::string& part) {
  const auto sheets = kept_->sheets();
  const auto filled = part.empty() ? kept_->filled_sheets() : std::vector{part};
  if (sheets.empty()) fail("{} has no worksheet", file_->name());
  if (filled.size() > 1) {
    refuse("{} has {}; name one after a #, as in '#{}'", file_->name(),
           counted(std::ssize(filled), "sheet"), printable(filled[0]));
  }
  const auto found = filled.empty() ? 0 : find_sheet(sheets, filled[0]);
  if (!found) {
    fail("{} has no sheet {}; it has {}", file_->name(), excerpt(part),
         printable(fmt::to_string(fmt::join(sheets, ", "))));
  }
  sheet_ = *found;
  name_ = file_->name() + '#' + printable(sheets[sheet_]);
  if (const std::string next = continuation_name(sheets[sheet_], 2); find_sheet(sheets, next))
    goes_on_ =
        fmt::format("the rows go on in the sheet {}, which is a table of its own", excerpt(next));
}

void SheetSource::name_columns() {
  notes_ = rules_.table.notes;
  if (!goes_on_.empty()) notes_.push_back(goes_on_);
  rules_.names = rules_.table.names(notes_);
  set_columns(rules_.names, {.declared = {.order = spelling_.order},
                             .empty_is_blank = true,
                             .typed_cells = true,
                             .mark_of_texts = spelling_.mark});
}

bool SheetSource::widen() {
  if (findings_.used.width() == 0) return false;
  rules_.table.data.take_in(findings_.used.left);
  rules_.table.data.take_in(findings_.used.right);
  name_columns();
  return true;
}

SourceTraits SheetSource::traits() const {
  const Table& table = rules_.table;
  SourceTraits traits{
      .named_columns = table.has_header, .columns_guessed = !seen_everything(), .notes = notes_};
  if (table.data.width() > 0) {
    traits.detected.push_back(fmt::format("columns {} to {}, data from row {}, {}",
                                          column_letters(table.data.left),
                                          column_letters(table.data.right), table.data.top,
                                          table.has_header ? "header" : "no header"));
  }
  const auto note = [&](std::int64_t count, std::string_view noun, const std::string& what) {
    if (count > 0) traits.notes.push_back(fmt::format("{} {}", counted(count, noun), what));
  };
  note(std::int64_t{findings_.last_row} + 1 - table.data.top - findings_.rows, "empty row",
       "skipped");
  note(findings_.errors, "error cell",
       fmt::format("read as NULL, from {} on; --in-errors text or reject does otherwise",
                   findings_.first_error));
  note(findings_.formulas, "formula",
       "without a result read as NULL; a spreadsheet works them out when it saves the file");
  return traits;
}

Schema SheetSource::start(const ReadPlan& plan) {
  Schema delivered = CellSource::start(plan);
  for (Column& column : delivered) column.guessed |= plan.wants_late_columns && !seen_everything();
  return delivered;
}

void SheetSource::rewind() {
  stream_ = nullptr;
  open_.reset();
  findings_ = {};
}

std::optional<Split> SheetSource::next_split() {
  if (!stream_) {
    open_ = workbook();
    stream_ = open_->open(sheet_, /*with_texts=*/true);
  }
  auto stretch = stream_();
  if (!stretch) {
    stream_ = nullptr;
    open_.reset();
    return std::nullopt;
  }
  return Split{.name = name_,
               .bytes = stretch->bytes,
               .first_position = 0,
               .payload = std::make_shared<Payload>(open_, *std::move(stretch))};
}

std::unique_ptr<CellReader> SheetSource::open_cells(const Split& split) {
  const auto& payload = *static_cast<const Payload*>(split.payload.get());
  return read_cells(payload.stretch, payload.workbook, rules_, plan(),
                    [this](const Findings& found) { findings_.merge(found); });
}

void SheetSource::finish() {
  CellSource::finish();
  // Nothing is known yet about the types of columns that a survey found.
  if (plan().survey && widen()) sample(/*all_rows=*/true);
}

}  // namespace wherry::excel
