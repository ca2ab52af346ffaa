#include "connectors/files/file_sink.h"

#include <algorithm>

#include <arrow/array/util.h>

#include "core/demands.h"
#include "core/text.h"
#include "values/type_names.h"

namespace wherry::files {
namespace {

/// Reads all of a source on this thread, until `take` returns false. With one reader no split has
/// to guess where it starts.
template <class Take>
void read_serially(Source& source, std::int64_t split_bytes, bool as_text, Take take) {
  ReadPlan plan{.split_bytes = split_bytes, .may_repeat = true};
  for (const Column& column : source.schema()) {
    ColumnRequest& request = plan.columns.emplace_back(plan.columns.size());
    if (as_text && column.evidence) request.type = {arrow::utf8()};
  }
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

/// Puts the columns where an existing file has them, and compresses what the format makes.
class FileWriter final : public Writer {
 public:
  FileWriter(std::unique_ptr<Writer> inner, const Schema& columns,
             const std::vector<std::size_t>& places, Compression compression)
      : inner_(std::move(inner)), columns_(columns), places_(places), compression_(compression) {}

  void screen(const Batch& batch, Faults& faults) override {
    places_.empty() ? inner_->screen(batch, faults) : inner_->screen(arranged(batch), faults);
  }
  std::unique_ptr<Piece> write(const Batch& batch) override {
    return compressed(places_.empty() ? inner_->write(batch) : inner_->write(arranged(batch)));
  }
  std::unique_ptr<Piece> flush() override { return compressed(inner_->flush()); }

 private:
  [[nodiscard]] Batch arranged(const Batch& batch) const {
    Batch arranged{.rows = batch.rows, .columns = std::vector<Array>(columns_.size())};
    for (std::size_t i = 0; i < places_.size(); ++i)
      arranged.columns[places_[i]] = batch.columns[i];
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (arranged.columns[i]) continue;
      arranged.columns[i] =
          check(arrow::MakeArrayOfNull(columns_[i].type.arrow, batch.rows))->data();
    }
    return arranged;
  }

  [[nodiscard]] std::unique_ptr<Piece> compressed(std::unique_ptr<Piece> piece) const {
    if (piece && compression_ != Compression::none) {
      Bytes& text = static_cast<TextPiece&>(*piece).text;
      text = compress(text.view(), compression_);
      piece->memory_bytes = static_cast<std::int64_t>(text.capacity());
    }
    return piece;
  }

  std::unique_ptr<Writer> inner_;
  const Schema& columns_;
  const std::vector<std::size_t>& places_;
  Compression compression_;
};

/// What a text format's assembler writes to: its own few bytes are compressed here, and the pieces,
/// which the workers have compressed already, pass through.
class CompressingOutput final : public Output {
 public:
  CompressingOutput(std::shared_ptr<Output> out, Compression compression)
      : out_(std::move(out)), compression_(compression) {}

  void pass_through(std::string_view compressed) { ready_ = compressed.data(); }

 private:
  void write(std::string_view bytes) override {
    out_->append(bytes.data() == std::exchange(ready_, "") ? bytes
                                                           : compress(bytes, compression_).view());
  }

  std::shared_ptr<Output> out_;
  Compression compression_;
  const char* ready_ = "";
};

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
    const char* verb = old_ ? "append to" : plan.traits.erases_rows ? "replace" : "write";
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
      old_ = old_kind_.read(old_input_, context_, nullptr, /*sample=*/false);
      if (old_->schema().empty()) old_.reset();
      return true;
    }
    try {
      const auto source = old_kind_.read(old_input_, context_, nullptr, /*sample=*/false);
      // A lone line of text is a header only if it has our names: otherwise it may be data.
      lone_header_ = names_of(source->schema());
      bool any = !source->traits().notes.empty();
      read_serially(*source, kMiB, /*as_text=*/true,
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
      if (!column.evidence) plan.columns.back().type = column.type;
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
    read_serially(*old_, piece_bytes_, /*as_text=*/false, [&](const Batch& batch) {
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
