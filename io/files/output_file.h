// Output that appears whole or not at all.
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

// Bytes go to `.NAME.tmp` beside the target, which Commit renames over it. The
// fixed name means that killed runs leave one stray file at most, and its lock
// keeps two runs apart; where there are no locks, a random name does. The file
// keeps the permissions of the one that it replaces. `-` (standard output),
// other descriptors, pipes and devices are written directly. Errors name the
// path. Not thread-safe.
class OutputFile : public ByteSink {
 public:
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(
      FileSystem& disk, const std::string& path);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Without a Commit, the target is left as it was.
  ~OutputFile() override;

  // Whether someone may be reading the bytes as they come.
  bool is_stream() const { return target_.empty(); }

  absl::Status Append(absl::string_view bytes) override;

  // Syncs, renames and syncs the folder. Call it once. After an error the
  // target is the old file or the new one, whole. If the rename failed, the new
  // one is kept, and the error says where.
  absl::Status Commit();

 private:
  OutputFile(FileSystem& disk, std::string path)
      : disk_(disk), path_(std::move(path)) {}

  absl::Status Open();
  absl::Status OpenTemporary(absl::string_view suffix);
  absl::Status KeepTemporary(const absl::Status& cause);

  FileSystem& disk_;
  std::string path_;
  std::string target_;  // What the path leads to; empty when writing directly.
  std::string temporary_;  // Empty when writing directly, or once renamed.
  std::unique_ptr<WritableFile> file_;
};

// Whether `path` is a descriptor such as `-`, a pipe or a device.
bool IsStream(const std::string& path);

bool IsTerminal(const std::string& output_path);

// Whether writing to one path would change what the other holds.
bool SameFile(const std::string& a, const std::string& b);

// `.NAME.suffix` beside the file that `path` leads to. Folders of input leave
// such names out. Where that would be too long, NAME is cut and a hash added.
std::string HiddenSibling(const std::string& path, absl::string_view suffix);

// Puts "cannot write PATH: " before an error's message.
absl::Status WriteError(const std::string& path, const absl::Status& status);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_OUTPUT_FILE_H_
