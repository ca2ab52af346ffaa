#include "formats/json/row_cutter.h"

#include <ranges>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"
#include "formats/pacer.h"

namespace wherry::json {
namespace {

constexpr std::string_view kCutOff =
    "the text ends inside a value; the file may be cut off, or a quote or bracket is missing";

}  // namespace

Pointer::Pointer(std::string written) : text(std::move(written)) {
  try {
    for (nlohmann::json::json_pointer rest(text); !rest.empty(); rest.pop_back())
      keys.insert(keys.begin(), rest.back());
  } catch (const nlohmann::json::exception&) {
    refuse("{} is not a JSON Pointer; one looks like #/data/items, with ~1 for / and ~0 for ~",
           excerpt('#' + text));
  }
}

RowCutter::RowCutter(std::unique_ptr<ByteStream> stream, std::string name, const Pointer& pointer)
    : tokens_(std::move(stream)), name_(std::move(name)), pointer_(pointer) {}

void RowCutter::broken(std::string_view why) const {
  fail("{} is not valid JSON {}: {}", name_,
       rows_ == 0 ? "before its first row is whole" : fmt::format("after row {}", rows_), why);
}

char RowCutter::peek() {
  if (const auto next = tokens_.peek()) return *next;
  broken(kCutOff);
}

void RowCutter::pass_value(Bytes* copy) {
  if (const char next = peek(); next == ',' || next == ']' || next == '}')
    broken(fmt::format("a value is missing before {}", excerpt({&next, 1})));
  if (tokens_.pass_value(copy)) return;
  if (copy == nullptr || std::cmp_less_equal(copy->size(), limit::kRecordBytes)) broken(kCutOff);
  fail(
      "{}: row {} is longer than the limit of {} MiB; if the rows are inside it, point to them, as "
      "in #/data",
      name_, rows_ + 1, limit::kRecordBytes / kMiB);
}

void RowCutter::enter_field(const std::string& key) {
  constexpr std::size_t kMostShown = 12;
  std::vector<std::string> others;
  for (tokens_.take(); peek() != '}';) {
    Bytes quoted;
    pass_value(&quoted);
    const auto found = nlohmann::json::parse(quoted.view(), nullptr, /*allow_exceptions=*/false);
    if (!found.is_string() || peek() != ':') broken("a key or its colon is missing");
    tokens_.take();
    if (found == key) return;
    if (others.size() < kMostShown) others.push_back(excerpt(found.get<std::string>()));
    pass_value(nullptr);
    if (peek() == ',') tokens_.take();
  }
  fail("{} has nothing at {}: there is no key {} among {}", name_, excerpt('#' + pointer_.text),
       excerpt(key), others.empty() ? "none" : fmt::to_string(fmt::join(others, ", ")));
}

void RowCutter::enter_item(const std::string& index) {
  std::int64_t before = peek() == '[' ? to_integer(index).value_or(-1) : -1;
  for (tokens_.take(); before > 0 && peek() != ']'; --before) {
    pass_value(nullptr);
    if (peek() == ',') tokens_.take();
  }
  if (before != 0 || peek() == ']')
    fail("{} has nothing at {}: there is no {}", name_, excerpt('#' + pointer_.text),
         excerpt(index));
}

void RowCutter::enter_document() {
  if (const char first = peek(); first != '{' && first != '[')
    broken(fmt::format("{} stands where an object or an array should start", excerpt({&first, 1})));
  if (documents_++ > 0 && !only_objects_ && pointer_.keys.empty())
    broken("another value follows its array; if each line is a row, give --in-format jsonl");
  for (const std::string& key : pointer_.keys) {
    peek() == '{' ? enter_field(key) : enter_item(key);
    ++open_;
  }
}

bool RowCutter::find_item() {
  if (wants_comma_ && peek() != ']') {
    if (peek() != ',') broken("a comma is missing");
    tokens_.take();
  }
  in_array_ = wants_comma_ = peek() != ']';
  if (!in_array_) tokens_.take();
  return in_array_;
}

/// Moves to the first byte of the next row.
bool RowCutter::find_row() {
  while (!in_array_ || !find_item()) {
    if (open_ > 0 && !tokens_.pass_closing(std::exchange(open_, 0))) broken(kCutOff);
    // Lines that were copied out of an array have commas between them.
    if (documents_ > 0 && tokens_.peek() == ',') tokens_.take();
    if (!tokens_.peek()) return false;
    enter_document();
    if (peek() == '{') break;
    in_array_ = peek() == '[';
    Bytes scalar;
    in_array_ ? tokens_.take() : pass_value(&scalar);
    if (!in_array_ && scalar.view() != "null") {
      fail("{} has {} at {}, and not an array or an object", name_, excerpt(scalar.view()),
           excerpt('#' + pointer_.text));
    }
  }
  return true;
}

std::shared_ptr<RecordBlock> RowCutter::next(std::int64_t most_rows, Pace pace) {
  constexpr std::size_t kBlockBytes = 256 * kKiB;
  if (ended_) return nullptr;
  const Pacer pacer(pace);
  auto block = std::make_shared<RecordBlock>();
  Bytes& text = block->text;
  text.room(kBlockBytes + (kBlockBytes / 8));
  stalled_ = false;
  while (text.size() < kBlockBytes && block->rows() < most_rows) {
    stalled_ = rows_ > 0 && !tokens_.holds_more() && !pacer.await(tokens_.stream(), block->rows());
    if (stalled_) break;
    ended_ = !find_row();
    if (ended_) return block->rows() > 0 ? block : nullptr;
    only_objects_ &= peek() == '{';
    const std::size_t begin = text.size();
    pass_value(&text);
    block->add(begin, text.size(), block->rows());
    text.append('\n');
    ++rows_;
  }
  return block;
}

}  // namespace wherry::json
