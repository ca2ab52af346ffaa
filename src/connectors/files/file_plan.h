#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/files/file_kind.h"

namespace wherry::files {

/// How the columns on offer become those of a file.
class FilePlan {
 public:
  /// `like` is a file whose columns the new one has to have, if any; `name` is for messages.
  FilePlan(const FileKind& kind, Offer offer, const Source* like, const std::string& name);

  [[nodiscard]] const std::vector<Demand>& demands() const { return demands_; }
  [[nodiscard]] const Schema& columns() const { return columns_; }

  /// Makes a writer take batches of the columns on offer. It must not outlive the plan.
  [[nodiscard]] std::unique_ptr<Writer> arranging(std::unique_ptr<Writer> writer) const;

 private:
  void follow(const Source& like, Offer offer, const Format& format, const std::string& name);

  std::vector<Demand> demands_;
  Schema columns_;
  std::vector<std::size_t> places_;  // Of each column on offer; none if they are as they come.
};

}  // namespace wherry::files
