#include "formats/csv/quoter.h"

#include <algorithm>

#include "core/text.h"
#include "formats/csv/formula_guard.h"
#include "storage/encoding.h"

namespace wherry::csv {
namespace {

bool occurs_in_tokens(char c) {
  return is_digit(c) || is_letter(c) || std::string_view("+-.: ").find(c) != std::string_view::npos;
}

}  // namespace

Quoter::Quoter(const Dialect& dialect, Scope scope)
    : dialect_(dialect),
      scope_(dialect.quote ? scope : Scope::as_needed),
      null_text_(dialect.null_texts.empty() ? "" : dialect.null_texts[0]) {
  std::string specials{dialect.delimiter[0]};
  const auto add = [&](std::optional<char> c) {
    if (c && specials.find(*c) == std::string::npos) specials += *c;
  };
  for (const char c : {'\n', '\r', dialect.terminator[0]}) add(c);
  add(dialect.quote);
  if (!dialect.escape.empty()) add(dialect.escape[0]);
  for (const char c : std::string_view(scope_ == Scope::cautious ? ",;\t|" : "")) add(c);
  specials_.fill(specials[0]);
  specials.copy(specials_.data(), specials_.size());
  spares_tokens_ = scope_ != Scope::all && std::ranges::none_of(specials_, occurs_in_tokens) &&
                   (null_text_.empty() || !std::ranges::all_of(null_text_, occurs_in_tokens));
}

bool Quoter::is_special(char c) const { return std::ranges::find(specials_, c) != specials_.end(); }

bool Quoter::can_write(std::string_view value) const {
  if (dialect_.quote) return true;
  // An escape before its first character sets a value apart from the NULL text, unless the two
  // together would stand for a control character.
  if (!dialect_.escape.empty())
    return !reads_as_null(value) || (!value.empty() && value.find_first_of("nrt0") != 0);
  return !reads_as_null(value) &&
         std::ranges::none_of(value, [&](char c) { return is_special(c); });
}

std::size_t Quoter::longest(std::size_t bytes, std::size_t values) const {
  return (std::max<std::size_t>(2, dialect_.escape.size() + 1) * bytes) + (3 * values);
}

void Quoter::append_protected(std::string_view value, Bytes& out) const {
  char* at = out.room(longest(value.size(), 1));
  if (dialect_.quote) *at++ = *dialect_.quote;
  if (dialect_.flavor == Flavor::excel && needs_guard(value)) *at++ = '\'';
  if (const std::string& escape = dialect_.escape; !escape.empty()) {
    bool must_differ = !dialect_.quote && reads_as_null(value);
    for (const char c : value) {
      const bool special = dialect_.quote ? c == dialect_.quote || c == escape[0] : is_special(c);
      if (std::exchange(must_differ, false) || special) at = std::ranges::copy(escape, at).out;
      *at++ = c;
    }
  } else {
    const char quote = dialect_.quote.value_or(0);
    for (std::size_t found = value.find(quote); found != value.npos; found = value.find(quote)) {
      at = std::copy_n(value.data(), found + 1, at);
      *at++ = quote;
      value.remove_prefix(found + 1);
    }
    at = std::ranges::copy(value, at).out;
  }
  if (dialect_.quote) *at++ = *dialect_.quote;
  out.end_at(at);
}

void Quoter::protect(std::span<Cell> cells, std::string_view extent, Cell null, Bytes& storage) {
  const bool any_special = scope_ != Scope::all && marks_.mark(extent, specials_);
  storage.clear();
  storage.room(longest(extent.size(), cells.size()));
  const auto replace = [&](Cell& cell) {
    const std::size_t start = storage.size();
    append_protected(cell, storage);
    cell = storage.view().substr(start);
  };
  const std::size_t null_size = null_text_.size();
  // At the start of a file it would be taken for a byte-order mark.
  const bool marked = scope_ == Scope::cautious && extent.find(kByteOrderMark) != Cell::npos;
  const bool guarded = dialect_.flavor == Flavor::excel;
  for (Cell& cell : cells) {
    const bool doubtful =
        cell.empty() || cell.size() == null_size || scope_ == Scope::all || guarded || marked;
    if ((!doubtful && !any_special) || cell.data() == null.data()) continue;
    if (scope_ == Scope::all || cell.empty() || reads_as_null(cell) ||
        (any_special && marks_.any_in(cell)) || (guarded && needs_guard(cell)) ||
        (marked && cell.starts_with(kByteOrderMark))) {
      replace(cell);
    }
  }
}

}  // namespace wherry::csv
