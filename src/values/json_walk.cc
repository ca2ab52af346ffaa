#include "values/json_walk.h"

#include <fmt/format.h>
#include <simdjson.h>

#include "core/error.h"
#include "core/limits.h"
#include "values/text_cursor.h"

namespace wherry {
namespace {

static_assert(kSlack >= simdjson::SIMDJSON_PADDING);

bool is_number(std::string_view text) {
  const auto skip = [&](std::string_view any_of) {
    const bool found = !text.empty() && any_of.find(text[0]) != std::string_view::npos;
    text.remove_prefix(found ? 1 : 0);
    return found;
  };
  const auto skip_digits = [&] {
    const std::size_t count = TextCursor(text).digits_ahead();
    text.remove_prefix(count);
    return count > 0;
  };
  skip("-");
  if (!skip("0") && !skip_digits()) return false;
  if (skip(".") && !skip_digits()) return false;
  if (!skip("eE")) return text.empty();
  skip("+-");
  return skip_digits() && text.empty();
}

}  // namespace

JsonWalker::JsonWalker() {
  if (simdjson::get_active_implementation()->create_dom_parser_implementation(
          4 * kKiB, 1, index_) != simdjson::SUCCESS)
    throw std::bad_alloc();
}

JsonWalker::~JsonWalker() = default;

void JsonWalker::misplaced(std::string_view why) {
  throw BadJson(fmt::format("the row is not valid JSON: {}", why));
}

void JsonWalker::start(std::string_view text) {
  if (text.size() > index_->capacity() &&
      index_->set_capacity(text.size() + (text.size() / 4)) != simdjson::SUCCESS)
    throw std::bad_alloc();
  switch (index_->stage1(reinterpret_cast<const std::uint8_t*>(text.data()), text.size(),
                         simdjson::stage1_mode::regular)) {
    case simdjson::SUCCESS: break;
    case simdjson::UTF8_ERROR:
      throw BadJson(
          "the row is not valid in the file's encoding; name that with --in-encoding, such as "
          "windows-1252");
    case simdjson::UNCLOSED_STRING: misplaced("a string is never closed");
    case simdjson::UNESCAPED_CHARS: misplaced("a string holds a raw control character");
    default: misplaced();
  }
  text_ = text.data();
  at_ = index_->structural_indexes.get();
  end_ = at_ + index_->n_structural_indexes;
  has_escapes_ = text.find('\\') != std::string_view::npos;
}

JsonKind JsonWalker::kind_of_other(std::string_view text) {
  // The words are not JSON, but Python writes them unless it is told not to.
  if (is_number(text) || text == "NaN" || text == "Infinity" || text == "-Infinity")
    return JsonKind::number;
  if (text.empty()) misplaced("it ends before its closing bracket");
  misplaced(fmt::format("{} stands where a value should", excerpt(text)));
}

std::string_view JsonWalker::unescape(std::string_view quoted, Bytes& out) const {
  char* const first = out.data() + out.size();
  const auto* const last = reinterpret_cast<char*>(
      index_->parse_string(reinterpret_cast<const std::uint8_t*>(quoted.data() + 1),
                           reinterpret_cast<std::uint8_t*>(first), /*allow_replacement=*/false));
  if (last == nullptr) misplaced("a string has a wrong escape, or half a character");
  out.end_at(last);
  return {first, last};
}

std::string_view JsonWalker::passing_string(std::string_view quoted) {
  passing_.clear();
  passing_.room(quoted.size());
  return string({JsonKind::string, quoted}, passing_);
}

std::string_view JsonWalker::pass_over(const Token& token, int depth) {
  if (token.kind == JsonKind::string && has_escapes_) passing_string(token.text);
  if (token.kind != JsonKind::object && token.kind != JsonKind::array) return token.text;
  if (depth >= limit::kNesting)
    throw BadJson(
        fmt::format("the row is nested deeper than the limit of {} levels", limit::kNesting));
  if (token.kind == JsonKind::array) {
    for_each_item([&](const Token& item) { pass_over(item, depth + 1); });
  } else {
    for_each_field(
        [&](std::string_view /*key*/, const Token& field) { pass_over(field, depth + 1); });
  }
  return {token.text.data(), text_ + at_[-1] + 1};
}

}  // namespace wherry
