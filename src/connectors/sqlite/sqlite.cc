#include "connectors/sqlite/sqlite.h"

#include <algorithm>

#include <arrow/type_traits.h>

#include "connectors/sqlite/loader.h"
#include "connectors/sqlite/source.h"
#include "core/text.h"
#include "sql/table_sink.h"
#include "values/evidence.h"
#include "values/json_shape.h"
#include "values/type_names.h"

namespace wherry::sqlite {
namespace {

class Session final : public sql::Session {
 public:
  Session(std::shared_ptr<Database> database, const Zone& zone)
      : database_(std::move(database)), zone_(zone) {}

  [[nodiscard]] const sql::Dialect& dialect() const override { return dialect_; }

  [[nodiscard]] SinkTraits traits(const Schema& new_columns) const override {
    return {.holds_mixed = true,
            .guesses = std::ranges::any_of(new_columns,
                                           [](const Column& column) {
                                             return !column.loosely_typed &&
                                                    may_need_text(*plain_type(column.type.arrow));
                                           }),
            .traces_rows = true,
            .transaction = database_->path()};
  }

  void check_new_table(const Schema& columns) const override {
    constexpr std::size_t kMostColumns = 2000;
    if (columns.size() > kMostColumns) {
      fail("a SQLite table holds at most {} columns, and these are {}; use --select or --drop",
           kMostColumns, columns.size());
    }
    std::set<std::string> names;
    for (const Column& column : columns) {
      if (names.insert(to_lower(column.name)).second) continue;
      fail("SQLite ignores case in names, and {} would be there twice; use --rename",
           excerpt(column.name));
    }
  }

  [[nodiscard]] std::optional<ValueType> demand(const Column& offered,
                                                const sql::TableColumn& existing) const override {
    auto declared = type_declared_as(existing.declared_type);
    const arrow::Type::type id = plain_type(offered.type.arrow)->id();
    if (!declared ||
        (offered.loosely_typed && equal_ignoring_case(offered.source_type, existing.declared_type)))
      return std::nullopt;
    if (is_flexible(existing.declared_type)) {
      return arrow::is_decimal(id) || arrow::is_integer(id)
                 ? std::nullopt
                 : std::optional(ValueType{arrow::decimal128(38, 18)});
    }
    // Times are stored as text, which has room for any fraction and for a zone.
    const bool same_kind = declared->id() == arrow::Type::TIMESTAMP
                               ? offered.type.id() == arrow::Type::TIMESTAMP &&
                                     is_zoned(offered.type) >= is_zoned(*declared)
                               : arrow::is_time(id) && arrow::is_time(declared->id());
    return same_kind ? std::nullopt : declared;
  }

  std::optional<sql::Table> describe(const std::string& table) override {
    auto described = database_->describe(table);
    if (described && !in_transaction_) database_->targets.insert(to_lower(table));
    return described;
  }

  std::vector<std::string> cascades_to(const std::string& table) override {
    std::vector<std::string> children;
    for (const auto& row : database_->query(R"(SELECT child.name
        FROM sqlite_schema AS child, pragma_foreign_key_list(child.name) AS link
        WHERE child.type = 'table' AND link."table" = ?1 COLLATE NOCASE
          AND child.name <> ?1 COLLATE NOCASE AND link.on_delete NOT IN ('NO ACTION', 'RESTRICT'))",
                                            {table})) {
      children.push_back(row[0]);
    }
    return children;
  }

  bool has_rows(const std::string& table) override {
    return !database_->query(dialect_.select(table, {}) + " LIMIT 1").empty();
  }

  void begin() override {
    database_->begin();
    in_transaction_ = true;
    size_before_ = size();
  }

  void execute(const std::string& statement) override { database_->execute(statement); }

  std::unique_ptr<sql::Loader> loader(const sql::Table& table, const Schema& columns,
                                      bool created) override {
    return make_loader(*database_, table, columns, created ? &dialect_ : nullptr, zone_);
  }

  std::int64_t commit() override {
    const std::int64_t growth = size() - size_before_;
    database_->commit();
    in_transaction_ = false;
    return std::max<std::int64_t>(0, growth);
  }

  void rollback() noexcept override {
    if (std::exchange(in_transaction_, false)) database_->rollback();
  }

 private:
  static bool is_zoned(const ValueType& timestamp) {
    return !static_cast<const arrow::TimestampType&>(*timestamp.arrow).timezone().empty();
  }

  std::int64_t size() {
    return to_integer(
               database_->query(
                   "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0])
        .value_or(0);
  }

  std::shared_ptr<Database> database_;
  const Zone& zone_;
  Dialect dialect_;
  bool in_transaction_ = false;
  std::int64_t size_before_ = 0;
};

class SqliteConnector final : public Connector {
 public:
  [[nodiscard]] bool handles(const Place& place) const override {
    if (const auto format = place.settings.find("format"); format != place.settings.end())
      return format->second == "sqlite";
    const std::string extension = extension_of(place.address.location);
    return place.address.scheme().empty() &&
           (extension == ".db" || extension == ".sqlite" || extension == ".sqlite3");
  }

  [[nodiscard]] Naming naming(const Place& /*place*/) const override { return Naming::required; }
  [[nodiscard]] std::vector<OptionGroup> options() const override { return {}; }

  std::optional<std::vector<std::string>> tables(const Place& place,
                                                 Context& context) const override {
    std::vector<std::string> names;
    for (const Entry& entry : list(place, context)) {
      if (entry.kind != "view" || entry.name == place.address.part) names.push_back(entry.name);
    }
    return names;
  }

  std::vector<Entry> list(const Place& place, Context& context) const override {
    std::vector<Entry> entries;
    for (auto& [name, kind] : open(place, Side::in, context)->names_and_kinds())
      entries.push_back({std::move(name), std::move(kind)});
    return entries;
  }

  void add_sources(const Place& place, Context& context,
                   std::vector<NamedSource>& sources) const override {
    sources.push_back({place.address.shown(),
                       make_source(open(place, Side::in, context), place.address, context.zone())});
  }

  std::unique_ptr<Sink> sink(const Place& place, Mode mode, Context& context) const override {
    return sql::make_table_sink(
        std::make_unique<Session>(open(place, Side::out, context), context.zone()), place.address,
        mode);
  }

  [[nodiscard]] std::optional<std::string> define(std::string_view dialect,
                                                  const std::string& table,
                                                  const Schema& columns) const override {
    if (dialect != "sqlite") return std::nullopt;
    // With no values to go by, a decimal that could be too long is text.
    Dialect cautious;
    for (const Column& column : columns) {
      const Evidence* numbers = column.shape ? &column.shape->numbers() : column.evidence.get();
      if (may_need_text(*column.type.arrow) && (numbers == nullptr || !numbers->fits_double()))
        cautious.store_as_text(column.name);
    }
    Schema stored = columns;
    for (Column& column : stored) {
      if (column.loosely_typed) column.type = stored_values();
    }
    return cautious.create_table(table, stored) + ';';
  }

 private:
  static std::shared_ptr<Database> open(const Place& place, Side side, Context& context) {
    Settings settings = place.settings;
    settings.erase("format");
    std::ignore = Options(settings, {}, flag_prefix(side), "SQLite");
    return Database::at(place.address.location, context);
  }
};

}  // namespace

std::shared_ptr<const Connector> connector() { return std::make_shared<SqliteConnector>(); }

}  // namespace wherry::sqlite
