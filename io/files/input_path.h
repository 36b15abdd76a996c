// Lists the input files of a run, and detects files that change during it.

#ifndef FTRL_IO_FILES_INPUT_PATH_H_
#define FTRL_IO_FILES_INPUT_PATH_H_

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct ArrowArrayStream;
namespace ftrl {

class RecordedPipe;
class RowSource;

// The properties of a regular file that are compared to detect a change.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified = 0;  // In nanoseconds.
  uint64_t tail_checksum = 0;
};

inline constexpr size_t kFileMagicBytes = 12;

// One input of a run: a file, a pipe, or a source of rows in memory.
struct InputPath {
  // Returns a printable name for use in messages.
  std::string Name() const;
  bool is_in_memory() const { return source != nullptr && !stamp; }
  // Returns true unless the input is known to be readable twice. For rows in
  // memory, only a second attempt shows whether they are a single-pass stream.
  bool may_be_single_pass() const { return !size || is_in_memory(); }

  // Returns the device and inode, which are the same for all paths to one file,
  // or nullopt if the input is not a regular file.
  std::optional<std::pair<uint64_t, uint64_t>> FileId() const {
    if (!stamp) return std::nullopt;
    return std::pair(stamp->device, stamp->inode);
  }

  std::string path;  // `-` is standard input.
  // The size is unset for an input that can be read only once, such as a pipe.
  std::optional<uint64_t> size;
  // If set, the rows come from this source, and `path` is only a name for them.
  std::shared_ptr<RowSource> source = nullptr;
  std::optional<FileStamp> stamp = std::nullopt;  // Taken when it was listed.
  std::string magic = {};    // The first kFileMagicBytes, if `size` is set.
  bool from_folder = false;  // Found in a folder, not named by the user.
  // If set, the bytes of this pipe must be read through it.
  std::shared_ptr<RecordedPipe> recording = nullptr;
};

// Lists the inputs at `paths`, expanding folders recursively in natural order
// and skipping hidden names in them. Fails if a path cannot be read or names a
// folder with no files.
absl::StatusOr<std::vector<InputPath>> ListInputs(
    const std::vector<std::string>& paths);

// Calls `visit` for each file that ListInputs would list for `path`, in the
// same order, without opening any.
absl::Status VisitFiles(
    const std::string& path,
    absl::FunctionRef<absl::Status(const std::string&, const struct stat&)>
        visit);

// Returns whether ListInputs skips a file or folder of this name. Like Spark,
// it skips names that start with `.`, names that start with `_` and contain no
// `=`, and unfinished copies, whose names end in `._COPYING_`.
bool IsHiddenName(absl::string_view name);

// Returns a usage error if any input can be read only once. `who` names, for
// the message, the flag or command that needs to read them again.
absl::Status CheckRereadable(const std::vector<InputPath>& inputs,
                             absl::string_view who);

enum class FileChange : uint8_t {
  kNone,
  kTouched,  // The time changed, but the size and last bytes did not.
  kGrown,
};

// Reports how a file has changed since it was listed. Returns an error, which
// does not include the path, if it has shrunk or been rewritten. Set
// `read_whole` if the file was checked after it was opened and has been read to
// its listed size; it is then no error if another file has taken its name.
absl::StatusOr<FileChange> CheckUnchanged(const InputPath& input,
                                          bool read_whole = false);

// A callback that opens a stream of Arrow record batches at the first row of
// the table `name`, and sets `rows` if the count is known. Both the callback
// and the stream may be called from any thread.
using ArrowOpener = std::function<absl::Status(
    const std::string& name, ArrowArrayStream& stream, int64_t& rows)>;

}  // namespace ftrl

#endif  // FTRL_IO_FILES_INPUT_PATH_H_
