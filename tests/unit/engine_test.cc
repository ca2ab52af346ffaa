#include <atomic>
#include <numeric>
#include <thread>

#include <gtest/gtest.h>

#include "core/batch_writer.h"
#include "core/demands.h"
#include "core/job_options.h"
#include "engine/transfer.h"
#include "values/json_printer.h"

// The parts of the contract that no built-in connector reaches, through connectors made for it.
namespace wherry {
namespace {

constexpr std::int64_t kRows = 20'000;
constexpr std::int64_t kKeys = 13;
constexpr std::int64_t kRowsPerSplit = 100;

Array array_of(const std::vector<std::int64_t>& values) {
  return arrow::ArrayData::Make(arrow::int64(), std::ssize(values),
                                {nullptr, arrow::Buffer::FromVector(values)}, 0);
}

/// Rows (n, n % kKeys). Every third split guesses its start wrongly, and then reads nonsense.
class CountingSource final : public Source {
 public:
  [[nodiscard]] SourceTraits traits() const override { return {}; }
  [[nodiscard]] Schema schema() const override {
    return {{"n", {arrow::int64()}}, {"key", {arrow::int64()}}};
  }
  Schema start(const ReadPlan& /*plan*/) override {
    next_ = 0;
    return schema();
  }

  std::optional<Split> next_split() override {
    if (next_ == kRows) return std::nullopt;
    Split split{.name = "numbers", .begin = next_, .end = next_ += kRowsPerSplit, .bytes = kMiB};
    split.lead.reset();
    // What is handed to another process must be enough to read it.
    return deserialize_split(serialize(split));
  }

  std::unique_ptr<Reader> open(const Split& split) override {
    return std::make_unique<RangeReader>(split, *this);
  }

  std::atomic<std::int64_t> rows_made{0};

 private:
  class RangeReader final : public Reader {
   public:
    RangeReader(const Split& split, CountingSource& source)
        : split_(split),
          source_(source),
          lead_(split.lead.value_or(split.begin / kRowsPerSplit % 3 == 1 ? 5 : 0)),
          row_(split.begin) {}

    [[nodiscard]] std::int64_t lead() const override { return lead_; }
    SplitEnd end() override { return {.positions = kRowsPerSplit}; }

    std::optional<Batch> next() override {
      if (row_ == split_.end) return std::nullopt;
      if (lead_ != 0 && row_ > split_.begin) throw BrokenInput(0, "nonsense");
      std::vector<std::int64_t> numbers(kRowsPerSplit / 4);
      std::iota(numbers.begin(), numbers.end(), row_ + lead_);
      std::vector<std::int64_t> keys = numbers;
      for (std::int64_t& key : keys) key %= kKeys;
      Batch batch{.rows = std::ssize(numbers), .columns = {array_of(numbers), array_of(keys)}};
      batch.origin = std::make_shared<JsonOrigin>(
          std::make_shared<std::vector<std::string>>(names_of(source_.schema())), batch.columns,
          row_ - split_.begin, source_.zone_);
      row_ += batch.rows;
      source_.rows_made += lead_ == 0 ? batch.rows : 0;
      return batch;
    }

   private:
    Split split_;
    CountingSource& source_;
    std::int64_t lead_;
    std::int64_t row_;
  };

  Zone zone_;
  std::int64_t next_ = 0;
};

struct Record {
  Ordering ordering = Ordering::ordered;
  std::int64_t refuses = -1;
  bool fails_to_prepare = false;
  bool fails_to_commit = false;
  std::function<void()> on_stage{};

  std::mutex mutex{};
  std::vector<std::int64_t> staged{};
  std::int64_t committed_rows = -1;
  bool aborted = false;
};

class RecordingSink final : public Sink {
 public:
  explicit RecordingSink(Record& record) : record_(record) {}

  SinkPlan plan(const Offer& offer) override {
    SinkPlan plan{.traits = {.ordering = record_.ordering, .traces_rows = true},
                  .columns = accept_all(offer)};
    plan.columns[1].key = true;
    return plan;
  }
  void begin() override {}
  std::unique_ptr<Writer> writer() override { return std::make_unique<BatchWriter>(); }

  Receipt stage(Piece& piece, std::vector<BadRow>& refused) override {
    const Batch& batch = static_cast<BatchPiece&>(piece).batch;
    std::this_thread::yield();
    const std::scoped_lock lock(record_.mutex);
    if (record_.on_stage) record_.on_stage();
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      const std::int64_t number = batch.columns[0]->GetValues<std::int64_t>(1)[row];
      if (number == record_.refuses) refused.push_back(batch.bad_row({row, "", "not wanted"}));
      record_.staged.push_back(number);
    }
    return deserialize_receipt(serialize(Receipt{.rows = batch.rows}));
  }

  void prepare() override {
    if (record_.fails_to_prepare) fail("cannot prepare");
  }
  std::int64_t commit(std::span<const Receipt> receipts) override {
    if (record_.fails_to_commit) fail("cannot commit");
    record_.committed_rows = 0;
    for (const Receipt& receipt : receipts) record_.committed_rows += receipt.rows;
    return 0;
  }
  void abort() noexcept override { record_.aborted = true; }

 private:
  Record& record_;
};

class Engine : public testing::TestWithParam<int> {
 protected:
  /// Returns the failure's message, if there is one.
  std::string run(const std::vector<Record*>& records) {
    const Options options({{"threads", std::to_string(GetParam())}, {"memory", "512KiB"}},
                          option::for_copying(), "--", "copy");
    const Context context(control);
    std::vector<Target> targets;
    targets.reserve(records.size());
    for (Record* record : records)
      targets.push_back({"record", std::make_unique<RecordingSink>(*record)});
    Transfer transfer("numbers", source, std::move(targets), options, context);
    std::string failure;
    try {
      transfer.plan();
      transfer.run();
    } catch (const Error& error) {
      failure = error.what();
    }
    reports = transfer.reports();
    return failure;
  }

  static std::vector<std::int64_t> all_rows() {
    std::vector<std::int64_t> rows(kRows);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }

  Control control;
  CountingSource source;
  std::vector<TableReport> reports;
};

TEST_P(Engine, FeedsEachKindOfSinkFromOneRead) {
  Record ordered;
  Record parallel{.ordering = Ordering::parallel};
  Record by_key{.ordering = Ordering::by_key};
  ASSERT_EQ(run({&ordered, &parallel, &by_key}), "");
  EXPECT_EQ(source.rows_made, kRows);
  EXPECT_EQ(ordered.staged, all_rows());

  std::array<std::int64_t, kKeys> last{};
  for (const std::int64_t number : by_key.staged)
    ASSERT_LE(std::exchange(last[number % kKeys], number), number);
  for (Record* record : {&parallel, &by_key}) {
    std::ranges::sort(record->staged);
    EXPECT_EQ(record->staged, all_rows());
    EXPECT_EQ(record->committed_rows, kRows);
  }
}

TEST_P(Engine, WorkersDoNotRunFarAheadOfASlowSink) {
  Record record;
  std::int64_t furthest = 0;
  record.on_stage = [&] {
    if (record.staged.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    furthest = std::max(furthest, source.rows_made - std::ssize(record.staged));
  };
  ASSERT_EQ(run({&record}), "");
  EXPECT_LT(furthest, kRows / 10);
}

TEST_P(Engine, ARefusedRowIsTracedToItsPosition) {
  for (const Ordering ordering : {Ordering::ordered, Ordering::parallel, Ordering::by_key}) {
    Record record{.ordering = ordering, .refuses = 12'345};
    const std::string failure = run({&record});
    EXPECT_TRUE(failure.starts_with("numbers, row 12346: not wanted")) << failure;
    EXPECT_NE(failure.find(R"({"n":12345,"key":8})"), std::string::npos) << failure;
    EXPECT_TRUE(record.aborted);
    EXPECT_EQ(record.committed_rows, -1);
  }
}

TEST_P(Engine, NoTargetCommitsUntilAllAreReady) {
  Record first;
  Record second{.fails_to_prepare = true};
  EXPECT_EQ(run({&first, &second}), "cannot prepare");
  EXPECT_TRUE(first.aborted && second.aborted);
  EXPECT_EQ(first.committed_rows, -1);
}

TEST_P(Engine, TheReportSaysWhichTargetsCommitted) {
  Record first;
  Record second{.fails_to_commit = true};
  EXPECT_EQ(run({&first, &second}), "cannot commit");
  EXPECT_FALSE(first.aborted);
  EXPECT_EQ(reports[0].status, Status::committed);
  EXPECT_EQ(reports[1].status, Status::failed);
  EXPECT_EQ(reports[1].counts.rows_written, 0);
}

TEST_P(Engine, CancellingStopsAndUndoesTheRun) {
  Record record;
  record.on_stage = [&] { control.cancel = record.staged.size() > 1000; };
  EXPECT_EQ(run({&record}), "interrupted");
  EXPECT_TRUE(record.aborted);
  EXPECT_LT(std::ssize(record.staged), kRows / 2);
}

INSTANTIATE_TEST_SUITE_P(Threads, Engine, testing::Values(1, 2, 3, 8));

}  // namespace
}  // namespace wherry
