// What all the commands of the library take and give.

#ifndef FTRL_TRAINER_RUN_H_
#define FTRL_TRAINER_RUN_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/file_system.h"
#include "io/input_file.h"
#include "io/observer.h"
#include "io/output_file.h"
#include "trainer/run.pb.h"

namespace ftrl {

struct Environment {
  Observer& observer;
  const StopFlag& stop;
  FileSystem& disk = Disk();
};

// Weighted, in nats; unset where undefined.
struct Quality {
  std::optional<double> log_loss;
  std::optional<double> auc;
  std::optional<double> normalized_entropy;
  std::optional<double> calibration;
};

struct Candidate {
  LearningSettings settings;
  Quality quality;
  uint64_t nonzero_weights = 0;
  double hedge_weight = 0;
  bool on_frontier = false;
  bool chosen = false;
};

struct Tuning {
  std::vector<Candidate> candidates;  // The best first.
  std::optional<double> mixture_log_loss;
  double hedge_eta = 1;
};

// A field is set where it applies to the command.
struct Summary {
  uint64_t rows = 0;  // Of one pass, without the skipped ones.
  std::optional<uint64_t> positives;
  std::optional<uint64_t> skipped_rows;
  std::optional<Quality> quality;
  std::optional<uint64_t> nonzero_weights;
  std::optional<uint64_t> fingerprint;
  std::optional<Tuning> tuning;
  double seconds = 0;
  uint64_t rows_read = 0;  // By this process, over all passes.
  // The slowest stage, and what would speed it up.
  std::string limited_by;
  std::string advice;
};

class Stopwatch {
 public:
  double Seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

absl::StatusOr<int> ThreadCount(const RunOptions& options);

// Where a model goes; nowhere, aloud, if no path was `given`.
absl::StatusOr<std::unique_ptr<OutputFile>> CreateModelOutput(
    bool given, const std::string& path, const Environment& environment);

struct NamedPath {
  absl::string_view flag;
  std::string path;  // Empty if it was not given.
};

// Refuses an output that is also an input, one of `also_read`, or another
// output.
absl::Status CheckOutputsApart(const std::vector<NamedPath>& outputs,
                               const std::vector<InputPath>& inputs,
                               std::vector<NamedPath> also_read = {});

}  // namespace ftrl

#endif  // FTRL_TRAINER_RUN_H_
