#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "core/contract.h"
#include "core/error.h"
#include "formats/csv/block_reader.h"
#include "random.h"

namespace wherry::csv {
namespace {

struct Row {
  std::int64_t line = 0;
  std::vector<std::optional<std::string>> fields{};  // None, for a bad row.
  bool operator==(const Row&) const = default;
};

struct Table {
  std::vector<Row> rows;
  bool quote_left_open = false;
  bool operator==(const Table&) const = default;
};

/// The rules as one would first write them down, sharing nothing with the product's reader.
Table read_plainly(std::string text, std::size_t width) {
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  Table table;
  std::int64_t line = 0;
  for (std::size_t at = 0; at < text.size();) {
    Row row{line};
    bool bad = false;
    const std::size_t begin = at;
    for (bool more = true; more; more = text[at++] == ',') {
      std::optional<std::string> value;
      if (text[at] == '"') {
        value.emplace();
        for (++at; at < text.size(); ++at) {
          if (text[at] == '"') {
            ++at;
            if (text[at] != '"') break;
          }
          *value += text[at];
        }
        if (at >= text.size()) return {table.rows, true};
      }
      std::string bare = text.substr(at, text.find_first_of(",\n", at) - at);
      at += bare.size();
      while (text[at] == '\n' && bare.ends_with('\r')) bare.pop_back();
      bad |= value && !bare.empty();
      row.fields.push_back(value || bare.empty() ? value : bare);
    }
    const std::string_view record = std::string_view(text).substr(begin, at - begin);
    line += std::ranges::count(record, '\n');
    const bool empty =
        std::ranges::none_of(row.fields, [](const auto& field) { return field.has_value(); });
    if (empty && width > 1 && row.fields.size() != width) continue;
    if (bad || row.fields.size() != width) row.fields.clear();
    table.rows.push_back(row);
  }
  return table;
}

void read_all(BlockReader& blocks, std::size_t width, std::int64_t first_line, Table& table) {
  for (Faults faults; blocks.advance(faults); faults.clear()) {
    std::vector<Row> rows(blocks.rows());
    for (std::size_t column = 0; column < width; ++column) {
      const auto cells = blocks.cells(column, 0, blocks.rows(), faults);
      for (std::int64_t i = 0; i < blocks.rows(); ++i) {
        rows[i].line = first_line + blocks.origin()->position(i);
        rows[i].fields.push_back(is_null(cells[i]) ? std::nullopt
                                                   : std::optional(std::string(cells[i])));
      }
    }
    for (const Fault& fault : faults) rows[fault.row].fields.clear();
    table.rows.insert(table.rows.end(), rows.begin(), rows.end());
  }
}

/// In ranges of `split` bytes, each of which starts where the one before really ended.
Table read_in_ranges(std::string_view text, const Layout& layout, std::size_t block,
                     std::int64_t split) {
  Table table;
  std::int64_t lead = 0;
  std::int64_t line = 0;
  try {
    for (std::int64_t begin = 0; begin < std::ssize(text); begin += split) {
      BlockReader blocks(stream_of(text.substr(begin)), layout, block, split);
      blocks.skip(lead);
      read_all(blocks, layout.names.size(), line, table);
      lead = blocks.bytes_passed() - split;
      line += blocks.lines_passed();
    }
  } catch (const BrokenInput&) {
    table.quote_left_open = true;
  }
  return table;
}

std::string random_csv(Random& random, std::size_t width) {
  if (random.one_in(3)) return random.text("ab,,\"\"\n\r", 0, 400);
  std::string text;
  for (auto rows = random.between(0, 40); rows > 0; --rows) {
    for (std::size_t column = 0; column < width; ++column) {
      if (random.one_in(3)) {
        text += '"';
        for (const char c : random.text("ab,\"\n\r", 0, random.one_in(10) ? 200 : 8))
          text.append(c == '"' ? 2 : 1, c);
        text += '"';
      } else if (!random.one_in(5)) {
        text += 'x' + random.text("abc\"", 0, 9);
      }
      text += column + 1 < width ? "," : random.one_in(2) ? "\n" : "\r\n";
    }
  }
  return text;
}

Layout layout_of(std::size_t width) {
  return {.dialect = {",", "\n"}, .names = std::vector<std::string>(width), .most_fields = width};
}

TEST(CsvReader, AgreesWithAPlainReaderAtAnyBlockSizeOnEveryInstructionSet) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    Random random(1);
    for (int round = 0; round < 2000; ++round) {
      const auto width = static_cast<std::size_t>(random.between(1, 4));
      const std::string text = random_csv(random, width);
      const Table read =
          read_in_ranges(text, layout_of(width), random.between(1, 300), random.between(1, 1000));
      ASSERT_TRUE(read == read_plainly(text, width))
          << hwy::TargetName(target) << ": " << testing::PrintToString(text);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(CsvReader, BothScannersFindTheSameFields) {
  Random random(2);
  const Dialect dialect{",", "\n"};
  for (int round = 0; round < 5000; ++round) {
    Bytes text;
    text.append(random_csv(random, 3));
    FieldIndex vectorised;
    FieldIndex bytewise;
    scan(text.view(), dialect, vectorised);
    scan_bytewise(text.view(), dialect, bytewise);
    ASSERT_EQ(vectorised.fields.view(), bytewise.fields.view()) << text.view();
    ASSERT_EQ(vectorised.records.view(), bytewise.records.view()) << text.view();
  }
}

TEST(CsvReader, GuessesPastALineBreakInsideQuotes) {
  std::string text;
  for (int row = 0; row < 50; ++row) text += "7,\"up\n8,down\"\n";
  const Layout layout = layout_of(2);
  for (std::int64_t begin = 0; begin < 28; ++begin) {
    BlockReader blocks(stream_of(std::string_view(text).substr(begin)), layout, 64, 100);
    EXPECT_EQ((begin + blocks.skip_to_likely_record()) % 14, 0) << begin;
  }
}

}  // namespace
}  // namespace wherry::csv
