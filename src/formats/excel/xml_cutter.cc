#include "formats/excel/xml_cutter.h"

#include <utility>
#include <vector>

#include "core/error.h"
#include "core/limits.h"
#include "formats/excel/xml.h"
#include "storage/encoding.h"

namespace wherry::excel {
namespace {

constexpr auto kNowhere = std::string_view::npos;

/// Where the comments and CDATA sections begin and end: what looks like a tag is none in there.
std::vector<std::pair<std::size_t, std::size_t>> literal_parts(std::string_view text) {
  std::vector<std::pair<std::size_t, std::size_t>> parts;
  for (std::size_t at = text.find('!', 1); at != kNowhere; at = text.find('!', at)) {
    if (text[at - 1] != '<') {
      ++at;
      continue;
    }
    const std::size_t end = text.find(text.substr(at).starts_with("![") ? "]]>" : "-->", at);
    parts.emplace_back(std::exchange(at, end), end);
  }
  return parts;
}

}  // namespace

XmlCutter::XmlCutter(std::shared_ptr<Input> part, std::string_view container, std::string_view item)
    : part_(decode(std::move(part), "").utf8), stream_(part_->stream(0)) {
  read_head(container);
  item_end_ = fmt::format("</{}{}>", prefix_, item);
  container_end_ = fmt::format("</{}{}", prefix_, container);
}

bool XmlCutter::read_more() {
  if (stream_ended_) return false;
  if (std::cmp_greater(text_.size(), limit::kRecordBytes))
    fail("{} has an element longer than the limit of {} MiB", part_->name(),
         limit::kRecordBytes / kMiB);
  const std::size_t count = std::max<std::size_t>(256 * kKiB, text_.size());
  stream_ended_ = !read_into(text_, *stream_, count);
  return true;
}

void XmlCutter::read_head(std::string_view container) {
  while (read_more()) {
    const std::string_view text = text_.view();
    for (std::size_t at = 0, end = 0; (at = text.find('<', end)) != kNowhere;) {
      end = text.substr(at).starts_with("<!--") ? text.find("-->", at) : text.find('>', at);
      if (end == kNowhere) break;
      const std::string_view name =
          text.substr(at + 1, text.find_first_of(" \t\r\n/>", at) - at - 1);
      if (local_name(name) != container) continue;
      prefix_ = name.substr(0, name.size() - container.size());
      head_ = text.substr(0, end + 1);
      items_ended_ = head_.ends_with("/>");
      text_.drop_front(head_.size());
      return;
    }
  }
  if (text_.view().find('<') == kNowhere) fail("{} is damaged: it holds no XML", part_->name());
  parse_xml(text_.view(), part_->name());
  items_ended_ = true;
}

std::size_t XmlCutter::find_last(std::string_view closing_tag) const {
  const auto literals = literal_parts(text_.view());
  std::size_t at = text_.view().rfind(closing_tag);
  for (auto part = literals.rbegin(); part != literals.rend() && at != kNowhere; ++part) {
    if (at >= part->first && at < part->second) at = text_.view().rfind(closing_tag, part->first);
  }
  return at;
}

std::optional<Bytes> XmlCutter::next() {
  if (items_ended_) return std::nullopt;
  std::size_t end = kNowhere;
  while (end == kNowhere) {
    read_more();
    items_ended_ = stream_ended_;
    end = find_last(items_ended_ ? container_end_ : item_end_);
    if (end == kNowhere && items_ended_) fail("{} is damaged: its XML is cut off", part_->name());
  }
  if (!items_ended_) end += item_end_.size();
  Bytes items = std::exchange(text_, Bytes(text_.view().substr(end)));
  items.truncate(end);
  return items;
}

}  // namespace wherry::excel
