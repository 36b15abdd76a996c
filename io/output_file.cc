#include "io/output_file.h"

#include <filesystem>
#include <system_error>

#include "absl/memory/memory.h"
#include "io/status_macros.h"
#include "io/text.h"

namespace ftrl {
namespace {

namespace fs = std::filesystem;

// Follows links, so that the rename replaces their target and not the link.
fs::path Resolved(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::path(path) : resolved;
}

}  // namespace

bool IsStream(const std::string& path) {
  std::error_code error;
  // These lead to whatever the shell opened, which a rename would orphan.
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr" ||
         path.starts_with("/dev/fd/") || fs::is_other(path, error);
}

std::string HiddenSibling(const std::string& path, absl::string_view suffix) {
  const fs::path target = Resolved(path);
  return target.parent_path() /
         absl::StrCat(".", target.filename().string(), ".", suffix);
}

absl::Status WriteError(const std::string& path, const absl::Status& status) {
  if (status.ok()) return status;
  return Located(absl::StrCat("cannot write ", path == "-" ? "standard output"
                                                           : Printable(path)),
                 status);
}

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(
    FileSystem& disk, const std::string& path) {
  if (path.empty()) return UsageError("the name of an output file is empty");
  std::error_code error;
  if (path.ends_with('/') || fs::is_directory(path, error)) {
    return WriteError(path, UsageError("it is a folder; name a file"));
  }
  auto output = absl::WrapUnique(new OutputFile(disk, path));
  if (path == "-") {
    output->file_ = StandardOutput();
    return output;
  }
  const std::string temporary =
      IsStream(path) ? "" : HiddenSibling(path, "tmp");
  auto file = disk.Open(temporary.empty() ? path : temporary);
  if (absl::IsNotFound(file.status())) {
    return WriteError(path, absl::NotFoundError("its folder does not exist"));
  }
  if (!file.ok()) return WriteError(path, file.status());
  output->file_ = *std::move(file);
  output->temporary_ = temporary;
  if (!temporary.empty()) {
    FTRL_RETURN_IF_ERROR(WriteError(path, output->file_->Truncate(0)));
  }
  return output;
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) disk_.Remove(temporary_).IgnoreError();
}

absl::Status OutputFile::Append(absl::string_view bytes) {
  return WriteError(path_, file_->Append(bytes));
}

absl::Status OutputFile::Commit() {
  if (temporary_.empty()) return absl::OkStatus();
  const fs::path target = Resolved(path_);
  FTRL_RETURN_IF_ERROR(WriteError(path_, file_->Sync()));
  FTRL_RETURN_IF_ERROR(WriteError(path_, disk_.Rename(temporary_, target)));
  temporary_.clear();
  return WriteError(path_, disk_.SyncFolder(target.parent_path()));
}

}  // namespace ftrl
