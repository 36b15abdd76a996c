#include "io/files/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <filesystem>
#include <random>

#include "absl/memory/memory.h"
#include "absl/strings/str_format.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/file_system.h"

namespace ftrl {

namespace fs = std::filesystem;

bool IsStream(const std::string& path) {
  std::error_code error;
  // A link that FollowLinks leaves unresolved refers to a file that a process
  // has open. After a rename, that process would still have the old file.
  return OutputDescriptor(path) || fs::is_other(path, error) ||
         (fs::is_symlink(FollowLinks(path), error) && fs::exists(path, error));
}

bool IsTerminal(const std::string& output_path) {
  const std::optional<int> descriptor = OutputDescriptor(output_path);
  return descriptor ? isatty(*descriptor) != 0 : output_path == "/dev/tty";
}

bool SameFile(const std::string& a, const std::string& b) {
  std::error_code error;
  if (fs::exists(a, error) || fs::exists(b, error))
    return fs::is_regular_file(a, error) && fs::equivalent(a, b, error);
  const fs::path first = FollowLinks(a);
  const fs::path second = FollowLinks(b);
  return first.filename() == second.filename() &&
         fs::equivalent(first.parent_path(), second.parent_path(), error);
}

std::string HiddenSibling(const std::string& path, absl::string_view suffix) {
  constexpr size_t kHashDigits = 16;
  const fs::path target = FollowLinks(path);
  const int64_t limit = pathconf(target.parent_path().c_str(), _PC_NAME_MAX);
  const size_t room = (limit > 64 ? limit : NAME_MAX) - suffix.size() - 2;
  std::string name = target.filename();
  if (name.size() > room) {
    name = absl::StrFormat("%s%016x", FirstCharacters(name, room - kHashDigits),
                           Checksum(name));
  }
  return target.parent_path() / absl::StrCat(".", name, ".", suffix);
}

absl::Status WriteError(const std::string& path, const absl::Status& status) {
  if (status.ok()) return status;
  return WithContext(
      absl::StrCat("cannot write ",
                   path == "-" ? "standard output" : Printable(path)),
      status);
}

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(
    FileSystem& disk, const std::string& path) {
  if (path.empty()) return UsageError("the name of an output file is empty");
  auto output = absl::WrapUnique(new OutputFile(disk, path));
  const absl::Status opened = output->Open();
  if (opened.ok()) return output;
  return WriteError(path, absl::IsNotFound(opened)
                              ? absl::NotFoundError("its folder does not exist")
                              : opened);
}

absl::Status OutputFile::Open() {
  if (const std::optional<int> descriptor = OutputDescriptor(path_)) {
    FTRL_ASSIGN_OR_RETURN(file_, WriteToDescriptor(*descriptor));
    return absl::OkStatus();
  }
  struct stat info = {};
  if (stat(path_.c_str(), &info) != 0 && errno != ENOENT) return SystemError();
  if (path_.ends_with('/') || S_ISDIR(info.st_mode))
    return UsageError("it is a folder. Name a file instead");
  if (IsStream(path_)) {
    FTRL_ASSIGN_OR_RETURN(file_, disk_.Open(path_));
    return absl::OkStatus();
  }

  target_ = FollowLinks(path_);
  FTRL_RETURN_IF_ERROR(OpenTemporary("tmp"));
  if (!file_->locked()) {
    disk_.Remove(temporary_).IgnoreError();
    FTRL_RETURN_IF_ERROR(
        OpenTemporary(absl::StrFormat("%08x.tmp", std::random_device()())));
  }
  // If this run is killed, the next one must be able to overwrite the file.
  file_->CopyAccess(target_, S_IWUSR);
  return file_->Truncate(0);
}

absl::Status OutputFile::OpenTemporary(absl::string_view suffix) {
  std::string temporary = HiddenSibling(target_, suffix);
  FTRL_ASSIGN_OR_RETURN(file_, disk_.Open(temporary));
  temporary_ = std::move(temporary);
  return absl::OkStatus();
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) disk_.Remove(temporary_).IgnoreError();
}

absl::Status OutputFile::Append(absl::string_view bytes) {
  return WriteError(path_, file_->Append(bytes));
}

absl::Status OutputFile::Commit() {
  if (is_stream()) return absl::OkStatus();
  FTRL_RETURN_IF_ERROR(WriteError(path_, file_->Sync()));
  file_->CopyAccess(target_, 0);
  const absl::Status renamed = disk_.Rename(temporary_, target_);
  if (!renamed.ok()) return WriteError(path_, KeepTemporary(renamed));
  temporary_.clear();
  return WriteError(path_, disk_.SyncFolder(fs::path(target_).parent_path()));
}

absl::Status OutputFile::KeepTemporary(const absl::Status& cause) {
  const std::string temporary = std::exchange(temporary_, "");
  // Rename the file, since the next run would overwrite the temporary name.
  std::string kept = HiddenSibling(target_, "kept");
  std::error_code error;
  for (int number = 2; fs::exists(kept, error); ++number)
    kept = HiddenSibling(target_, absl::StrCat("kept", number));
  if (!disk_.Rename(temporary, kept).ok()) kept = temporary;
  if (!fs::exists(kept, error)) return cause;
  return {cause.code(),
          absl::StrCat(cause.message(),
                       ". The new file was written in full, and is kept as ",
                       Printable(kept))};
}

}  // namespace ftrl
