#include "trainer/run.h"

#include <sys/stat.h>

#include "google/protobuf/util/message_differencer.h"
#include "io/base/limits.h"
#include "io/base/machine.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/file_system.h"
#include "io/files/input_file.h"
#include "io/files/output_file.h"
#include "io/formats/format_table.h"
#include "io/memory/arrow_rows.h"

namespace ftrl {

WarningLog::WarningLog(const Environment& outer, Repeats repeats)
    : outer_(outer.observer),
      repeats_(repeats),
      environment_{*this,         outer.stop, outer.disk,
                   outer.catalog, outer.team, outer.stops_on_drift} {
  if (const auto* const log = dynamic_cast<const WarningLog*>(&outer_))
    warnings_ = log->warnings_;
}

void WarningLog::Note(absl::string_view message) {
  if (Forwards(message)) outer_.Note(message);
}

void WarningLog::Warn(absl::string_view message) {
  if (!Forwards(message)) return;
  warnings_.emplace_back(message);
  outer_.Warn(message);
}

void WarnOfUnusedInputFlags(const InputOptions& input,
                            absl::string_view missing_flag,
                            Observer& observer) {
  if (!google::protobuf::util::MessageDifferencer::Equivalent(input,
                                                              InputOptions()))
    observer.Warn(absl::StrCat(
        "the input options do nothing here: there is no ", missing_flag));
}

absl::StatusOr<int> ThreadCount(const RunOptions& options) {
  const auto in_range = [](uint32_t n) { return n >= 1 && n <= kMaxThreads; };
  if (options.has_threads() && !in_range(options.threads())) {
    return UsageError("--threads must be from 1 to ", kMaxThreads);
  }
  if (options.has_learner_threads() && !in_range(options.learner_threads())) {
    return UsageError("--learner-threads must be from 1 to ", kMaxThreads);
  }
  if (options.block_bytes() < 1 || options.block_bytes() > kMaxRowBytes) {
    return UsageError("block_bytes must be from 1 to ", kMaxRowBytes);
  }
  return options.has_threads() ? static_cast<int>(options.threads())
                               : UsableCores();
}

const Catalog& Catalog::Files() {
  static const auto* const files = new Catalog();
  return *files;
}

absl::StatusOr<std::vector<InputPath>> Catalog::FindRows(
    const std::vector<std::string>& paths) const {
  if (paths.size() == 1 && named_rows.contains(paths[0]))
    return std::vector{named_rows.at(paths[0])};
  FTRL_ASSIGN_OR_RETURN(std::vector<InputPath> inputs, ListInputs(paths));
  FTRL_RETURN_IF_ERROR(KeepLiveFiles(list_table, inputs));
  for (InputPath& input : inputs) {
    if (open_parquet && IsParquet(input.magic))
      input = ArrowInput(input, open_parquet);
  }
  return inputs;
}

absl::StatusOr<Scorer> Catalog::LoadScorer(const std::string& path,
                                           const RunOptions& run,
                                           ModelNeeds needs) const {
  if (named_scorers.contains(path)) return named_scorers.at(path);
  FTRL_ASSIGN_OR_RETURN(const int threads, ThreadCount(run));
  return Scorer::Load(path, threads, needs);
}

absl::Status CheckOutputKinds(const std::vector<NamedPath>& outputs) {
  for (const NamedPath& output : outputs) {
    if (output.path.empty() || !output.kind) continue;
    absl::Status status = CheckMayReplace(output.path, *output.kind);
    status.Update(CheckOutputName(output.path, *output.kind));
    if (!status.ok())
      return UsageError(output.flag, " ", Printable(output.path), ": ",
                        status.message(),
                        ". Name another file, or give --force");
  }
  return absl::OkStatus();
}

absl::Status CheckOutputsApart(const std::vector<NamedPath>& outputs,
                               const std::vector<InputPath>& inputs,
                               const std::vector<NamedPath>& also_read) {
  std::vector<NamedPath> written;
  for (const NamedPath& output : outputs) {
    if (output.path.empty()) continue;
    const std::optional<int> descriptor = OutputDescriptor(output.path);
    // Check the descriptor now. If it is closed, its number could later be
    // reused for a file that this run opens.
    if (descriptor)
      FTRL_RETURN_IF_ERROR(
          WriteError(output.path, WriteToDescriptor(*descriptor).status()));
    const std::string path = output.path == "-" ? "/dev/stdout" : output.path;
    const auto check = [&](absl::string_view flag, bool same) {
      return same ? UsageError(output.flag, " ", Printable(output.path),
                               " is also used as ", flag, ". Name another file")
                  : absl::OkStatus();
    };
    const auto overwrites = [&](const std::string& read) {
      return !read.empty() && SameFile(path, read == "-" ? "/dev/stdin" : read);
    };

    for (const NamedPath& read : also_read)
      FTRL_RETURN_IF_ERROR(check(read.flag, overwrites(read.path)));
    // There may be thousands of inputs, so compare their known inodes first to
    // avoid a system call for each.
    struct stat info = {};
    const bool exists = stat(path.c_str(), &info) == 0;
    for (const InputPath& input : inputs) {
      FTRL_RETURN_IF_ERROR(
          check("an input", exists && input.stamp &&
                                input.stamp->inode == info.st_ino &&
                                overwrites(input.path)));
    }
    for (const NamedPath& other : written) {
      // Writes to descriptors append, so the user may mean two of them to share
      // a file.
      const bool shares =
          descriptor && OutputDescriptor(other.path)
              ? output.path == "-" && other.path == "-"
              : SameFile(path, other.path == "-" ? "/dev/stdout" : other.path);
      FTRL_RETURN_IF_ERROR(check(other.flag, shares));
    }
    written.push_back(output);
  }
  return absl::OkStatus();
}

}  // namespace ftrl
