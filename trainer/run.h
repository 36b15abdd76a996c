// What all the commands of the library share: the environment that they run in,
// and the checks of their outputs.

#ifndef FTRL_TRAINER_RUN_H_
#define FTRL_TRAINER_RUN_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/base/machine.h"
#include "io/base/status_macros.h"
#include "io/base/team.h"
#include "io/files/file_system.h"
#include "io/files/input_path.h"
#include "io/formats/output_checks.h"
#include "io/formats/table_folders.h"
#include "io/observer.h"
#include "model/scorer.h"
#include "trainer/run.pb.h"
#include "trainer/summary.h"

namespace ftrl {

// Finds the rows and the models that the paths in a request name. By default it
// knows only files; a front end can give it readers and objects in memory.
struct Catalog {
  // Returns a catalog that knows only files. It is never destroyed.
  static const Catalog& Files();

  // Lists the files in and under `paths`, keeping only the live files of a
  // Delta or Iceberg table. A name in `named_rows` must be the only path.
  absl::StatusOr<std::vector<InputPath>> FindRows(
      const std::vector<std::string>& paths) const;
  absl::StatusOr<std::vector<InputPath>> FindRows(
      const google::protobuf::RepeatedPtrField<std::string>& paths) const {
    return FindRows(std::vector(paths.begin(), paths.end()));
  }
  // Returns the entry of `named_scorers` for `path`, or else loads that file.
  absl::StatusOr<Scorer> LoadScorer(const std::string& path,
                                    const RunOptions& run,
                                    ModelNeeds needs) const;

  ArrowOpener open_parquet;  // If unset, Parquet files are refused.
  TableLister list_table;    // If unset, Delta and Iceberg tables are refused.
  std::map<std::string, InputPath> named_rows;
  std::map<std::string, Scorer> named_scorers;
};

// What a command uses of the process around it. All of it must outlive the
// call.
struct Environment {
  Observer& observer;
  const StopFlag& stop;
  FileSystem& disk = Disk();
  const Catalog& catalog = Catalog::Files();
  // Only Train takes a team. Every rank makes the same request, and rank 0 gets
  // the results. After an error the other ranks may be waiting, so the caller
  // must end them.
  Team* team = nullptr;
  // Whether rows that no longer fit a model stop a run on regular files. They
  // only give a warning in a library, whose batch may be any subset.
  bool stops_on_drift = false;
  // If set, it gets each publication of a follower in place of the observer.
  std::function<absl::Status(const Publication&)> on_publication = nullptr;
};

// Warns if `input` has any flag set. Call it when the request has no rows for
// them to apply to, because `missing_flag` was not given.
void WarnOfUnusedInputFlags(const InputOptions& input,
                            absl::string_view missing_flag, Observer& observer);

// Checks `options`, and returns the number of threads to use.
absl::StatusOr<int> ThreadCount(const RunOptions& options);

// An observer that forwards warnings, and drops notes and progress.
class WarningsOnly : public Observer {
 public:
  explicit WarningsOnly(Observer& observer) : observer_(observer) {}
  void Warn(absl::string_view message) override { observer_.Warn(message); }

 private:
  Observer& observer_;
};

// An observer that forwards everything to that of `outer`, and also keeps the
// warnings for a report. If that observer is itself a WarningLog, this one
// starts with a copy of its warnings.
class WarningLog final : public Observer {
 public:
  enum class Repeats : bool { kForward, kDrop };

  explicit WarningLog(const Environment& outer,
                      Repeats repeats = Repeats::kForward);
  WarningLog(const WarningLog&) = delete;
  WarningLog& operator=(const WarningLog&) = delete;

  // Returns the outer environment with this log as its observer.
  const Environment& environment() const { return environment_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  void Note(absl::string_view message) override;
  void Warn(absl::string_view message) override;
  void Advance(const Progress& progress) override { outer_.Advance(progress); }

 private:
  bool Forwards(absl::string_view message) {
    return repeats_ == Repeats::kForward || seen_.emplace(message).second;
  }

  Observer& outer_;
  const Repeats repeats_;
  const Environment environment_;
  std::vector<std::string> warnings_;
  std::set<std::string> seen_;
};

// A path, and the flag that names it in error messages.
struct NamedPath {
  absl::string_view flag;
  std::string path;  // Empty if the flag was not given.
  // What will be written. It is set for outputs that replace an existing file.
  std::optional<OutputKind> kind = std::nullopt;
};

// Returns the kind of file that the request writes to `-o`.
template <typename Request>
OutputKind OutputKindOf(const Request& request) {
  if constexpr (std::is_same_v<Request, ExportRequest>)
    return request.text() ? OutputKind::kTextExport : OutputKind::kExport;
  return std::is_same_v<Request, PredictRequest>    ? OutputKind::kPredictions
         : std::is_same_v<Request, GenerateRequest> ? OutputKind::kRows
         : std::is_same_v<Request, PackRequest>     ? OutputKind::kPacked
                                                    : OutputKind::kModel;
}

// Returns every output that this type of request can have. The path is empty
// for those that were not asked for.
template <typename Request>
std::vector<NamedPath> OutputsOf(const Request& request) {
  std::vector<NamedPath> outputs;
  if constexpr (requires { request.output(); })
    outputs.push_back({"-o", request.output(), OutputKindOf(request)});
  if constexpr (requires { request.predictions(); })
    outputs.push_back(
        {"--predictions", request.predictions(), OutputKind::kPredictions});
  if constexpr (requires { request.report(); })
    outputs.push_back({"--report", request.report(), OutputKind::kReport});
  if constexpr (requires { request.write_config(); })
    outputs.push_back(
        {"--write-config", request.write_config(), OutputKind::kConfig});
  if constexpr (requires { request.following(); })
    outputs.push_back(
        {"--publish", request.following().publish(), OutputKind::kExport});
  if constexpr (requires { request.checkpoint(); })
    outputs.push_back({"--checkpoint", request.checkpoint().path()});
  return outputs;
}

// Refuses an output that is also an input, one of `also_read`, or another
// output.
absl::Status CheckOutputsApart(const std::vector<NamedPath>& outputs,
                               const std::vector<InputPath>& inputs,
                               const std::vector<NamedPath>& also_read = {});

// Refuses an output that would replace a file of another kind, or whose name
// suggests another format.
absl::Status CheckOutputKinds(const std::vector<NamedPath>& outputs);

// Makes both checks above, or only the first under --force. Every command calls
// this before it writes anything.
template <typename Request>
absl::Status CheckOutputs(const Request& request,
                          const std::vector<InputPath>& inputs,
                          const std::vector<NamedPath>& also_read = {}) {
  FTRL_RETURN_IF_ERROR(
      CheckOutputsApart(OutputsOf(request), inputs, also_read));
  return request.run().force() ? absl::OkStatus()
                               : CheckOutputKinds(OutputsOf(request));
}

}  // namespace ftrl

#endif  // FTRL_TRAINER_RUN_H_
