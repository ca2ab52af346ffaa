#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/connector.h"
#include "storage/input.h"
#include "storage/output.h"

namespace wherry {

/// Files on their way into a folder. Destroying it before `commit` discards them.
class StagedFolder {
 public:
  virtual ~StagedFolder() = default;
  /// Paths are inside the folder. The caller prepares the file, and does not commit it. Called by
  /// many threads at once.
  virtual std::shared_ptr<Output> create(const std::string& path) = 0;
  /// `kept` and `removed` are the files that the set had before.
  virtual void commit(std::span<const std::string> kept, std::span<const std::string> removed) = 0;
};

/// A place that keeps bytes under paths.
class Store {
 public:
  virtual ~Store() = default;

  /// The files that a path, a folder or a pattern stands for, in order. Fails if there is none.
  virtual std::vector<std::shared_ptr<Input>> find(const std::string& path) = 0;
  /// What is in a folder, or matches a pattern.
  virtual std::vector<Entry> list(const std::string& path) = 0;

  /// The file that a write to `path` would replace, if any. Fails if no file can be written there.
  virtual std::shared_ptr<Input> existing(const std::string& path) = 0;
  /// Whether what is written to `path` can be taken back.
  [[nodiscard]] virtual bool stages(const std::string& path) const = 0;
  /// Locks the path against other runs, and begins a file that will replace it.
  virtual std::shared_ptr<Output> create(const std::string& path) = 0;

  /// The files at any depth, as paths inside the folder. Fails if it is something else.
  virtual std::vector<std::string> contents(const std::string& folder) = 0;
  /// Locks the folder against other runs.
  virtual std::unique_ptr<StagedFolder> create_folder(const std::string& folder) = 0;
};

/// Refuses a URL whose scheme no store has.
std::unique_ptr<Store> store_for(const Address& address, Context& context);

}  // namespace wherry
