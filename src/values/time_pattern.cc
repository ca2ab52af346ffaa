#include "values/time_pattern.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "values/text_cursor.h"

namespace wherry {
namespace {

constexpr std::array<std::string_view, 7> kDayNames{"Thursday", "Friday",  "Saturday", "Sunday",
                                                    "Monday",   "Tuesday", "Wednesday"};
constexpr std::array<std::string_view, 2> kHalves{"AM", "PM"};
constexpr std::string_view kLetters = "yMdDEHhmsSaZ";
constexpr std::int64_t kLastTwoDigitYear = 2068;  // As POSIX has it.

const std::map<char, std::string_view>& joda_for_strftime() {
  static const std::map<char, std::string_view> kTable{
      {'Y', "yyyy"},  {'y', "yy"},       {'m', "MM"}, {'b', "MMM"},        {'h', "MMM"},
      {'B', "MMMM"},  {'d', "dd"},       {'e', "d"},  {'j', "DDD"},        {'a', "EEE"},
      {'A', "EEEE"},  {'H', "HH"},       {'I', "hh"}, {'M', "mm"},         {'S', "ss"},
      {'p', "a"},     {'f', "SSSSSS"},   {'z', "Z"},  {'F', "yyyy-MM-dd"}, {'T', "HH:mm:ss"},
      {'R', "HH:mm"}, {'D', "MM/dd/yy"}, {'%', "%"}};
  return kTable;
}

std::optional<std::int64_t> parse_part(TextCursor& in, char letter, std::size_t width) {
  switch (letter) {
    case 'y': {
      if (width != 2) return in.number(4, 4);
      const auto year = in.number(2, 2);
      if (!year) return std::nullopt;
      return *year + (*year + 2000 > kLastTwoDigitYear ? 1900 : 2000);
    }
    case 'M': return width > 2 ? in.name(kMonthNames) : in.number(1, 2);
    case 'D': return in.number(1, 3);
    case 'E': return in.name(kDayNames);
    case 'a': return in.name(kHalves);
    case 'S': return in.fraction();
    case 'Z': return in.offset();
    default: return in.number(1, 2);
  }
}

std::string print_part(const Moment& moment, char letter, std::size_t width) {
  const std::int64_t days = moment.days.value_or(0);
  const Date date = to_date(days);
  const auto [seconds, nanos] = floor_divide(moment.nanos.value_or(0), kNanosPerSecond);
  const std::int64_t hour = seconds / 3600;
  const auto number = [&](std::int64_t value) { return fmt::format("{:0{}}", value, width); };
  const auto name = [&](std::string_view whole) {
    return std::string(width > 3 ? whole : whole.substr(0, 3));
  };
  switch (letter) {
    case 'y': return number(width == 2 ? floor_divide(date.year, 100).rest : date.year);
    case 'M': return width > 2 ? name(kMonthNames[date.month - 1]) : number(date.month);
    case 'd': return number(date.day);
    case 'D': return number(days - to_days({date.year, 1, 1}).value_or(0) + 1);
    case 'E': return name(kDayNames[floor_divide(days, 7).rest]);
    case 'H': return number(hour);
    case 'h': return number(((hour + 11) % 12) + 1);
    case 'm': return number(seconds / 60 % 60);
    case 's': return number(seconds % 60);
    case 'S': return fmt::format("{:09}", nanos).substr(0, width);
    case 'a': return std::string(kHalves[hour / 12]);
    default: {
      const std::int32_t offset = moment.offset.value_or(0);
      return fmt::format("{}{:02}{}{:02}", offset < 0 ? '-' : '+', std::abs(offset) / 3600,
                         width > 1 ? ":" : "", std::abs(offset) / 60 % 60);
    }
  }
}

}  // namespace

TimePattern::TimePattern(std::string_view pattern) {
  if (pattern.find('%') == std::string_view::npos) {
    add_joda(pattern);
  } else {
    add_strftime(pattern);
  }
  refuse_slips(pattern);
}

void TimePattern::add_literal(char c) {
  if (tokens_.empty() || tokens_.back().letter != 0) tokens_.emplace_back();
  tokens_.back().literal += c;
}

void TimePattern::add_joda(std::string_view pattern) {
  bool quoted = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (pattern.substr(at).starts_with("''")) {
      add_literal(pattern[at++]);
    } else if (c == '\'') {
      quoted = !quoted;
    } else if (quoted || !is_letter(c) || c == 'T') {
      add_literal(c);
    } else {
      const std::size_t end = std::min(pattern.find_first_not_of(c, at), pattern.size());
      // Joda's Y is the year of the era, and Java writes offsets with X.
      const char letter = c == 'Y' ? 'y' : c;
      tokens_.push_back(c == 'X' ? Token{'Z', end - at > 2 ? 2U : 1U} : Token{letter, end - at});
      if (kLetters.find(tokens_.back().letter) == std::string_view::npos) {
        refuse("the pattern {} has the unknown letter {}; put literal text in single quotes",
               excerpt(pattern), c);
      }
      at = end - 1;
    }
  }
}

void TimePattern::add_strftime(std::string_view pattern) {
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%') {
      add_literal(pattern[at]);
      continue;
    }
    const bool unpadded = pattern.substr(++at).starts_with('-');
    at += unpadded ? 1 : 0;
    const auto found = joda_for_strftime().find(at < pattern.size() ? pattern[at] : '\0');
    if (found == joda_for_strftime().end()) {
      refuse("the pattern {} has an unknown % code", excerpt(pattern));
    }
    add_joda(unpadded ? found->second.substr(0, 1) : found->second);
  }
}

bool TimePattern::has(std::string_view letters) const {
  return std::ranges::any_of(tokens_, [&](const Token& token) {
    return letters.find(token.letter) != std::string_view::npos;
  });
}

void TimePattern::refuse_slips(std::string_view pattern) const {
  const auto slip = [&](std::string_view what) {
    refuse("in the pattern {}, {}", excerpt(pattern), what);
  };
  if (has("D") && has("M")) slip("DD is the day of the year; write dd for the day of the month");
  if (has("m") && !has("Hhs")) slip("mm (%M) is minutes; write MM (%m) for the month");
  if (has("h") && !has("a")) slip("hh (%I) runs from 1 to 12; write HH (%H), or add a (%p)");
  if (has("S") && !has("s")) slip("SS is a fraction of a second; write ss for seconds");
  for (std::size_t i = 2; i < tokens_.size(); ++i) {
    if (tokens_[i].letter == 'M' && tokens_[i - 1].literal == ":" &&
        to_lower(tokens_[i - 2].letter) == 'h') {
      slip("MM (%m) is the month; write mm (%M) for minutes");
    }
  }
  if (!has(kLetters)) slip("nothing stands for a part of a time");
}

std::optional<Moment> TimePattern::parse(std::string_view text) const {
  TextCursor in(text);
  std::array<std::optional<std::int64_t>, 128> parts{};
  for (const Token& token : tokens_) {
    if (token.letter == 0) {
      if (!in.skip(token.literal)) return std::nullopt;
      continue;
    }
    auto& part = parts[static_cast<std::uint8_t>(token.letter)];
    part = parse_part(in, token.letter, token.width);
    if (!part) return std::nullopt;
  }
  if (!in.done()) return std::nullopt;

  Moment moment;
  if (const auto year = parts['y']) {
    moment.days = to_days({*year, static_cast<unsigned>(parts['M'].value_or(1)),
                           static_cast<unsigned>(parts['d'].value_or(1))});
    if (!moment.days) return std::nullopt;
    *moment.days += parts['D'].value_or(1) - 1;
    const std::int64_t weekday = floor_divide(*moment.days, 7).rest + 1;
    if (to_date(*moment.days).year != *year || parts['E'].value_or(weekday) != weekday) {
      return std::nullopt;
    }
  }
  if (has("Hhms")) {
    std::int64_t hour = parts['H'].value_or(0);
    if (const auto on_dial = parts['h']) {
      if (*on_dial < 1 || *on_dial > 12) return std::nullopt;
      hour = (*on_dial % 12) + (parts['a'] == 2 ? 12 : 0);
    }
    const std::int64_t minute = parts['m'].value_or(0);
    const std::int64_t second = parts['s'].value_or(0);
    if (hour > 23 || minute > 59 || second > 59) return std::nullopt;
    moment.nanos =
        (((hour * 3600) + (minute * 60) + second) * kNanosPerSecond) + parts['S'].value_or(0);
  }
  if (const auto offset = parts['Z']) moment.offset = static_cast<std::int32_t>(*offset);
  return moment;
}

std::string TimePattern::print(const Moment& moment) const {
  std::string text;
  for (const Token& token : tokens_) {
    text += token.letter == 0 ? token.literal : print_part(moment, token.letter, token.width);
  }
  return text;
}

}  // namespace wherry
