// The inputs of a run: finding them, and noticing that they have changed.

#ifndef FTRL_IO_FILES_INPUT_PATH_H_
#define FTRL_IO_FILES_INPUT_PATH_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct ArrowArrayStream;

namespace ftrl {

class RowSource;

// Enough of a regular file to notice that it has changed.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified = 0;  // In nanoseconds.
  uint64_t tail_checksum = 0;
};

inline constexpr size_t kFileMagicBytes = 12;

struct InputPath {
  // For messages.
  std::string Name() const;

  // The same for all the names of one regular file; unset for other inputs.
  std::optional<std::pair<uint64_t, uint64_t>> FileId() const {
    if (!stamp) return std::nullopt;
    return std::pair(stamp->device, stamp->inode);
  }

  std::string path;  // `-` is standard input.
  // Unset for what can be read only once, such as a pipe.
  std::optional<uint64_t> size;
  // If set, it gives the rows, and `path` need only name them.
  std::shared_ptr<RowSource> source = nullptr;
  std::optional<FileStamp> stamp = std::nullopt;  // From when it was listed.
  std::string magic = {};    // The first kFileMagicBytes, if it has a size.
  bool from_folder = false;  // It was found, not named.
};

// Replaces each folder with the files in and under it, in natural order,
// leaving out what Spark does: names that start with `.`, or with `_` unless
// they hold a `=`, and those of copies in progress, which end in `._COPYING_`.
absl::StatusOr<std::vector<InputPath>> ListInputs(
    const std::vector<std::string>& paths);

// Whether ListInputs leaves out a file or a folder of this name.
bool IsHiddenName(absl::string_view name);

// Refuses a pipe, on behalf of `who` reads the inputs more than once.
absl::Status CheckRereadable(const std::vector<InputPath>& inputs,
                             absl::string_view who);

enum class FileChange : uint8_t {
  kNone,
  kTouched,  // It has a new time, with its size and last bytes.
  kGrown,
};

// An error, without the path, if the file no longer holds the bytes that it had
// when it was listed. `read_whole` says that it was checked once it was open,
// and has been read to its old end, so that it may since have lost its name.
absl::StatusOr<FileChange> CheckUnchanged(const InputPath& input,
                                          bool read_whole = false);

// Starts a stream of record batches from the first row of the table `name`, and
// sets `rows` if it knows them. Any thread may call it, and the stream.
using ArrowOpener = std::function<absl::Status(
    const std::string& name, ArrowArrayStream& stream, int64_t& rows)>;

}  // namespace ftrl

#endif  // FTRL_IO_FILES_INPUT_PATH_H_
