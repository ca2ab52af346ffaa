#include "sql/table_sink.h"

#include <algorithm>

#include "core/demands.h"
#include "core/text.h"

namespace wherry::sql {
namespace {

class TableSink final : public Sink {
 public:
  TableSink(std::unique_ptr<Session> session, const Address& address, Mode mode)
      : session_(std::move(session)), table_(address.part), name_(address.shown()), mode_(mode) {}

  ~TableSink() override { TableSink::abort(); }

  SinkPlan plan(const Offer& offer) override {
    const Dialect& dialect = session_->dialect();
    existing_ = session_->describe(table_);
    SinkPlan plan{.traits = session_->traits(existing_ ? Schema() : offer.columns)};
    plan.columns = existing_ ? match(offer, *existing_) : accept_all(offer);
    columns_.clear();
    for (std::size_t i = 0; i < offer.columns.size(); ++i) {
      columns_.push_back(as_demanded(offer.columns[i], plan.columns[i], plan.traits));
      if (!existing_) plan.columns[i].target_type = dialect.column_type(columns_.back());
    }

    statements_.clear();
    if (!existing_) {
      session_->check_new_table(columns_);
      statements_.push_back(dialect.create_table(table_, columns_));
    } else if (mode_ == Mode::replace) {
      if (const auto children = session_->cascades_to(table_); !children.empty()) {
        fail("deletes cascade from {} to {}, so its rows cannot be replaced", name_,
             excerpt(children[0]));
      }
      // Deleting, not dropping, keeps the table's indexes, constraints, triggers and views.
      plan.traits.erases_rows = session_->has_rows(table_);
      statements_.push_back(dialect.delete_all(table_));
    }
    check_create_mode();
    plan.actions = statements_;
    plan.actions.push_back(fmt::format("INSERT INTO {} ({}) VALUES ...", dialect.quote(table_),
                                       dialect.column_list(columns_)));
    return plan;
  }

  void begin() override {
    session_->begin();
    if (session_->describe(table_) != existing_)
      fail("{} was changed by something else during this run", name_);
    check_create_mode();
    for (const std::string& statement : statements_) session_->execute(statement);
    loader_ = session_->loader(session_->describe(table_).value_or(Table()), columns_, !existing_);
  }

  std::unique_ptr<Writer> writer() override { return loader_->writer(); }
  Receipt stage(Piece& piece, std::vector<BadRow>& refused) override {
    return loader_->load(piece, refused);
  }

  std::int64_t commit(std::span<const Receipt> /*receipts*/) override {
    loader_.reset();
    return session_->commit();
  }

  void abort() noexcept override {
    loader_.reset();
    session_->rollback();
  }

 private:
  void check_create_mode() {
    if (mode_ == Mode::create && existing_ && session_->has_rows(table_)) fail_not_empty(name_);
  }

  [[nodiscard]] std::vector<Demand> match(const Offer& offer, const Table& table) const {
    if (table.is_view) fail("{} is a view; load the table behind it", name_);
    std::vector<TableColumn> targets = table.columns;
    if (offer.by_position)
      std::erase_if(targets, [](const TableColumn& column) { return column.generated; });
    Schema names;
    for (const TableColumn& column : targets) names.emplace_back(column.name);
    const auto places = match_existing(offer, names, name_);

    std::vector<Demand> demands;
    for (const std::size_t place : places) {
      const Column& offered = offer.columns[demands.size()];
      const TableColumn& column = targets[place];
      if (column.generated) {
        fail("{} computes column {} itself; leave it out with --drop", name_, excerpt(column.name));
      }
      demands.push_back({.name = column.name,
                         .type = session_->demand(offered, column),
                         .nullable = !column.not_null && column.key == 0,
                         .key = column.key > 0,
                         .target_type = column.declared_type});
    }
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const TableColumn& column = targets[i];
      const bool needed =
          (column.not_null || column.key > 0) && !column.has_default && !column.generated;
      if (needed && std::ranges::count(places, i) == 0) {
        fail("{} needs a value in column {}, which the source lacks; --rename can supply it", name_,
             excerpt(column.name));
      }
    }
    return demands;
  }

  std::unique_ptr<Session> session_;
  std::string table_;
  std::string name_;
  Mode mode_;

  std::optional<Table> existing_;
  Schema columns_;
  std::vector<std::string> statements_;
  std::unique_ptr<Loader> loader_;
};

}  // namespace

std::unique_ptr<Sink> make_table_sink(std::unique_ptr<Session> session, const Address& table,
                                      Mode mode) {
  return std::make_unique<TableSink>(std::move(session), table, mode);
}

}  // namespace wherry::sql
