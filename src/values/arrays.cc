#include "values/arrays.h"

#include <arrow/array/array_dict.h>
#include <arrow/array/builder_base.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/util/bitmap_ops.h>
#include <arrow/util/ree_util.h>
#include <simdutf.h>

#include "core/error.h"
#include "core/text.h"
#include "values/type_names.h"

namespace wherry {
namespace {

Array take(const Array& values, const Array& indices) {
  return check(arrow::compute::Take(to_plain(values), indices)).array();
}

Array expand_runs(const Array& array) {
  const arrow::ArraySpan span(*array);
  Bytes indices;
  auto* out = indices.reset_as<std::int64_t>(array->length);
  for (std::int64_t row = 0; row < array->length; ++row) {
    out[row] = arrow::ree_util::FindPhysicalIndex(span, row, span.offset);
  }
  return take(array->child_data[1],
              arrow::ArrayData::Make(arrow::int64(), array->length, {nullptr, indices.release()}));
}

}  // namespace

Array to_plain(const Array& array) {
  const ArrowType plain = plain_type(array->type);
  if (plain == array->type) return array;
  switch (array->type->id()) {
    case arrow::Type::DICTIONARY:
      return take(array->dictionary, arrow::DictionaryArray(array).indices()->data());
    case arrow::Type::RUN_END_ENCODED: return expand_runs(array);
    case arrow::Type::EXTENSION: return to_plain(arrow::ExtensionArray(array).storage()->data());
    default: return check(arrow::compute::Cast(array, plain)).array();
  }
}

void check_utf8(const arrow::ArrayData& array, const std::string& column, Faults& faults) {
  if (array.length == 0) return;
  const TextArray text(array);
  const std::string_view all = text.rows(0, array.length);
  if (simdutf::validate_ascii(all.data(), all.size())) return;
  const bool valid_when_joined = simdutf::validate_utf8(all.data(), all.size());
  for_each_valid(array, 0, array.length, [&](std::int64_t row) {
    const std::string_view value = text[row];
    // Then a value can be wrong only if a character runs on from it into the next.
    const bool runs_on =
        value.end() != all.end() && (load<std::uint8_t>(value.end()) & 0xc0) == 0x80;
    if ((valid_when_joined && !runs_on) || simdutf::validate_utf8(value.data(), value.size()))
      return;
    faults.push_back({row, column, fmt::format("{} is not valid UTF-8", excerpt(value))});
  });
}

Array without_tags(const Array& mixed) {
  const TextArray values(*mixed);
  Bytes offsets;
  Bytes text;
  auto* ends = offsets.reset_as<std::int32_t>(mixed->offset + mixed->length + 1);
  ends = std::fill_n(ends, mixed->offset + 1, 0);
  for (std::int64_t row = 0; row < mixed->length; ++row) {
    if (mixed->IsValid(row)) text.append(values[row].substr(1));
    ends[row] = static_cast<std::int32_t>(text.size());
  }
  return arrow::ArrayData::Make(mixed->type, mixed->length,
                                {mixed->buffers[0], offsets.release(), text.release()},
                                mixed->GetNullCount(), mixed->offset);
}

Array padded(const Array& array) {
  if (!arrow::is_binary_like(array->type->id()) || array->length == 0) return array;
  const auto* offsets = array->GetValues<std::int32_t>(1);
  const auto& buffer = array->buffers[2];
  if (buffer && offsets[array->length] + std::int64_t{kSlack} <= buffer->capacity()) return array;

  Bytes text;
  text.append(TextArray(*array).rows(0, array->length));
  Bytes moved;
  std::transform(offsets, offsets + array->length + 1,
                 moved.reset_as<std::int32_t>(array->length + 1),
                 [first = offsets[0]](std::int32_t offset) { return offset - first; });
  std::shared_ptr<arrow::Buffer> validity;
  if (array->MayHaveNulls()) {
    validity = check(arrow::internal::CopyBitmap(
        arrow::default_memory_pool(), array->buffers[0]->data(), array->offset, array->length));
  }
  return arrow::ArrayData::Make(array->type, array->length,
                                {validity, moved.release(), text.release()}, array->GetNullCount());
}

}  // namespace wherry
