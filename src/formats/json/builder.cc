#include "formats/json/builder.h"

#include <arrow/type_traits.h>

#include "core/error.h"
#include "formats/json/gathered.h"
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
  using Value = simdjson::ondemand::value;

  void add_row(std::string_view text, std::size_t row) {
    try {
      walker_.walk(text, [&](simdjson::ondemand::document& document) {
        if (text[0] == '{') {
          if (rows_are_values_) throw GuessBroken();
          add_fields(document, rows_, row, 0);
        } else if (rows_are_values_) {
          add(document, rows_.children[0], row, 0);
        } else {
          const std::string_view value = walker_.pass_over(document);
          throw BadJson(fmt::format("the row is {}, and not an object", excerpt(value)));
        }
      });
    } catch (const GuessBroken&) {
      // A row that goes wrong further on is a bad row, and says nothing about the types.
      walker_.walk(text, [&](auto& document) { walker_.pass_over(document); });
      throw;
    }
  }

  template <class Object>
  void add_fields(Object& object, Gathered& into, std::size_t place, int depth) {
    const Slot& slot = *into.slot;
    std::size_t number = -1;
    walker_.for_each_field(object, [&](std::string_view key, Value& value) {
      number = slot.keys.find(key, number + 1);
      if (number == slot.keys.size()) [[unlikely]] {
        return pass_unknown(key, value, slot, depth + 1);
      }
      Gathered& field = into.children[number];
      if (field.cells.size() > place) [[unlikely]] {
        throw Misfit(*field.slot, fmt::format("the key {} is in its object twice", excerpt(key)));
      }
      add(value, field, place, depth + 1);
    });
  }

  [[gnu::noinline]] void pass_unknown(std::string_view key, Value& value, const Slot& slot,
                                      int depth) {
    if (slot.ignores_other_keys) {
      walker_.pass_over(value, depth);
    } else if (slot.guess) {
      throw GuessBroken();
    } else {
      throw Misfit(
          slot, fmt::format("{} has no field {}", type_name(slot.rule.grammar.type), excerpt(key)));
    }
  }

  template <class Any>
  [[gnu::always_inline]] void add(Any& value, Gathered& into, std::size_t place, int depth) {
    const Slot& slot = *into.slot;
    if (into.cells.size() != place && slot.role != Slot::Role::unwanted) into.resize(place);
    const Token token = JsonWalker::look_at(value);
    if (slot.role == Slot::Role::scalar && slot.guess == token.kind) [[likely]] {
      into.cells.push_back(token.kind == JsonKind::string ? walker_.string(value, token, copies_)
                                                          : token.text);
    } else {
      add_other(value, token, into, depth);
    }
  }

  template <class Any>
  void add_other(Any& value, const Token& token, Gathered& into, int depth) {
    const Slot& slot = *into.slot;
    if (slot.role == Slot::Role::unwanted) {
      walker_.pass_over(value, depth);
    } else if (token.kind == JsonKind::null) {
      into.resize(into.cells.size() + 1);
    } else if (slot.guess && slot.guess != token.kind) {
      throw GuessBroken();
    } else if (slot.role == Slot::Role::scalar) {
      into.cells.push_back(text_to_parse(value, token, slot, depth));
    } else if (slot.role == Slot::Role::json) {
      into.cells.push_back(append_compact_json(walker_.pass_over(value, depth), copies_));
      if (slot.guess && into.cells.back() != "{}") throw GuessBroken();
    } else if (slot.role == Slot::Role::object && token.kind == JsonKind::object) {
      into.cells.push_back(token.text);
      add_fields(value, into, into.cells.size() - 1, depth);
    } else if (slot.role == Slot::Role::array && token.kind == JsonKind::array) {
      into.cells.push_back(token.text);
      std::int32_t end = into.offsets.back();
      JsonWalker::for_each_item(
          value, [&](Value& item) { add(item, into.children[0], end++, depth + 1); });
      into.offsets.push_back(end);
    } else {
      throw Misfit(slot,
                   explain(Verdict::malformed, walker_.pass_over(value, depth), slot.rule.grammar));
    }
  }

  /// For a type that was demanded, and that any value may be tried for.
  template <class Any>
  Cell text_to_parse(Any& value, const Token& token, const Slot& slot, int depth) {
    static constexpr std::array<char, 2 + kSlack> kBits{'0', '1'};
    const arrow::Type::type id = slot.rule.grammar.type.id();
    if (token.kind == JsonKind::number) return token.text;
    if (token.kind == JsonKind::boolean)
      return arrow::is_integer(id) ? Cell(&kBits[token.text == "true" ? 1 : 0], 1) : token.text;
    if (token.kind != JsonKind::string)
      return append_compact_json(walker_.pass_over(value, depth), copies_);
    const Cell text = walker_.string(value, token, copies_);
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
