#include "connectors/files/file_sink.h"

#include <algorithm>

#include <arrow/type_traits.h>

#include "connectors/files/file_writer.h"
#include "core/demands.h"
#include "core/text.h"
#include "values/evidence.h"
#include "values/type_names.h"

namespace wherry::files {
namespace {

enum class Wanted : std::uint8_t { nothing, all_columns };

/// Reads all of a source on this thread, until `take` returns false. With one reader no split has
/// to guess where it starts.
template <class Take>
void read_serially(Source& source, std::int64_t split_bytes, Wanted wanted, Take take) {
  ReadPlan plan{.split_bytes = split_bytes, .may_repeat = true};
  const std::size_t columns = wanted == Wanted::all_columns ? source.schema().size() : 0;
  for (std::size_t column = 0; column < columns; ++column) plan.columns.push_back({column});
  source.start(plan);
  std::int64_t overrun = 0;
  while (auto split = source.next_split()) {
    split->lead = split->lead.value_or(overrun);
    const auto reader = source.open(*split);
    while (const auto batch = reader->next()) {
      if (!take(*batch)) return;
    }
    overrun = reader->end().overrun;
  }
}

/// Text is appended as it was written, and in a file of other conventions it would mean otherwise.
void refuse_other_spelling(const Column& offered, const Evidence& old, std::string_view file) {
  const bool has_point =
      arrow::is_floating(offered.type.id()) || arrow::is_decimal(offered.type.id());
  const Spelling ours =
      offered.evidence ? offered.evidence->spelling()
                       : Spelling{.mark = has_point ? DecimalMark::point : DecimalMark::unknown};
  const Spelling theirs = old.spelling();
  const auto differ = []<class Choice>(Choice a, Choice b) {
    return a != b && a != Choice::unknown && b != Choice::unknown;
  };
  if (old.surely_text() || (!differ(ours.mark, theirs.mark) && !differ(ours.order, theirs.order)))
    return;
  fail("column {} has another decimal mark or date order than in {}; --type can convert it",
       excerpt(offered.name), file);
}

class FileSink final : public Sink {
 public:
  FileSink(std::unique_ptr<Store> store, std::string path, FileKind kind, const Settings& settings,
           Mode mode, Context& context)
      : store_(std::move(store)),
        path_(std::move(path)),
        name_(printable(path_)),
        kind_(std::move(kind)),
        old_kind_(kind_),
        mode_(mode),
        context_(context) {
    // The old file is read with those of the options that reading has too.
    const OptionList known = options_of(*kind_.format, Side::in);
    Settings shared = settings;
    std::erase_if(shared, [&](const auto& entry) {
      return std::ranges::count(known, entry.first, &Option::name) == 0;
    });
    old_kind_.options = Options(shared, known, flag_prefix(Side::out), kind_.format->name);
  }

  SinkPlan plan(const Offer& offer) override {
    const bool had_rows = look_at_old_file();
    if (mode_ == Mode::create && had_rows) fail_not_empty(name_);
    SinkPlan plan{.traits = kind_.format->traits};
    plan.traits.undoable = store_->stages(path_);
    plan.traits.erases_rows = mode_ == Mode::replace && had_rows;
    piece_bytes_ = offer.piece_bytes;
    places_.clear();
    old_ ? plan_addition(offer, plan) : plan_new_file(offer, plan);
    for (std::size_t i = 0; i < offer.columns.size(); ++i) {
      Column& column = columns_[old_ ? places_[i] : i];
      const bool nullable = column.nullable;
      column = as_demanded(offer.columns[i], plan.columns[i], plan.traits);
      column.nullable = nullable;
    }
    const bool continued = old_ && kind_.format->continues_files;
    encoder_ = kind_.format->write(
        {columns_, kind_.options, context_, piece_bytes_, continued ? old_.get() : nullptr});
    const char* verb = plan.traits.erases_rows ? "replace" : "write";
    if (old_) verb = "append to";
    plan.actions.push_back(fmt::format(
        "{} {} as {}", verb, path_ == "-" ? "standard output" : name_, kind_.format->name));
    return plan;
  }

  void begin() override {
    out_ = store_->create(path_);
    check_undisturbed();
    if (old_ && kind_.format->continues_files) copy_old_bytes();
    if (kind_.compression != Compression::none)
      compressing_ = std::make_shared<CompressingOutput>(out_, kind_.compression);
    assembler_ = encoder_->assemble(compressing_ ? compressing_ : out_);
    if (old_ && !kind_.format->continues_files) rewrite_old_rows();
  }

  std::unique_ptr<Writer> writer() override {
    return std::make_unique<FileWriter>(encoder_->writer(), columns_, places_, kind_.compression);
  }

  Receipt stage(Piece& piece, std::vector<BadRow>& /*refused*/) override {
    if (compressing_) compressing_->pass_through(static_cast<TextPiece&>(piece).text.view());
    assembler_->append(piece);
    return {.rows = piece.rows};
  }

  void prepare() override {
    assembler_->finish();
    out_->prepare();
    check_undisturbed();
  }

  std::int64_t commit(std::span<const Receipt> /*receipts*/) override {
    out_->commit();
    return out_->size();
  }

  void abort() noexcept override {
    assembler_.reset();
    compressing_.reset();
    out_.reset();
  }

 private:
  /// Returns whether the file holds rows. What cannot be read is taken to hold some.
  bool look_at_old_file() {
    old_.reset();
    old_input_ = store_->existing(path_);
    if (!old_input_ || old_input_->size() == 0) return false;
    if (mode_ == Mode::append) {
      old_ = old_kind_.read(old_input_, context_);
      if (old_->schema().empty()) old_.reset();
      return true;
    }
    try {
      const auto source = old_kind_.read(old_input_, context_, nullptr, /*sample=*/false);
      // A lone line of text is a header only if it has our names: otherwise it may be data.
      lone_header_ = names_of(source->schema());
      bool any = !source->traits().notes.empty();
      read_serially(*source, kMiB, Wanted::nothing,
                    [&](const Batch& batch) { return !(any |= batch.rows > 0); });
      return any;
    } catch (const std::runtime_error&) {
      context_.stop_if_cancelled();
      return true;
    }
  }

  void plan_new_file(const Offer& offer, SinkPlan& plan) {
    const bool other_line = old_input_ && kind_.format->is_text && !lone_header_.empty() &&
                            lone_header_ != names_of(offer.columns);
    if (mode_ == Mode::create && other_line) {
      fail("{} already holds a line that is not this table's header; use --mode replace", name_);
    }
    columns_ = offer.columns;
    plan.columns = accept_all(offer);
    if (kind_.format->substitute == nullptr) return;
    for (std::size_t i = 0; i < columns_.size(); ++i)
      plan.columns[i].type = kind_.format->substitute(columns_[i].type);
  }

  void plan_addition(Offer offer, SinkPlan& plan) {
    columns_ = old_->schema();
    offer.by_position |= !old_->traits().named_columns;
    places_ = match_existing(offer, columns_, name_);
    for (const std::size_t place : places_) {
      const Column& column = columns_[place];
      plan.columns.push_back({.name = column.name, .nullable = column.nullable});
      if (column.evidence) {
        refuse_other_spelling(offer.columns[plan.columns.size() - 1], *column.evidence, name_);
      } else {
        const bool encoded = column.type.id() == arrow::Type::DICTIONARY ||
                             column.type.id() == arrow::Type::RUN_END_ENCODED;
        plan.columns.back().type = encoded ? ValueType{plain_type(column.type.arrow)} : column.type;
      }
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!columns_[i].nullable && std::ranges::count(places_, i) == 0) {
        fail("{} needs a value in column {}, which the source lacks", name_,
             excerpt(columns_[i].name));
      }
    }
  }

  /// What `plan` found must hold under the lock, and still when the file is replaced.
  void check_undisturbed() const {
    if (mode_ == Mode::replace) return;
    if (old_input_) old_input_->check_unchanged();
    if (!old_input_ && store_->existing(path_))
      fail("{} was created by something else during this run", name_);
  }

  void copy_old_bytes() {
    try {
      read_serially(*old_, 4 * kMiB, Wanted::nothing, [](const Batch& /*batch*/) { return true; });
    } catch (const BrokenInput& broken) {
      fail("cannot add rows to {}: {}", name_, broken.what());
    }
    const auto stream = old_input_->stream(0);
    Bytes block;
    for (bool more = true; more; block.clear()) {
      context_.stop_if_cancelled();
      more = read_into(block, *stream, kMiB);
      out_->append(block.view());
    }
  }

  void rewrite_old_rows() {
    const auto writer = encoder_->writer();
    read_serially(*old_, piece_bytes_, Wanted::all_columns, [&](const Batch& batch) {
      context_.stop_if_cancelled();
      if (const auto piece = writer->write(batch)) assembler_->append(*piece);
      return true;
    });
    if (const auto piece = writer->flush()) assembler_->append(*piece);
  }

  std::unique_ptr<Store> store_;
  std::string path_;
  std::string name_;
  FileKind kind_;
  FileKind old_kind_;
  Mode mode_;
  Context& context_;

  std::shared_ptr<Input> old_input_;
  std::unique_ptr<Source> old_;  // Set if rows are added to it.
  std::vector<std::string> lone_header_;
  Schema columns_;
  std::vector<std::size_t> places_;
  std::int64_t piece_bytes_ = 0;
  std::unique_ptr<Encoder> encoder_;

  std::shared_ptr<Output> out_;
  std::shared_ptr<CompressingOutput> compressing_;
  std::unique_ptr<Assembler> assembler_;
};

}  // namespace

std::unique_ptr<Sink> make_file_sink(std::unique_ptr<Store> store, std::string path, FileKind kind,
                                     const Settings& settings, Mode mode, Context& context) {
  return std::make_unique<FileSink>(std::move(store), std::move(path), std::move(kind), settings,
                                    mode, context);
}

}  // namespace wherry::files
