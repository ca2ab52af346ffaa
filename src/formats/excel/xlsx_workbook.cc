#include <mutex>

#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"
#include "formats/excel/package.h"
#include "formats/excel/row_xml.h"
#include "formats/excel/workbook.h"
#include "formats/excel/xml.h"

namespace wherry::excel {
namespace {

class XlsxWorkbook final : public Workbook {
 public:
  explicit XlsxWorkbook(std::shared_ptr<Input> input)
      : package_(std::move(input)), styles_(package_.read_styles()), sheets_(package_.tabs()) {
    std::erase_if(sheets_, [](const Package::Sheet& tab) { return tab.path.empty(); });
  }

  [[nodiscard]] std::vector<std::string> sheets() const override {
    std::vector<std::string> names;
    names.reserve(sheets_.size());
    for (const Package::Sheet& sheet : sheets_) names.push_back(sheet.name);
    return names;
  }

  SheetStream open(std::size_t sheet, bool with_texts) override {
    if (with_texts) load_strings();
    return [this, strings = with_texts ? strings_.get() : nullptr,
            name = package_.name() + '#' + printable(sheets_[sheet].name),
            stream = std::make_shared<RowXmlStream>(
                package_.open(sheets_[sheet].path))]() -> std::optional<Stretch> {
      auto next = stream->next();
      if (!next) return std::nullopt;
      const auto xml = std::make_shared<RowXml>(*std::move(next));
      return Stretch{std::ssize(xml->text),
                     [=, this] { return parse_rows(*xml, styles_, strings, name); }};
    };
  }

 private:
  void load_strings() {
    const std::scoped_lock lock(mutex_);
    if (strings_) return;
    SharedStrings strings;
    if (const std::string path = package_.path_of("sharedStrings"); !path.empty()) {
      const auto part = package_.open(path);
      XmlCutter cutter(part, "sst", "si");
      while (const auto items = cutter.next()) {
        for (const pugi::xml_node item : parse_xml(items->view(), part->name())) {
          if (!is_named(item, "si")) continue;
          append_rich_text(item, strings.text());
          strings.end_text();
        }
        if (strings.bytes() > limit::kSharedStringBytes) {
          fail("{} holds more than the limit of {} MiB of text", part->name(),
               limit::kSharedStringBytes / kMiB);
        }
      }
    }
    strings_ = std::make_unique<SharedStrings>(std::move(strings));
  }

  Package package_;
  Styles styles_;
  std::vector<Package::Sheet> sheets_;
  std::mutex mutex_;
  std::unique_ptr<SharedStrings> strings_;
};

}  // namespace

std::shared_ptr<Workbook> open_xlsx(std::shared_ptr<Input> input) {
  return std::make_shared<XlsxWorkbook>(std::move(input));
}

}  // namespace wherry::excel
