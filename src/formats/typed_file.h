#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/contract.h"
#include "formats/format.h"
#include "values/json_printer.h"

namespace wherry {

/// What Parquet and Arrow files share as sources: a schema of their own, and Arrow arrays.
class TypedFileSource : public Source {
 public:
  [[nodiscard]] SourceTraits traits() const override;
  [[nodiscard]] Schema schema() const override { return columns_; }
  Schema start(const ReadPlan& plan) override;
  void finish() override { input_->check_unchanged(); }

  /// Makes a batch from the arrays of `fields()`. Text that is not UTF-8 gets a fault.
  [[nodiscard]] Batch make_batch(std::vector<Array> arrays, std::int64_t rows,
                                 std::int64_t first_position) const;
  /// The file's columns that this pass needs, each once, in the file's order.
  [[nodiscard]] const std::vector<int>& fields() const { return fields_; }
  [[nodiscard]] Input& input() const { return *input_; }

  /// Runs a call into the format's library, and names the file if it fails.
  template <class Call>
  [[nodiscard]] auto guarded(Call call) const {
    try {
      return call();
    } catch (const std::exception& error) {
      context_.stop_if_cancelled();
      fail("cannot read {} as {}: {}", input_->name(), format_, error.what());
    }
  }

 protected:
  TypedFileSource(const FileToRead& file, std::string format)
      : input_(file.input), context_(file.context), format_(std::move(format)) {}

  void set_schema(const arrow::Schema& schema);
  [[nodiscard]] const ReadPlan& plan() const { return plan_; }

 private:
  std::shared_ptr<Input> input_;
  const Context& context_;
  std::string format_;
  Schema columns_;
  std::vector<std::string> notes_;
  ReadPlan plan_;
  std::vector<int> fields_;
  JsonOrigin::Names field_names_;
};

}  // namespace wherry
