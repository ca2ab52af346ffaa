#include "formats/csv/source.h"

#include <algorithm>

#include "core/text.h"
#include "formats/csv/block_reader.h"
#include "formats/csv/sniffer.h"
#include "storage/encoding.h"

namespace wherry::csv {
namespace {

/// Calls `visit(begin, end)` for runs of a block's rows that are few enough for their text to stay
/// in the cache while each column in turn is taken from it.
template <class Visit>
void for_each_tile(std::int64_t rows, std::int64_t bytes, Visit visit) {
  constexpr std::int64_t kTileBytes = 32 * kKiB;
  constexpr std::int64_t kFewestRows = 64;
  const std::int64_t step =
      std::max(kFewestRows, rows * kTileBytes / std::max<std::int64_t>(bytes, 1));
  for (std::int64_t row = 0; row < rows; row += step) visit(row, std::min(row + step, rows));
}

void gather_evidence(BlockReader& blocks, std::size_t column, std::int64_t begin, std::int64_t end,
                     Evidence& evidence) {
  if (evidence.surely_text() && !evidence.spelling_in_doubt() && begin > 0) return;
  Faults ignored;  // The pass that copies the rows reports them.
  for (const Cell cell : blocks.cells(column, begin, end, ignored)) {
    if (!is_null(cell)) evidence.add(cell);
  }
}

}  // namespace

class CsvSource::SplitReader final : public Reader {
 public:
  SplitReader(CsvSource& source, const Split& split)
      : source_(source),
        payload_(std::static_pointer_cast<const Bytes>(split.payload)),
        size_(split.end - split.begin),
        blocks_(payload_ ? stream_of(payload_->view()) : source.input_->stream(split.begin),
                source.layout_, source.block_bytes(), size_) {
    if (split.lead) blocks_.skip(*split.lead);
    lead_ = split.lead ? *split.lead : blocks_.skip_to_likely_record();
    if (source.plan_.survey) {
      evidence_.assign(source.plan_.columns.size(), Evidence(source.layout_.hints));
    } else {
      parsers_ = {source.rules_.begin(), source.rules_.end()};
    }
  }

  [[nodiscard]] std::int64_t lead() const override { return lead_; }

  std::optional<Batch> next() override {
    Batch batch;
    const std::int64_t before = blocks_.bytes_passed();
    if (!blocks_.advance(batch.faults)) return std::nullopt;
    batch.rows = blocks_.rows();
    batch.origin = blocks_.origin();
    batch.source_bytes = blocks_.bytes_passed() - before;

    const auto& requests = source_.plan_.columns;
    for (ColumnParser& parser : parsers_) parser.start(batch.rows);
    for_each_tile(batch.rows, batch.source_bytes, [&](std::int64_t begin, std::int64_t end) {
      for (std::size_t i = 0; i < parsers_.size(); ++i) {
        parsers_[i].parse(blocks_.cells(requests[i].column, begin, end, batch.faults),
                          batch.faults);
      }
      for (std::size_t i = 0; i < evidence_.size(); ++i) {
        gather_evidence(blocks_, requests[i].column, begin, end, evidence_[i]);
      }
    });
    for (ColumnParser& parser : parsers_) batch.columns.push_back(parser.finish());
    return batch;
  }

  SplitEnd end() override {
    return {.positions = blocks_.lines_passed(),
            .overrun = blocks_.bytes_passed() - size_,
            .confirm = [&source = source_, found = std::move(evidence_),
                        empty_rows = blocks_.empty_rows_passed()] {
              source.empty_rows_.blank_lines += empty_rows.blank_lines;
              source.empty_rows_.skipped += empty_rows.skipped;
              source.empty_rows_.kept += empty_rows.kept;
              for (std::size_t i = 0; i < found.size(); ++i) {
                source.evidence_[source.plan_.columns[i].column].merge(found[i]);
              }
            }};
  }

 private:
  CsvSource& source_;
  std::shared_ptr<const Bytes> payload_;
  std::int64_t size_;
  BlockReader blocks_;
  std::int64_t lead_ = 0;
  std::vector<ColumnParser> parsers_;
  std::vector<Evidence> evidence_;
};

CsvSource::CsvSource(const FileToRead& file, char implied_delimiter) : context_(file.context) {
  auto [utf8, encoding] = decode(file.input, file.options.text(kEncoding));
  input_ = std::move(utf8);
  encoding_ = std::move(encoding);
  const auto* first = dynamic_cast<const CsvSource*>(file.first);
  layout_ =
      sniff(*input_, file.options, implied_delimiter, first != nullptr ? &first->layout_ : nullptr);
  evidence_.assign(layout_.names.size(), Evidence(layout_.hints));
  if (file.sample_types) sample();
}

std::size_t CsvSource::block_bytes() const {
  // A wide file needs more, or the work for each column of each batch would outweigh its values.
  return std::clamp<std::size_t>(layout_.names.size() * 8 * kKiB, 256 * kKiB, 4 * kMiB);
}

void CsvSource::sample() {
  constexpr std::int64_t kSampleBytes = 512 * kKiB;
  constexpr std::int64_t kSampleRows = 200;
  BlockReader blocks(input_->stream(0), layout_, 128 * kKiB);
  blocks.skip(layout_.data_offset);
  try {
    Faults ignored;
    for (std::int64_t rows = 0; blocks.advance(ignored, /*patient=*/false);) {
      for_each_tile(blocks.rows(), 128 * kKiB, [&](std::int64_t begin, std::int64_t end) {
        for (std::size_t column = 0; column < evidence_.size(); ++column) {
          gather_evidence(blocks, column, begin, end, evidence_[column]);
        }
      });
      rows += blocks.rows();
      if (blocks.bytes_passed() >= (rows < kSampleRows ? 8 : 1) * kSampleBytes) break;
    }
    seen_everything_ = blocks.at_end();
  } catch (const BrokenInput&) {
    seen_everything_ = false;  // The pass that gets there reports it, with its line.
  }
}

bool CsvSource::ends_with_terminator() const {
  const std::string& terminator = layout_.dialect.terminator;
  const auto stream = input_->stream(std::max<std::int64_t>(0, input_->size().value_or(0) - kKiB));
  Bytes tail;
  while (read_into(tail, *stream, kMiB)) tail.drop_front(tail.size() - terminator.size());
  return tail.view().ends_with(terminator);
}

SourceTraits CsvSource::traits() const {
  const Dialect& dialect = layout_.dialect;
  SourceTraits traits{.named_columns = layout_.has_header,
                      .total_bytes = input_->size().value_or(0),
                      .detected = {fmt::format(
                          "delimiter {}{}, terminator {}, encoding {}, {}",
                          punctuation_name(dialect.delimiter), dialect.trim ? " (trimmed)" : "",
                          layout_.crlf ? "crlf" : punctuation_name(dialect.terminator), encoding_,
                          layout_.has_header ? "header" : "no header")},
                      .notes = layout_.notes};
  for (const ParseRule& rule : rules_) {
    // Between commas, "10,20" could also be a list.
    if (dialect.delimiter == "," && rule.inferred_from &&
        rule.inferred_from->has_decimal_commas() &&
        layout_.hints.declared.mark == DecimalMark::unknown) {
      traits.notes.push_back(
          fmt::format("column {} is read with decimal commas", excerpt(rule.column)));
    }
  }
  const auto note = [&](std::int64_t count, std::string_view noun, std::string_view what) {
    if (count > 0) traits.notes.push_back(fmt::format("{} {}", counted(count, noun), what));
  };
  note(empty_rows_.blank_lines, "blank line", "skipped");
  note(empty_rows_.skipped, "empty row", "skipped; --in-empty-rows keep reads such rows as NULLs");
  note(empty_rows_.kept, "empty row", "read as NULLs; --in-empty-rows skip leaves such rows out");
  return traits;
}

Schema CsvSource::schema() const {
  std::vector<Evidence> evidence = evidence_;
  Evidence::share_hints(evidence, layout_.dialect.delimiter == ";");
  Schema columns;
  for (std::size_t i = 0; i < evidence.size(); ++i) {
    apply_evidence(columns.emplace_back(layout_.names[i]), evidence[i], seen_everything_);
  }
  return columns;
}

Schema CsvSource::start(const ReadPlan& plan) {
  plan_ = plan;
  splits_made_ = 0;
  empty_rows_ = {};
  cutter_.reset();
  rules_.clear();
  const Schema all = schema();
  Schema delivered;
  for (const ColumnRequest& request : plan.columns) {
    Column& column = delivered.emplace_back(all[request.column]);
    rules_.push_back(bind_text_column(column, request, seen_everything_, context_.zone()));
  }
  if (!plan.survey && !plan.may_repeat && std::ranges::none_of(delivered, &Column::guessed)) {
    input_->expect_last_pass();
  }
  return delivered;
}

std::optional<Split> CsvSource::next_split() {
  Split split{.name = input_->name(), .unit = "line"};
  if (splits_made_ == 0) split.first_position = layout_.data_line;
  if (const auto size = input_->size()) {
    // Equal parts, so that no small one is left for the end.
    const std::int64_t data = *size - layout_.data_offset;
    const std::int64_t count = (data + plan_.split_bytes - 1) / plan_.split_bytes;
    if (splits_made_ >= count) return std::nullopt;
    const std::int64_t part = (data + count - 1) / count;
    split.begin = std::min(*size, layout_.data_offset + (splits_made_ * part));
    split.end = std::min(*size, split.begin + part);
    if (splits_made_ > 0) split.lead.reset();
    split.bytes = count > 1 ? plan_.split_bytes : data;
  } else {
    if (!cutter_) cutter_.emplace(input_->stream(0), layout_);
    const auto text = cutter_->next(plan_.split_bytes);
    if (!text) {
      cutter_.reset();
      return std::nullopt;
    }
    split.end = std::ssize(*text);
    // What a pipe has delivered is not kept waiting for more.
    split.bytes = input_->stored_size() ? split.end : plan_.split_bytes;
    split.payload = text;
  }
  ++splits_made_;
  return split;
}

std::unique_ptr<Reader> CsvSource::open(const Split& split) {
  return std::make_unique<SplitReader>(*this, split);
}

void CsvSource::finish() {
  input_->check_unchanged();
  seen_everything_ |= plan_.survey;
}

}  // namespace wherry::csv
