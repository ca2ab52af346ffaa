#include "formats/json/surveyor.h"

#include "values/json_walk.h"

namespace wherry::json {
namespace {

class Surveyor {
 public:
  void add_row(std::string_view text, RowShapes& shapes) {
    walker_.walk(text, [&](const Token& row) {
      add(row, row.kind == JsonKind::object ? shapes.objects : shapes.others, 0);
    });
  }

  void check_row(std::string_view text) {
    walker_.walk(text, [&](const Token& row) { walker_.pass_over(row); });
  }

 private:
  using Token = JsonWalker::Token;

  void add(const Token& token, JsonShape& shape, int depth) {
    const auto [kind, text] = token;
    const bool nested = kind == JsonKind::object || kind == JsonKind::array;
    nested&& depth > JsonShape::kMostDepth ? shape.give_up() : shape.add(kind);
    if (shape.given_up() || kind == JsonKind::string) {
      walker_.pass_over(token, depth);
    } else if (kind == JsonKind::number) {
      shape.add_number(text);
    } else if (kind == JsonKind::array) {
      walker_.for_each_item([&](const Token& item) { add(item, shape.child(0), depth + 1); });
    } else if (kind == JsonKind::object) {
      std::size_t number = -1;
      walker_.for_each_field([&](std::string_view key, const Token& field) {
        if (!shape.given_up()) number = shape.number_of(key, number + 1);
        add(field, shape.given_up() ? shape : shape.child(number), depth + 1);
      });
    }
  }

  JsonWalker walker_;
};

}  // namespace

void RowShapes::merge(const RowShapes& other) {
  objects.merge(other.objects);
  others.merge(other.others);
}

RowShapes survey(const RecordBlock& block, Faults& faults) {
  Surveyor surveyor;
  RowShapes shapes;
  try {
    for (std::int64_t row = 0; row < block.rows(); ++row) surveyor.add_row(block[row], shapes);
    return shapes;
  } catch (const BadJson&) {
    shapes = RowShapes();  // The front of a bad row must leave no trace in the types.
  }
  for (std::int64_t row = 0; row < block.rows(); ++row) {
    try {
      surveyor.check_row(block[row]);
      surveyor.add_row(block[row], shapes);
    } catch (const BadJson& bad) {
      faults.push_back({row, "", bad.what()});
    }
  }
  return shapes;
}

}  // namespace wherry::json
