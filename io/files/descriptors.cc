#include "io/files/descriptors.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/numbers.h"
#include "io/base/globs.h"

namespace ftrl {
namespace {

namespace fs = std::filesystem;

// The folder of `path` with its links resolved, if `path` may be a descriptor.
std::string FolderOfNumber(const fs::path& path, int& number) {
  std::error_code error;
  if (!absl::SimpleAtoi(path.filename().string(), &number)) return "";
  return fs::weakly_canonical(path.parent_path(), error);
}

}  // namespace

int OpenDescriptor(const std::string& path, int flags) {
  const int opened = open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (opened < 0 || opened > STDERR_FILENO) return opened;
  const int moved = DuplicateDescriptor(opened);
  close(opened);
  return moved;
}

int DuplicateDescriptor(int descriptor) {
  return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

fs::path FollowLinks(const std::string& path) {
  constexpr int kMaxLinks = 40;  // As the system allows.
  std::error_code error;
  fs::path reached = fs::current_path(error) / path;
  for (int links = 0; links < kMaxLinks; ++links) {
    int number = 0;
    if (MatchesGlob("/proc/*/fd", FolderOfNumber(reached, number))) break;
    const fs::path target = fs::read_symlink(reached, error);
    if (error) break;
    reached = reached.parent_path() / target;
  }
  return reached;
}

std::optional<int> OutputDescriptor(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  int number = 0;
  const std::string folder = FolderOfNumber(FollowLinks(path), number);
  if (folder.empty()) return std::nullopt;
  for (const char* own : {"/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"}) {
    std::error_code error;
    if (folder == fs::weakly_canonical(own, error)) return number;
  }
  return std::nullopt;
}

}  // namespace ftrl
