#include "formats/json/builder.h"

#include <arrow/type_traits.h>

#include "core/error.h"
#include "formats/json/gathered.h"
#include "values/json_text.h"
#include "values/json_walk.h"
#include "values/type_names.h"

namespace wherry::json {
namespace {

/// A value that is JSON, but not what its column needs.
struct Misfit : std::runtime_error {
  Misfit(const Slot& slot, const std::string& why)
      : std::runtime_error(why), column(&slot.rule.column) {}
  const std::string* column;
};

}  // namespace

class Builder::Work {
 public:
  Work(const Slot& rows, bool rows_are_values) : rows_(rows), rows_are_values_(rows_are_values) {}

  std::vector<Array> build(const RecordBlock& block, Faults& faults) {
    copies_.clear();
    copies_.room(2 * block.text.size());
    for (std::int64_t row = 0; row < block.rows(); ++row) {
      const auto reject = [&](const std::string& column, const char* reason) {
        faults.push_back({row, column, reason});
        rows_.resize(row);
      };
      try {
        add_row(block[row], row);
      } catch (const BadJson& bad) {
        reject("", bad.what());
      } catch (const Misfit& misfit) {
        reject(*misfit.column, misfit.what());
      }
    }
    std::vector<Array> columns;
    columns.reserve(rows_.children.size());
    for (Gathered& column : rows_.children) columns.push_back(column.finish(block.rows(), faults));
    rows_.cells.clear();
    return columns;
  }

 private:
  using Token = JsonWalker::Token;
  using enum Slot::Role;

  void add_row(std::string_view text, std::size_t row) {
    try {
      walker_.walk(text, [&](const Token& token) {
        if (token.kind == JsonKind::object) {
          if (rows_are_values_) throw GuessBroken();
          add_fields(rows_, row, 0);
        } else if (rows_are_values_) {
          add(token, rows_.children[0], row, 0);
        } else {
          throw BadJson(
              fmt::format("the row is {}, and not an object", excerpt(walker_.pass_over(token))));
        }
      });
    } catch (const GuessBroken&) {
      // A row that goes wrong further on is a bad row, and says nothing about the types.
      walker_.walk(text, [&](const Token& token) { walker_.pass_over(token); });
      throw;
    }
  }

  [[gnu::flatten]] void add_fields(Gathered& into, std::size_t place, int depth) {
    const Slot& slot = *into.slot;
    const std::size_t known = slot.keys.size();
    Gathered* const fields = into.children.data();
    std::size_t number = -1;
    walker_.for_each_field([&](std::string_view key, Token token) {
      number = slot.keys.find(key, number + 1);
      if (number == known) [[unlikely]] {
        return pass_unknown(key, token, slot, depth + 1);
      }
      if (fields[number].cells.size() > place) [[unlikely]] {
        refuse_repeated(key, *fields[number].slot);
      }
      add(token, fields[number], place, depth + 1);
    });
  }

  [[noreturn, gnu::noinline]] static void refuse_repeated(std::string_view key, const Slot& slot) {
    throw Misfit(slot, fmt::format("the key {} is in its object twice", excerpt(key)));
  }

  [[gnu::noinline]] void pass_unknown(std::string_view key, Token token, const Slot& slot,
                                      int depth) {
    if (slot.ignores_other_keys) {
      walker_.pass_over(token, depth);
    } else if (slot.guess) {
      throw GuessBroken();
    } else {
      throw Misfit(
          slot, fmt::format("{} has no field {}", type_name(slot.rule.grammar.type), excerpt(key)));
    }
  }

  void add(Token token, Gathered& into, std::size_t place, int depth) {
    const Slot& slot = *into.slot;
    if (into.cells.size() != place && slot.role != unwanted) into.resize(place);
    if (slot.role == scalar && slot.guess == token.kind) [[likely]] {
      const Cell cell =
          token.kind == JsonKind::string ? walker_.string(token, copies_) : token.text;
      into.cells.emplace_back(cell.data(), cell.size());
    } else if (slot.role == scalar && token.kind == JsonKind::null) {
      into.cells.emplace_back();
    } else {
      add_other(token, into, depth);
    }
  }

  [[gnu::noinline]] void add_other(Token token, Gathered& into, int depth) {
    const Slot& slot = *into.slot;
    if (slot.role == unwanted) {
      walker_.pass_over(token, depth);
    } else if (token.kind == JsonKind::null) {
      into.resize(into.cells.size() + 1);
    } else if (slot.guess && slot.guess != token.kind) {
      throw GuessBroken();
    } else if (slot.role == scalar) {
      into.cells.push_back(text_to_parse(token, slot, depth));
    } else if (slot.role == json) {
      into.cells.push_back(as_json(token, depth));
      if (slot.guess && into.cells.back() != "{}") throw GuessBroken();
    } else if (slot.role == object && token.kind == JsonKind::object) {
      into.cells.push_back(token.text);
      add_fields(into, into.cells.size() - 1, depth);
    } else if (slot.rule.grammar.type.id() == arrow::Type::MAP && token.kind == JsonKind::object) {
      into.cells.push_back(token.text);
      add_entries(into, depth);
    } else if (slot.rule.grammar.type.id() == arrow::Type::LIST && token.kind == JsonKind::array) {
      into.cells.push_back(token.text);
      std::int32_t end = into.offsets.back();
      walker_.for_each_item([&](Token item) { add(item, into.children[0], end++, depth + 1); });
      into.offsets.push_back(end);
    } else {
      throw Misfit(slot,
                   explain(Verdict::malformed, walker_.pass_over(token, depth), slot.rule.grammar));
    }
  }

  void add_entries(Gathered& map, int depth) {
    Gathered& entries = map.children[0];
    walker_.for_each_field([&](std::string_view key, Token value) {
      copies_.append(key);
      entries.children[0].cells.push_back(copies_.view().substr(copies_.size() - key.size()));
      entries.cells.push_back(value.text);
      add(value, entries.children[1], entries.cells.size() - 1, depth + 1);
    });
    map.offsets.push_back(static_cast<std::int32_t>(entries.cells.size()));
  }

  Cell as_json(const Token& token, int depth) {
    const std::string_view text = walker_.pass_over(token, depth);
    const bool is_compact = token.kind == JsonKind::string || is_digit(text.back());
    return is_compact ? text : append_compact_json(text, copies_);
  }

  /// For a type that was demanded, and that any value may be tried for.
  Cell text_to_parse(const Token& token, const Slot& slot, int depth) {
    static constexpr std::array<char, 2 + kSlack> kBits{'0', '1'};
    const arrow::Type::type id = slot.rule.grammar.type.id();
    if (token.kind == JsonKind::number) return token.text;
    if (token.kind == JsonKind::boolean)
      return arrow::is_integer(id) ? Cell(&kBits[token.text == "true" ? 1 : 0], 1) : token.text;
    if (token.kind != JsonKind::string) return as_json(token, depth);
    const Cell text = walker_.string(token, copies_);
    // The parser would take a blank for NULL, which JSON has a word for.
    if (!arrow::is_binary_like(id) && trim(text).empty())
      throw Misfit(slot, explain(Verdict::malformed, text, slot.rule.grammar));
    return text;
  }

  Gathered rows_;
  bool rows_are_values_;
  JsonWalker walker_;
  Bytes copies_;  // Values that are not simply a part of the block's text.
};

Builder::Builder(const Slot& rows, bool rows_are_values)
    : work_(std::make_unique<Work>(rows, rows_are_values)) {}
Builder::Builder(Builder&&) noexcept = default;
Builder::~Builder() = default;

std::vector<Array> Builder::build(const RecordBlock& block, Faults& faults) {
  return work_->build(block, faults);
}

}  // namespace wherry::json
