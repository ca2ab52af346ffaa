#include "formats/csv/scanner.h"

namespace wherry::csv {
namespace {

/// The offset behind the quote that closes the one at `at`, or the end of the text.
std::size_t skip_quoted(std::string_view text, std::size_t at, const Dialect& dialect) {
  for (++at; at < text.size(); ++at) {
    if (dialect.escapes_at(text, at)) {
      at += dialect.escape.size();
    } else if (text[at] == dialect.quote) {
      ++at;
      if (at == text.size() || text[at] != dialect.quote) return at;
    }
  }
  return text.size();
}

void push(Bytes& list, std::size_t number) {
  char* const out = list.room(sizeof(std::uint32_t));
  store(out, static_cast<std::uint32_t>(number));
  list.end_at(out + sizeof(std::uint32_t));
}

}  // namespace

void scan_bytewise(std::string_view text, const Dialect& dialect, FieldIndex& index) {
  index.fields.clear();
  index.records.clear();
  index.tidy_quotes = false;
  const std::string_view delimiter = dialect.delimiter;
  const std::string_view terminator = dialect.terminator;
  const auto is_at = [&](std::size_t at, std::string_view what) {
    return text[at] == what.front() && text.substr(at).starts_with(what);
  };

  bool record_start = true;
  for (std::size_t at = 0; at < text.size();) {
    if (record_start && !dialect.comment.empty() && is_at(at, dialect.comment)) {
      at = std::min(text.find(terminator, at), text.size());
    }
    while (dialect.trim && at < text.size() && text[at] == ' ' && !is_at(at, delimiter)) ++at;
    if (at < text.size() && text[at] == dialect.quote) at = skip_quoted(text, at, dialect);
    while (at < text.size() && !is_at(at, terminator) && !is_at(at, delimiter)) {
      at += dialect.escapes_at(text, at) ? dialect.escape.size() + 1 : 1;
    }
    if (at >= text.size()) break;
    push(index.fields, at);
    record_start = is_at(at, terminator);
    if (record_start) push(index.records, index.field_ends().size());
    at += (record_start ? terminator : delimiter).size();
  }
}

void scan(std::string_view text, const Dialect& dialect, FieldIndex& index) {
  if (dialect.is_simple()) {
    scan_vectorised(text, dialect, index);
  } else {
    scan_bytewise(text, dialect, index);
  }
}

std::size_t whole_records_size(const FieldIndex& index, const Dialect& dialect) {
  if (index.record_ends().empty()) return 0;
  return index.field_ends()[index.record_ends().back() - 1] + dialect.terminator.size();
}

}  // namespace wherry::csv
