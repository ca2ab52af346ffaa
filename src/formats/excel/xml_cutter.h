#pragma once

#include <memory>
#include <optional>
#include <string>

#include "storage/input.h"

namespace wherry::excel {

/// Cuts XML of any size into runs of whole items, each of which can be parsed by itself.
class XmlCutter {
 public:
  /// The items are all the children of the one element that is named `container`.
  XmlCutter(std::shared_ptr<Input> part, std::string_view container, std::string_view item);

  /// All before the items, with the container's opening tag.
  [[nodiscard]] const std::string& head() const { return head_; }
  /// The namespace prefix of the container, with its colon.
  [[nodiscard]] const std::string& prefix() const { return prefix_; }
  /// A few hundred KB; nothing after the last item.
  std::optional<Bytes> next();
  /// After the last item: the container's closing tag, and all behind it.
  [[nodiscard]] std::string_view tail() const { return text_.view(); }

 private:
  bool read_more();
  void read_head(std::string_view container);
  [[nodiscard]] std::size_t find_last(std::string_view closing_tag) const;

  std::shared_ptr<Input> part_;
  std::unique_ptr<ByteStream> stream_;
  std::string head_;
  std::string prefix_;
  std::string item_end_;
  std::string container_end_;
  Bytes text_;
  bool stream_ended_ = false;
  bool items_ended_ = false;
};

}  // namespace wherry::excel
