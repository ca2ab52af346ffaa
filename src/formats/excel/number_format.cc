#include "core/text.h"
#include "formats/excel/sheet_rows.h"

namespace wherry::excel {
namespace {

Shown built_in(std::int64_t id) {
  const auto in = [id](int first, int last) { return id >= first && id <= last; };
  if (id == 46 || id == 79) return Shown::elapsed;
  if (id == 22 || id == 77) return Shown::date_and_time;
  if (in(18, 21) || in(32, 33) || in(45, 47) || in(75, 80)) return Shown::time;
  return in(14, 17) || in(27, 36) || in(50, 58) || in(71, 81) ? Shown::date : Shown::number;
}

}  // namespace

Shown shown_by(std::int64_t format_id, std::string_view code) {
  if (code.empty()) return built_in(format_id);
  std::string letters;
  const auto skip_to = [&](char closer, std::size_t from) {
    return std::min(code.find(closer, from + 1), code.size());
  };
  // Only the first section counts, and in it nothing that is quoted, escaped or in brackets.
  for (std::size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    const char c = to_lower(code[at]);
    if (c == '"') {
      at = skip_to('"', at);
    } else if (c == '[') {
      const std::string inside = to_lower(code.substr(at + 1, skip_to(']', at) - at - 1));
      if (!inside.empty() && inside.find_first_not_of("hms") == std::string::npos)
        return Shown::elapsed;
      at = skip_to(']', at);
    } else if (c == '\\' || c == '_' || c == '*') {
      ++at;
    } else {
      letters += c;
    }
  }
  const auto has = [&](std::string_view some) {
    return letters.find_first_of(some) != std::string::npos;
  };
  // A unit that lacks its quotes, as in `0.0 days`. In a time, only the seconds have zeros behind.
  const std::size_t digit = letters.find_first_of("0#?");
  if (digit != std::string::npos && letters.find('s') > digit) return Shown::number;
  if (has("hs")) return has("dy") ? Shown::date_and_time : Shown::time;
  return has("dym") ? Shown::date : Shown::number;
}

}  // namespace wherry::excel
