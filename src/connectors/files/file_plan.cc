#include "connectors/files/file_plan.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/type_traits.h>

#include "core/demands.h"
#include "core/text.h"
#include "formats/options.h"
#include "values/evidence.h"
#include "values/type_names.h"

namespace wherry::files {
namespace {

class ArrangingWriter final : public Writer {
 public:
  ArrangingWriter(std::unique_ptr<Writer> inner, const Schema& columns,
                  const std::vector<std::size_t>& places)
      : inner_(std::move(inner)), columns_(columns), places_(places) {}

  void screen(const Batch& batch, Faults& faults) override {
    inner_->screen(arranged(batch), faults);
  }
  std::unique_ptr<Piece> write(const Batch& batch) override {
    return inner_->write(arranged(batch));
  }
  std::unique_ptr<Piece> flush() override { return inner_->flush(); }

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

  std::unique_ptr<Writer> inner_;
  const Schema& columns_;
  const std::vector<std::size_t>& places_;
};

void use_given_header(Schema& columns, const Options& options) {
  const std::string given = options.text(kHeaderOut);
  if (given == "true" || given == "false") return;
  const auto names = split_list(escape_invalid_utf8(given));
  if (names.size() != columns.size()) {
    refuse("{} gives {}, but there are {}", options.spelling(kHeaderOut),
           counted(std::ssize(names), "name"), counted(std::ssize(columns), "column"));
  }
  for (std::size_t i = 0; i < names.size(); ++i) columns[i].name = names[i];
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

}  // namespace

FilePlan::FilePlan(const FileKind& kind, Offer offer, const Source* like, const std::string& name) {
  const Format& format = *kind.format;
  use_given_header(offer.columns, kind.options);
  if (like != nullptr && (!format.rows_name_columns || offer.by_position)) {
    follow(*like, offer, format, name);
  } else {
    columns_ = offer.columns;
    demands_ = accept_all(offer);
  }
  for (std::size_t i = 0; i < offer.columns.size(); ++i) {
    Demand& demand = demands_[i];
    if (!demand.type && format.substitute != nullptr)
      demand.type = format.substitute(offer.columns[i].type);
    Column& column = columns_[places_.empty() ? i : places_[i]];
    const bool nullable = column.nullable;
    column = as_demanded(offer.columns[i], demand, format.traits);
    column.nullable = nullable;
  }
}

void FilePlan::follow(const Source& like, Offer offer, const Format& format,
                      const std::string& name) {
  columns_ = like.schema();
  offer.by_position |= !like.traits().named_columns;
  places_ = match_existing(offer, columns_, name);
  for (const std::size_t place : places_) {
    const Column& column = columns_[place];
    Demand& demand =
        demands_.emplace_back(Demand{.name = column.name, .nullable = column.nullable});
    if (!column.evidence) {
      const bool encoded = column.type.id() == arrow::Type::DICTIONARY ||
                           column.type.id() == arrow::Type::RUN_END_ENCODED;
      demand.type = encoded ? ValueType{plain_type(column.type.arrow)} : column.type;
    } else if (format.traits.keeps_text) {
      refuse_other_spelling(offer.columns[demands_.size() - 1], *column.evidence, name);
    } else if (column.type.id() == arrow::Type::STRING && !column.evidence->only_nulls() &&
               offer.columns[demands_.size() - 1].evidence) {
      demand.type = column.type;
    }
  }
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (!columns_[i].nullable && std::ranges::count(places_, i) == 0)
      fail("{} needs a value in column {}, which the source lacks", name,
           excerpt(columns_[i].name));
  }
}

std::unique_ptr<Writer> FilePlan::arranging(std::unique_ptr<Writer> writer) const {
  if (places_.empty()) return writer;
  return std::make_unique<ArrangingWriter>(std::move(writer), columns_, places_);
}

}  // namespace wherry::files
