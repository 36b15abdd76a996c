// File descriptors, and the paths that stand for them.

#ifndef FTRL_IO_FILES_DESCRIPTORS_H_
#define FTRL_IO_FILES_DESCRIPTORS_H_

#include <filesystem>
#include <optional>
#include <string>

namespace ftrl {

// As open and dup, but never giving 0, 1 or 2: if one of those is closed, what
// is printed would land in the file. Both close on exec.
int OpenDescriptor(const std::string& path, int flags);
int DuplicateDescriptor(int descriptor);

// The absolute path that writing to `path` reaches, even if nothing is there
// yet. It stops at a link that stands for a process's descriptor.
std::filesystem::path FollowLinks(const std::string& path);

// The descriptor of this process that an output's path stands for: 1 for `-`,
// /dev/stdout, /dev/fd/1 or /proc/self/fd/1.
std::optional<int> OutputDescriptor(const std::string& path);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_DESCRIPTORS_H_
