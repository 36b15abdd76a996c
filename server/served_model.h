// A model that is served under a name, and follows its file.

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

namespace ftrl {

// One loading of the file. A request uses just one.
struct ModelVersion {
  Scorer scorer;
  // The model's schema, and as ignored columns all that only earlier editions
  // had, since clients may still send those.
  Schema request_schema;
  std::string fingerprint;
  absl::Time written;
  uint64_t reloads;
};

// One thread may load and watch it, while any others read it.
class ServedModel {
 public:
  ServedModel(std::string name, std::string path)
      : name_(std::move(name)), path_(std::move(path)) {}

  const std::string& name() const { return name_; }
  // Null until a Load has succeeded.
  std::shared_ptr<const ModelVersion> version() const;
  uint64_t failed_reloads() const { return failed_reloads_; }

  // After an error, the edition is as it was.
  absl::Status Load(int threads);
  // Loads again if the file has changed, or if `forced`, and says how that
  // went.
  // After a failure it keeps trying, since the cause may pass.
  void Follow(bool forced, Observer& observer);

 private:
  // The device, the inode, the size, and when it was written and last changed.
  struct FileStamp {
    bool operator==(const FileStamp&) const = default;

    uint64_t device = 0;
    uint64_t inode = 0;
    int64_t size = 0;
    absl::Time modified;
    absl::Time changed;
  };

  // Zeros if it is no regular file.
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
