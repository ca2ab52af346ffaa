#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <sqlite3.h>

#include "core/context.h"
#include "sql/session.h"

namespace wherry::sqlite {

struct Finalize {
  void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
};
using Statement = std::unique_ptr<sqlite3_stmt, Finalize>;

/// The one connection that a run has to a database file. With two, a source's read lock and a
/// target's write lock would wait for each other. Threads take turns through `lock`.
class Database final : public sql::Connection {
 public:
  /// Does not create the file: only `begin` does.
  static std::shared_ptr<Database> at(const std::string& path, Context& context);

  Database(std::filesystem::path path, std::string name, const Context& context);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() override;

  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }
  [[nodiscard]] sqlite3* handle() const { return handle_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool exists() const { return handle_ != nullptr; }
  void require_file() const;

  Statement prepare(const std::string& sql);
  /// Whether there is another row.
  bool step(sqlite3_stmt* statement) const;
  void execute(const std::string& sql);
  /// Any number of statements; the result is the last one's.
  sql::Result run(const std::string& statement) override;
  /// All rows as text, with NULL as "". The parameters are bound, not pasted in.
  std::vector<std::vector<std::string>> query(const std::string& sql,
                                              const std::vector<std::string>& parameters = {});
  [[noreturn]] void fail_with_last_error() const;

  std::vector<std::pair<std::string, std::string>> names_and_kinds();
  std::optional<sql::Table> describe(const std::string& table);

  /// Transactions nest, and only the outermost one makes anything durable.
  void begin();
  void commit();
  void rollback() noexcept;

  /// The existing tables, in lower case, that targets of this run will change.
  std::set<std::string> targets;

 private:
  void open(int extra_flags);
  void close();
  static int wait_for_lock(void* self, int attempts);

  std::filesystem::path path_;
  std::string name_;
  const Context& context_;
  std::mutex mutex_;
  sqlite3* handle_ = nullptr;
  int depth_ = 0;
  bool created_ = false;
};

}  // namespace wherry::sqlite
