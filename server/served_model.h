// Holds a model that is served under a name, and reloads it when its file
// changes.

#ifndef FTRL_SERVER_SERVED_MODEL_H_
#define FTRL_SERVER_SERVED_MODEL_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "io/observer.h"
#include "model/scorer.h"
#include "server/cell_counter.h"

namespace ftrl {

// The result of loading the model file once. A request uses a single version
// from start to finish, even if a reload happens meanwhile.
struct ModelVersion {
  Scorer scorer;
  // The model's schema, plus the columns that only earlier versions had.
  // Clients may still send those, so they are accepted and ignored.
  Schema request_schema;
  CountedColumns columns;
  std::string fingerprint;
  // The modification time of the file.
  absl::Time written;
  // The number of versions that were loaded before this one.
  uint64_t reloads;
};

// Only one thread may call Load and ReloadIfChanged. Any thread may call the
// const methods at the same time.
class ServedModel {
 public:
  ServedModel(std::string name, std::string path)
      : name_(std::move(name)), path_(std::move(path)) {}

  const std::string& name() const { return name_; }
  // Returns the current version, or null until a Load has succeeded.
  std::shared_ptr<const ModelVersion> version() const;
  uint64_t failed_reloads() const { return failed_reloads_; }

  // Loads the file as the new current version. On failure, the current version
  // is unchanged.
  absl::Status Load(int threads);
  // Reloads the model if its file has changed or `forced` is true, and reports
  // the outcome to `observer`. After a failure, later calls retry from time to
  // time, since the cause may be temporary. A Load must have succeeded first.
  void ReloadIfChanged(bool forced, Observer& observer);

 private:
  // The file attributes that are compared to detect a change.
  struct FileStamp {
    bool operator==(const FileStamp&) const = default;

    uint64_t device = 0;
    uint64_t inode = 0;
    int64_t size = 0;
    absl::Time modified;
    absl::Time changed;
  };

  // Returns a default FileStamp if the path is not a regular file.
  FileStamp ReadStamp() const;

  const std::string name_;
  const std::string path_;
  FileStamp last_tried_;
  absl::Time retry_at_ = absl::InfiniteFuture();
  std::atomic<uint64_t> failed_reloads_ = 0;
  mutable std::mutex mutex_;
  std::shared_ptr<const ModelVersion> version_;  // Guarded by `mutex_`.
};

using ServedModels = std::deque<ServedModel>;

}  // namespace ftrl

#endif  // FTRL_SERVER_SERVED_MODEL_H_
