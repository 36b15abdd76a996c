#include "io/formats/copies.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/files/decompress.h"
#include "io/files/read_ahead.h"
#include "io/files/records.h"
#include "io/formats/format_table.h"

namespace ftrl {
namespace {

namespace fs = std::filesystem;

// Returns a checksum of the first decompressed bytes, ignoring read errors.
uint64_t HeadChecksum(const InputPath& input) {
  constexpr size_t kBytesToCompare = size_t{64} << 10;
  Buffer<char> bytes;
  if (const auto source = OpenPlainBytes(input.path); source.ok())
    ReadUpTo(**source, kBytesToCompare, bytes).IgnoreError();
  // An empty or unreadable file must not match any other file.
  return Checksum(bytes.empty() ? input.path : View(bytes));
}

enum class Form : uint8_t { kText, kPacked, kParquet };

Form FormOf(const InputPath& input) {
  return absl::StartsWith(input.magic, kPackedFile.magic) ? Form::kPacked
         : IsParquet(input.magic)                         ? Form::kParquet
                                                          : Form::kText;
}

// Returns the path without its compression and format extensions.
std::string StemOf(const InputPath& input) {
  fs::path path = fs::path(input.path).lexically_normal();
  if (FormOf(input) != Form::kText ||
      CompressionOf(input.magic) != Compression::kNone)
    path.replace_extension();
  if (FormatOfPath(path.string()) != kNoFormat || path.extension() == ".txt")
    path.replace_extension();
  return path;
}

}  // namespace

absl::Status CheckNoCopies(std::span<const InputPath> inputs) {
  constexpr absl::string_view kAdvice =
      ", so the same rows would be read twice. Give only one of them";
  std::map<std::pair<uint64_t, uint64_t>, const InputPath*> by_id;
  std::map<std::string, std::vector<const InputPath*>> by_stem;
  for (const InputPath& input : inputs) {
    const auto id = input.FileId();
    if (!id || input.size.value_or(0) == 0) continue;
    if (const auto [first, is_new] = by_id.try_emplace(*id, &input); !is_new) {
      return DataError(input.Name(),
                       first->second->path == input.path
                           ? " is named twice"
                           : " is the same file as " + first->second->Name(),
                       kAdvice);
    }
    std::vector<const InputPath*>& same_stem = by_stem[StemOf(input)];
    // Shards such as `part.0001` and `part.0002` may share a stem, but they
    // have the same form and compression.
    const auto alike = [&](const InputPath* other) {
      return FormOf(*other) == FormOf(input) &&
             CompressionOf(other->magic) == CompressionOf(input.magic);
    };
    if (std::ranges::any_of(same_stem, alike)) continue;
    for (const InputPath* other : same_stem) {
      if (FormOf(*other) != FormOf(input) ||
          HeadChecksum(*other) == HeadChecksum(input))
        return DataError(input.Name(), " looks like a copy of ", other->Name(),
                         kAdvice);
    }
    same_stem.push_back(&input);
  }
  return absl::OkStatus();
}

}  // namespace ftrl
