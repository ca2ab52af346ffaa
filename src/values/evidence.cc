#include "values/evidence.h"

#include <algorithm>
#include <limits>

#include <arrow/type_traits.h>
#include <fmt/format.h>

#include "core/text.h"
#include "values/moment_text.h"
#include "values/numeral.h"
#include "values/parse_value.h"
#include "values/quick_parse.h"

namespace wherry {
namespace {

enum Seen : std::uint32_t {
  kBlank = 1 << 0,
  kText = 1 << 1,
  kTrueOrFalse = 1 << 2,
  kYes = 1 << 3,
  kNo = 1 << 4,
  kNumber = 1 << 5,
  kDate = 1 << 6,
  kLocalTimestamp = 1 << 7,
  kZonedTimestamp = 1 << 8,
  kTimeOfDay = 1 << 9,
  // Details of numbers and times, which do not decide between those kinds.
  kOnlyPoint = 1 << 10,
  kOnlyComma = 1 << 11,
  kPointOrThousands = 1 << 12,
  kCommaOrThousands = 1 << 13,
  kOnlyDayFirst = 1 << 14,
  kOnlyMonthFirst = 1 << 15,
  kEitherOrder = 1 << 16,
  kNanoseconds = 1 << 17,
  kBeyondNanosecondRange = 1 << 18,
  kPointSurelyGroups = 1 << 19,
  kTypedCell = 1 << 20,
  // Two more kinds, which only some formats have.
  kBytes = 1 << 21,
  kDuration = 1 << 22,
};
constexpr std::uint32_t kBoolean = kTrueOrFalse | kYes | kNo;
constexpr std::uint32_t kTimestamp = kLocalTimestamp | kZonedTimestamp;
constexpr std::uint32_t kKinds =
    kText | kBoolean | kNumber | kDate | kTimestamp | kTimeOfDay | kBytes | kDuration;

enum SeenInNumbers : std::uint8_t {
  kFraction = 1 << 0,
  kBeyondInt64 = 1 << 1,
  kScientific = 1 << 2,
  kNotFinite = 1 << 3,
  kFinite = 1 << 4,
  kNotHowDoublesPrint = 1 << 5,
  kGroupedLikeACode = 1 << 6,  // 192.168.100.200, 555 123 456
};

// Amounts and measurements have few places; a value with more than these came out of a float.
constexpr int kMostPlacesOfAnAmount = 10;
constexpr int kNarrowDecimal = 18;
constexpr int kWideDecimal = 38;

Inference text(bool final, std::string doubt = "") {
  return {.type = {arrow::utf8()}, .final = final, .doubt = std::move(doubt)};
}

template <class Choice>
Choice choose(Choice declared, bool first_seen, Choice first, bool second_seen, Choice second) {
  if (declared != Choice::unknown || first_seen == second_seen) return declared;
  return first_seen ? first : second;
}

}  // namespace

void Evidence::Numbers::add(const Numeral& number) {
  if (number.special != Numeral::Special::none) {
    seen |= kNotFinite;
    return;
  }
  seen |= kFinite;
  if (number.has_fraction) seen |= kFraction;
  if (number.has_exponent) seen |= kScientific;
  if (number.grouped_by == '.' || number.grouped_by == ' ') seen |= kGroupedLikeACode;
  if (!number.has_fraction && !number.fits_int64()) seen |= kBeyondInt64;
  if ((seen & kNotHowDoublesPrint) == 0) {
    const bool surely =
        number.count <= std::numeric_limits<double>::digits10 && !number.has_exponent;
    if (number.padded_fraction || number.grouped_by != 0 ||
        (!surely && !number.to_float<double>(/*any_length=*/false))) {
      seen |= kNotHowDoublesPrint;
    }
  }
  integer_digits = std::max(integer_digits, number.integer_digits());
  scale = std::max(scale, number.written_scale);
}

void Evidence::Numbers::merge(const Numbers& other) {
  seen |= other.seen;
  integer_digits = std::max(integer_digits, other.integer_digits);
  scale = std::max(scale, other.scale);
}

ArrowType Evidence::Numbers::type() const {
  if ((seen & kFinite) == 0) return nullptr;
  if ((seen & (kFraction | kScientific | kNotFinite | kBeyondInt64)) == 0) return arrow::int64();
  const int digits = integer_digits + scale;
  const bool float_like = (seen & (kScientific | kNotFinite)) != 0 || scale > kMostPlacesOfAnAmount;
  if (float_like && (seen & kNotHowDoublesPrint) == 0) return arrow::float64();
  if ((seen & kNotFinite) != 0 || digits > kWideDecimal) return nullptr;
  return digits <= kNarrowDecimal ? arrow::decimal64(kNarrowDecimal, scale)
                                  : arrow::decimal128(kWideDecimal, scale);
}

/// Plain integers, most plain decimals and ISO dates, with the same outcome as the general way.
bool Evidence::add_quickly(Cell cell) {
  quick::PlainNumber number;  // NOLINT(cppcoreguidelines-pro-type-member-init): `scan` sets it all.
  if (std::int32_t days = 0; quick::Date()(cell, days)) {
    seen_ |= kDate | (std::abs(days) >= kNanosecondRangeInDays ? kBeyondNanosecondRange : 0U);
    return true;
  }
  if (hints_.declared.mark == DecimalMark::comma || !number.scan(cell, '.') || number.places == 3)
    return false;
  const bool padded = number.places > 1 && cell.back() == '0';

  double ignored = 0;
  const bool prints_so =
      number.magnitude < digits::kPowersOfTen[15] || quick::Double{'.'}(cell, ignored);
  if (!prints_so && !padded && (with_point_.seen & kNotHowDoublesPrint) == 0) return false;
  if (!prints_so && number.places == 0) return false;

  const Numbers own{.seen = kFinite | (number.places > 0 ? unsigned{kFraction} : 0U) |
                            (padded ? unsigned{kNotHowDoublesPrint} : 0U),
                    .integer_digits = cell[number.sign] == '0' ? 0 : static_cast<int>(number.whole),
                    .scale = static_cast<int>(number.places)};
  seen_ |= kNumber | (number.places > 0 ? kOnlyPoint : 0U);
  with_point_.merge(own);
  if (number.places == 0) with_comma_.merge(own);
  return true;
}

void Evidence::add(Cell cell) {
  if (!add_quickly(cell)) add_carefully(cell);
}

void Evidence::add_carefully(Cell cell) {
  if (cell.empty() && !hints_.empty_is_blank) {
    seen_ |= kText;
    return;
  }
  cell = trim(cell);
  if (cell.empty()) {
    seen_ |= kBlank;
  } else if (equal_ignoring_case(cell, "true") || equal_ignoring_case(cell, "false")) {
    seen_ |= kTrueOrFalse;
  } else if (equal_ignoring_case(cell, "yes")) {
    seen_ |= kYes;
  } else if (equal_ignoring_case(cell, "no")) {
    seen_ |= kNo;
  } else if (!add_number(cell) && !add_moment(cell) && !add_marked(cell)) {
    seen_ |= kText;
    Word word{};
    if (cell.size() < word.size() &&
        (cell.starts_with('#') || std::ranges::none_of(cell, is_digit)))
      cell.copy(word.data(), cell.size());
    word_ = std::max(word_, word);
  }
}

void Evidence::add_typed_cell() { seen_ |= kTypedCell | kOnlyPoint; }

bool Evidence::add_marked(Cell cell) {
  if (hints_.exported && is_hex_literal(cell)) {
    seen_ |= kBytes;
    return true;
  }
  Bytes ignored;
  if (!hints_.typed_cells || cell.back() != 'S' ||
      parse_value(cell, {{arrow::duration(arrow::TimeUnit::MICRO)}}, ignored) != Verdict::ok)
    return false;
  seen_ |= kDuration;
  return true;
}

bool Evidence::add_number(Cell cell) {
  const auto scan = [&](char mark, DecimalMark other) {
    auto number = hints_.declared.mark == other ? std::nullopt : Numeral::scan(cell, mark);
    // Where numbers come in one spelling, another can only be text.

    if (number && ((number->code_like && !hints_.only_numbers) ||
                   (hints_.exported && number->grouped_by != 0)))
      number.reset();
    return number;
  };
  const auto point = scan('.', DecimalMark::comma);
  const bool has_mark = cell.find('.') != Cell::npos || cell.find(',') != Cell::npos;
  const auto comma = point && !has_mark ? point : scan(',', DecimalMark::point);
  if (!point && !comma) return false;
  seen_ |= kNumber;
  if (point) with_point_.add(*point);
  if (comma) with_comma_.add(*comma);
  if (!point || !comma) {
    seen_ |= point ? kOnlyPoint : kOnlyComma;
    if (comma && comma->grouped_by == '.') seen_ |= kPointSurelyGroups;
  } else if (has_mark) {
    seen_ |= point->has_fraction ? kPointOrThousands : kCommaOrThousands;
  }
  return true;
}

bool Evidence::add_moment(Cell cell) {
  const DateOrder declared = hints_.declared.order;
  auto moment = scan_moment(cell, declared);
  const bool year_last =
      cell.size() > 2 && is_digit(cell[0]) && !(is_digit(cell[1]) && is_digit(cell[2]));
  const bool dotted = year_last && (cell[1] == '.' || cell[2] == '.');
  if (declared == DateOrder::unknown && year_last && (moment || !dotted)) {
    const auto day_first = scan_moment(cell, DateOrder::day_first);
    const auto month_first = scan_moment(cell, DateOrder::month_first);
    if (dotted || day_first.has_value() != month_first.has_value()) {
      seen_ |= day_first ? kOnlyDayFirst : kOnlyMonthFirst;
    } else if (day_first && !moment) {
      seen_ |= kEitherOrder;
    }
    if (!moment) moment = day_first ? day_first : month_first;
  }
  if (!moment) return false;

  if (!moment->days) {
    // `12:30` may as well be a score or a duration.
    if (std::ranges::count(cell, ':') < 2 && !is_letter(cell.back())) return false;
    seen_ |= kTimeOfDay;
  } else if (!is_digit(cell.front()) && !is_letter(cell.front())) {
    return false;
  } else if (!moment->nanos) {
    seen_ |= kDate;
  } else {
    seen_ |= moment->offset ? kZonedTimestamp : kLocalTimestamp;
  }
  if (moment->nanos.value_or(0) % 1000 != 0) seen_ |= kNanoseconds;
  if (std::abs(moment->days.value_or(0)) >= kNanosecondRangeInDays) seen_ |= kBeyondNanosecondRange;
  return true;
}

void Evidence::merge(const Evidence& other) {
  hints_.empty_is_blank |= other.hints_.empty_is_blank;
  hints_.decimal_commas |= other.hints_.decimal_commas;
  hints_.semicolons |= other.hints_.semicolons;
  hints_.exported |= other.hints_.exported;
  hints_.typed_cells |= other.hints_.typed_cells;
  hints_.point_in_doubt |= other.hints_.point_in_doubt;
  seen_ |= other.seen_;
  word_ = std::max(word_, other.word_);
  with_point_.merge(other.with_point_);
  with_comma_.merge(other.with_comma_);
}

void Evidence::merge_other_file(const Evidence& other) {
  // A file that would be read with points is not read anew because another one has commas.
  if (spelling().mark == DecimalMark::point || other.spelling().mark == DecimalMark::point)
    seen_ |= kOnlyPoint;
  if (hints_.typed_cells != other.hints_.typed_cells) seen_ |= kTypedCell;
  merge(other);
}

void Evidence::share_hints(std::span<Evidence> columns) {
  const bool commas = std::ranges::any_of(columns, &Evidence::has_decimal_commas);
  const bool points = std::ranges::any_of(columns, [](const Evidence& column) {
    return (column.seen_ & (kKinds | kOnlyPoint)) == (kNumber | kOnlyPoint) &&
           (column.with_point_.seen & kFraction) != 0;
  });
  for (Evidence& column : columns) {
    column.hints_.decimal_commas = commas;
    column.hints_.point_in_doubt = commas || (column.hints_.semicolons && !points);
  }
}

bool Evidence::has_decimal_commas() const {
  return (seen_ & kKinds) == kNumber && spelling().mark == DecimalMark::comma &&
         (with_comma_.seen & kFraction) != 0;
}

bool Evidence::fits_double() const {
  const Numbers& numbers = spelling().mark == DecimalMark::comma ? with_comma_ : with_point_;
  return numbers.integer_digits + numbers.scale <= std::numeric_limits<double>::digits10;
}

bool Evidence::surely_text() const { return (seen_ & kText) != 0; }

Spelling Evidence::spelling() const {
  const auto seen = [&](std::uint32_t what) { return (seen_ & what) != 0; };
  Spelling spelling{choose(hints_.declared.mark, seen(kOnlyPoint), DecimalMark::point,
                           seen(kOnlyComma), DecimalMark::comma),
                    choose(hints_.declared.order, seen(kOnlyDayFirst), DateOrder::day_first,
                           seen(kOnlyMonthFirst), DateOrder::month_first)};
  if (hints_.typed_cells && seen(kTypedCell) && seen(kOnlyPoint)) {
    spelling.mark = DecimalMark::point;
  } else if (hints_.mark_of_texts != DecimalMark::unknown) {
    spelling.mark = hints_.mark_of_texts;
  }
  spelling.iso_too = hints_.typed_cells;
  spelling.hex_bytes = hints_.exported;
  // With nothing against it, `1.234` is what it looks like to every program.
  const bool against = seen(kOnlyComma | kCommaOrThousands) || hints_.point_in_doubt;
  if (spelling.mark == DecimalMark::unknown && seen(kPointOrThousands) && !against) {
    spelling.mark = DecimalMark::point;
  }
  // One stray `1,5` is too little to make thousands of all those.
  const bool thinly_based = hints_.declared.mark == DecimalMark::unknown && !hints_.semicolons &&
                            hints_.mark_of_texts == DecimalMark::unknown &&
                            !seen(kPointSurelyGroups);
  if (spelling.mark == DecimalMark::comma && seen(kPointOrThousands) && thinly_based)
    spelling.mark = DecimalMark::unknown;
  return spelling;
}

bool Evidence::spelling_in_doubt() const {
  const Spelling known = spelling();
  return (known.mark == DecimalMark::unknown &&
          (seen_ & (kPointOrThousands | kCommaOrThousands)) != 0) ||
         (known.order == DateOrder::unknown && (seen_ & kEitherOrder) != 0);
}

Inference Evidence::infer() const {
  Inference inference = infer_from_text();
  if (!hints_.typed_cells || (seen_ & kTypedCell) != 0) return inference;
  if (inference.type.id() == arrow::Type::STRING) return text(inference.final);
  return text(false, "its cells are stored as text; --type converts them");
}

Inference Evidence::infer_from_text() const {
  const std::uint32_t kinds = seen_ & kKinds;
  const auto only = [&](std::uint32_t some) { return (kinds & ~some) == 0; };
  if (kinds == 0) return text(false);
  if (only(kNumber)) return infer_number();
  if (only(kDate | kLocalTimestamp) || only(kZonedTimestamp) || only(kTimeOfDay)) {
    return infer_moment();
  }
  if (kinds == kBytes) return {.type = {arrow::binary()}, .spelling = spelling()};
  if (kinds == kDuration) return {.type = {arrow::duration(arrow::TimeUnit::MICRO)}};
  // A column of nothing but NO may be Norway.
  if (kinds == kTrueOrFalse || kinds == (kYes | kNo)) return {.type = {arrow::boolean()}};
  if (word_[0] != 0 && (kinds & (kNumber | kDate | kTimestamp)) != 0) {
    return text(
        true,
        fmt::format(
            "among its {} is {}; --in-null-text makes such a value NULL, and --type a bad row",
            (kinds & kNumber) != 0 ? "numbers" : "dates", excerpt(word_.data())));
  }
  return text(!only(kYes | kNo));
}

Inference Evidence::infer_number() const {
  // Real numbers say nothing about how their sheet spells those that are text.
  if ((seen_ & kTypedCell) != 0 && (seen_ & kCommaOrThousands) != 0 &&
      hints_.mark_of_texts != DecimalMark::point)
    return text(true,
                "beside its numbers are texts with a comma; --in-decimal-mark point takes it for a "
                "thousands separator");
  if ((seen_ & kOnlyPoint) != 0 && (seen_ & kOnlyComma) != 0) {
    return text(true, "some of its numbers have a decimal point, and others a comma");
  }
  if (spelling_in_doubt()) {
    return text(false,
                "its numbers could have a decimal mark or a thousands separator; "
                "say which with --in-decimal-mark point or comma");
  }
  const Spelling known = spelling();
  const Numbers& numbers = known.mark == DecimalMark::comma ? with_comma_ : with_point_;
  const bool may_be_codes = (numbers.seen & (kGroupedLikeACode | kFraction)) == kGroupedLikeACode &&
                            hints_.declared.mark == DecimalMark::unknown && !hints_.decimal_commas;
  if (may_be_codes) {
    return text(false,
                "its values could be codes or grouped numbers; for numbers, give "
                "--in-decimal-mark");
  }
  const ArrowType type = numbers.type();
  return type ? Inference{.type = {type}, .spelling = known} : text(false);
}

Inference Evidence::infer_moment() const {
  if ((seen_ & kOnlyDayFirst) != 0 && (seen_ & kOnlyMonthFirst) != 0) {
    return text(true, "some of its dates have the day first, and others the month");
  }
  if (spelling_in_doubt()) {
    return text(false,
                "its dates could have the day or the month first; "
                "say which with --in-date-order day-first or month-first");
  }
  const bool fine = (seen_ & kNanoseconds) != 0;
  if (fine && (seen_ & kBeyondNanosecondRange) != 0) return text(true);
  const auto unit = fine ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO;
  ArrowType type = arrow::date32();
  if ((seen_ & kTimeOfDay) != 0) type = arrow::time64(unit);
  if ((seen_ & kTimestamp) != 0) {
    type = arrow::timestamp(unit, (seen_ & kZonedTimestamp) != 0 ? "UTC" : "");
  }
  return {.type = {type}, .spelling = spelling()};
}

void apply_evidence(Column& column, const Evidence& evidence, bool complete) {
  Inference inference = evidence.infer();
  column.type = std::move(inference.type);
  column.oddly_spelled = inference.spelling.hex_bytes && (column.type.id() == arrow::Type::BINARY ||
                                                          arrow::is_decimal(column.type.id()));
  column.doubt = std::move(inference.doubt);
  column.guessed = !complete && !inference.final;
  column.evidence = std::make_shared<Evidence>(evidence);
}

}  // namespace wherry
