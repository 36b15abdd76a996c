// Writes output files atomically: a file appears complete or not at all.
//
//   FTRL_ASSIGN_OR_RETURN(auto file, OutputFile::Create(Disk(), path));
//   FTRL_RETURN_IF_ERROR(file->Append(bytes));
//   return file->Commit();

#ifndef FTRL_IO_FILES_OUTPUT_FILE_H_
#define FTRL_IO_FILES_OUTPUT_FILE_H_

#include <memory>
#include <string>
#include <utility>

#include "io/files/file_system.h"

namespace ftrl {

// Writes to `.NAME.tmp` next to the target, and renames it over the target in
// Commit. Because that name is fixed, killed runs leave at most one stray file,
// and a lock on it keeps two runs from writing the same target. A file system
// without locks gets a random name instead. The new file keeps the permissions
// of the one that it replaces.
//
// Standard output (`-`), other descriptors, pipes and devices are written
// directly. Error messages include the path. Not thread-safe.
class OutputFile : public ByteSink {
 public:
  // Opens `path` for writing. `disk` must outlive the result.
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(
      FileSystem& disk, const std::string& path);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Unless Commit was called, removes the temporary file and leaves the target
  // unchanged.
  ~OutputFile() override;

  // Returns whether the output is written directly, so that a reader may see
  // the bytes before Commit.
  bool is_stream() const { return target_.empty(); }

  absl::Status Append(absl::string_view bytes) override;

  // Syncs the file, renames it and syncs its folder. Call it only once. After
  // an error, the target is either the complete old file or the complete new
  // one. If the rename failed, the new file is kept, and the error says where.
  absl::Status Commit();

 private:
  OutputFile(FileSystem& disk, std::string path)
      : disk_(disk), path_(std::move(path)) {}

  absl::Status Open();
  absl::Status OpenTemporary(absl::string_view suffix);
  // Preserves the file after a failed rename, and adds its path to `cause`.
  absl::Status KeepTemporary(const absl::Status& cause);

  FileSystem& disk_;
  std::string path_;
  std::string target_;     // The resolved path; empty when writing directly.
  std::string temporary_;  // Empty when writing directly, or once renamed.
  std::unique_ptr<WritableFile> file_;
};

// Returns whether `path` is a descriptor such as `-`, a pipe or a device.
bool IsStream(const std::string& path);

bool IsTerminal(const std::string& output_path);

// Returns whether writing to one path would change the file at the other. The
// file need not exist yet.
bool SameFile(const std::string& a, const std::string& b);

// Returns the path `.NAME.suffix` next to the file that `path` resolves to.
// ListInputs skips such names. If the name would be too long, NAME is truncated
// and a hash of it is appended.
std::string HiddenSibling(const std::string& path, absl::string_view suffix);

// Prefixes an error's message with "cannot write PATH: ".
absl::Status WriteError(const std::string& path, const absl::Status& status);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_OUTPUT_FILE_H_
