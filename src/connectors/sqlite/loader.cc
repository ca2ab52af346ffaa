#include "connectors/sqlite/loader.h"

#include <algorithm>

#include "connectors/sqlite/row_writer.h"
#include "core/text.h"

namespace wherry::sqlite {
namespace {

int bind(sqlite3_stmt* statement, int place, const Value& value) {
  const auto size = static_cast<int>(value.size);
  switch (value.kind) {
    case Value::Kind::integer: return sqlite3_bind_int64(statement, place, value.integer);
    case Value::Kind::real: return sqlite3_bind_double(statement, place, value.real);
    case Value::Kind::text:
      return sqlite3_bind_text(statement, place, value.bytes, size, SQLITE_STATIC);
    case Value::Kind::blob:
      return sqlite3_bind_blob(statement, place, value.bytes, size, SQLITE_STATIC);
    case Value::Kind::null: break;
  }
  return sqlite3_bind_null(statement, place);
}

bool has_on_conflict(std::string_view definition) {
  std::string squeezed = to_lower(definition);
  std::erase_if(squeezed, [](char c) { return c <= ' '; });
  return std::ranges::any_of(
      std::array{"onconflictignore", "onconflictreplace", "onconflictfail"},
      [&](const char* rule) { return squeezed.find(rule) != std::string::npos; });
}

/// Inserts many rows with each statement. If SQLite refuses one, it undoes that statement, and the
/// rows go in one by one to find the culprit.
class InsertLoader final : public sql::Loader {
 public:
  InsertLoader(Database& database, const sql::Table& table, const Schema& columns,
               Dialect* guessing, const Zone& zone)
      : database_(database), guessing_(guessing), zone_(zone) {
    for (const Column& column : columns) {
      const auto declared = std::ranges::find(table.columns, column.name, &sql::TableColumn::name);
      columns_.push_back({column, affinity_of(declared->declared_type)});
    }

    bool has_conflict_rule = false;
    for (const auto& row :
         database.query("SELECT type, sql FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE",
                        {table.name})) {
      has_triggers_ |= row[0] == "trigger";
      has_conflict_rule |= row[0] == "table" && has_on_conflict(row[1]);
    }
    // A table's own ON CONFLICT could drop or overwrite rows without a word.
    const Dialect dialect;
    const std::string head =
        fmt::format("INSERT {}INTO {} ({}) VALUES ", has_conflict_rule ? "OR ABORT " : "",
                    dialect.quote(table.name), dialect.column_list(names_of(columns)));
    const std::string row = fmt::format("({})", fmt::join(std::vector(columns.size(), '?'), ","));
    constexpr std::int64_t kValuesAtOnce = 512;
    rows_at_once_ =
        has_triggers_ ? 1 : std::max<std::int64_t>(1, kValuesAtOnce / std::ssize(columns));
    one_row_ = database.prepare(head + row);
    many_rows_ = database.prepare(
        fmt::format("{}{}", head, fmt::join(std::vector(rows_at_once_, row), ",")));
  }

  std::unique_ptr<Writer> writer() override { return make_row_writer(columns_, guessing_, zone_); }

  Receipt load(Piece& piece, const Refuse& refuse) override {
    auto& rows = static_cast<Rows&>(piece);
    Faults& faults = rows.batch.faults;
    std::ranges::stable_sort(faults, {}, &Fault::row);
    const auto lock = database_.lock();
    Receipt receipt;
    auto fault = faults.begin();
    for (std::int64_t row = 0; row < rows.rows;) {
      const std::int64_t end = std::min(row + rows_at_once_, rows.rows);
      const bool clean = end - row == rows_at_once_ && rows_at_once_ > 1 &&
                         (fault == faults.end() || fault->row >= end);
      if (clean && !insert(many_rows_.get(), rows, row, end, receipt)) row = end;
      for (; row < end; ++row) {
        if (fault != faults.end() && fault->row == row) {
          if (!refuse(rows.batch, *fault)) return receipt;
          while (fault != faults.end() && fault->row == row) ++fault;
        } else if (const auto reason = insert_one(rows, row, receipt)) {
          if (!refuse(rows.batch, {row, "", *reason})) return receipt;
        }
      }
    }
    return receipt;
  }

 private:
  /// A trigger's RAISE(FAIL) refuses a row and yet keeps what the statement has done.
  std::optional<std::string> insert_one(const Rows& rows, std::int64_t row, Receipt& receipt) {
    if (has_triggers_) database_.execute("SAVEPOINT one_row");
    auto reason = insert(one_row_.get(), rows, row, row + 1, receipt);
    if (has_triggers_ && reason) database_.execute("ROLLBACK TO one_row");
    if (has_triggers_) database_.execute("RELEASE one_row");
    return reason;
  }

  /// Returns SQLite's reason if it refuses a row.
  std::optional<std::string> insert(sqlite3_stmt* statement, const Rows& rows, std::int64_t begin,
                                    std::int64_t end, Receipt& receipt) {
    int code = SQLITE_OK;
    int place = 0;
    for (const Value& value :
         std::span(rows.values).subspan(begin * columns_.size(), (end - begin) * columns_.size())) {
      code = bind(statement, ++place, value);
      if (code != SQLITE_OK) break;
    }
    if (code == SQLITE_OK) code = sqlite3_step(statement);
    sqlite3_reset(statement);
    if (code == SQLITE_DONE) {
      const std::int64_t inserted = sqlite3_changes64(database_.handle());
      receipt.rows += inserted;
      receipt.skipped += end - begin - inserted;
      return std::nullopt;
    }
    const bool about_the_row =
        code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG;
    const bool rolled_back = sqlite3_get_autocommit(database_.handle()) != 0;
    if (!about_the_row || rolled_back) database_.fail_with_last_error();
    return printable(sqlite3_errmsg(database_.handle()));
  }

  Database& database_;
  Dialect* guessing_;
  const Zone& zone_;
  std::vector<TargetColumn> columns_;
  bool has_triggers_ = false;
  std::int64_t rows_at_once_;
  Statement one_row_;
  Statement many_rows_;
};

}  // namespace

std::unique_ptr<sql::Loader> make_loader(Database& database, const sql::Table& table,
                                         const Schema& columns, Dialect* guessing,
                                         const Zone& zone) {
  return std::make_unique<InsertLoader>(database, table, columns, guessing, zone);
}

}  // namespace wherry::sqlite
