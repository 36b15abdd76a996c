#include "io/formats/stale_files.h"

#include <simdjson.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/records.h"

namespace ftrl {
namespace {

namespace fs = std::filesystem;

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

// In natural order.
std::vector<std::string> NamesIn(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    names.push_back(entry->path().filename());
  std::sort(names.begin(), names.end(), NaturalLess);
  return names;
}

fs::path Whole(const fs::path& path) {
  std::error_code error;
  return fs::absolute(path, error).lexically_normal();
}

absl::Status Refusal(absl::string_view kind, const fs::path& root,
                     absl::string_view why) {
  return DataError(
      Printable(root.string()), " is ", kind, " table, and ", why,
      ". Name its live files one by one, or read it with ",
      kind == "a Delta" ? "DeltaTable(path).to_pyarrow_table() or " : "",
      "Spark and give the rows to ftrl's Python package, or write them out as "
      "plain Parquet");
}

std::string Doubt(absl::string_view kind, const fs::path& root) {
  return absl::StrCat(
      Printable(root.string()), " is ", kind,
      " table, whose log is not read in full, so rows that were deleted or "
      "rewritten may be read too; name its live files to be sure");
}

// Replays the commits that are there as JSON.
absl::StatusOr<std::string> CheckDelta(const fs::path& root,
                                       const std::vector<fs::path>& files) {
  enum class State : uint8_t { kLive, kRemoved, kThinned };
  std::map<fs::path, State> states;
  bool whole = true;
  uint64_t commits = 0;
  simdjson::dom::parser parser;
  for (const std::string& name : NamesIn(root / "_delta_log")) {
    if (name.size() != 25 || !absl::EndsWith(name, ".json")) continue;
    whole &=
        name == absl::StrCat(absl::Dec(commits++, absl::kZeroPad20), ".json");
    simdjson::padded_string text;
    whole &=
        simdjson::padded_string::load((root / "_delta_log" / name).string())
            .get(text) == 0;
    std::map<fs::path, State> changes;
    for (const absl::string_view line :
         absl::StrSplit(absl::string_view(text.data(), text.size()), '\n',
                        absl::SkipWhitespace())) {
      const auto action = parser.parse(line.data(), line.size());
      whole &= action.error() == 0;
      std::string_view path;
      const auto file = [&] {
        return Whole(root / PercentDecoded({path.data(), path.size()}));
      };
      // One commit may remove a file and add it again, in either order.
      if (action["remove"]["path"].get(path) == 0)
        changes.try_emplace(file(), State::kRemoved);
      if (action["add"]["path"].get(path) == 0)
        changes[file()] = action["add"]["deletionVector"].is_object()
                              ? State::kThinned
                              : State::kLive;
      whole &= path.find(":/") == std::string_view::npos;
    }
    for (const auto& [file, state] : changes) states[file] = state;
  }
  whole &= commits > 0;
  for (const fs::path& file : files) {
    const auto found = states.find(file);
    if (found == states.end() ? !whole : found->second == State::kLive)
      continue;
    return Refusal(
        "a Delta", root,
        absl::StrCat("its log shows that ",
                     Printable(file.lexically_relative(root).string()),
                     found != states.end() && found->second == State::kThinned
                         ? " has deleted rows"
                         : " is dead"));
  }
  return whole ? "" : Doubt("a Delta", root);
}

// The snapshots tell whether files were ever dropped, but not which.
absl::StatusOr<std::string> CheckIceberg(const fs::path& root,
                                         const std::string& metadata,
                                         const std::vector<fs::path>& files) {
  simdjson::dom::parser parser;
  simdjson::dom::array snapshots;
  if (parser.load((root / "metadata" / metadata).string())["snapshots"].get(
          snapshots) == 0) {
    for (const simdjson::dom::element snapshot : snapshots) {
      std::string_view operation;
      if (snapshot["summary"]["operation"].get(operation) == 0 &&
          operation != "append")
        return Refusal(
            "an Iceberg", root,
            "its snapshots show that rows were deleted or rewritten");
    }
  }
  for (const fs::path& file : files) {
    if (file.parent_path() == root / "metadata")
      return DataError(Printable(root.string()),
                       " is an Iceberg table; name its folder data, since its "
                       "metadata holds no rows");
  }
  return Doubt("an Iceberg", root);
}

// A file is named GROUP_TOKEN_INSTANT, and only a group's last one is live.
absl::StatusOr<std::string> CheckHudi(const fs::path& root,
                                      const std::vector<fs::path>& files) {
  std::set<std::string> groups;
  for (const fs::path& file : files) {
    const std::vector<std::string> parts =
        absl::StrSplit(file.filename().string(), '_');
    if (parts.size() == 3 &&
        !groups.insert(file.parent_path() / parts[0]).second)
      return Refusal(
          "a Hudi", root,
          "it has several versions of the file " + Printable(parts[0]));
  }
  return Doubt("a Hudi", root);
}

absl::Status CheckPacks(std::span<const InputPath> inputs) {
  const auto is_packed = [](const InputPath& input) {
    return absl::StartsWith(input.magic, kPackedFile.magic);
  };
  // By the path without its extension.
  std::map<std::string, const InputPath*> packs;
  for (const InputPath& input : inputs) {
    if (is_packed(input))
      packs[fs::path(input.path).replace_extension()] = &input;
  }
  for (const InputPath& input : inputs) {
    if (packs.empty() || is_packed(input)) continue;
    for (fs::path stem = input.path;; stem.replace_extension()) {
      if (const auto pack = packs.find(stem); pack != packs.end()) {
        return DataError(pack->second->Name(), " lies beside ", input.Name(),
                         ", so the same rows would be read twice; name the "
                         "files that you mean");
      }
      if (!stem.has_extension()) break;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> CheckFolders(std::span<const InputPath> inputs) {
  FTRL_RETURN_IF_ERROR(CheckPacks(inputs));
  // A table may lie above a folder that was named, or below it.
  std::map<fs::path, fs::path> real_folders;
  std::vector<fs::path> files;
  std::set<fs::path> folders;
  for (const InputPath& input : inputs) {
    const fs::path path = input.path;
    const auto [real, is_new] = real_folders.try_emplace(path.parent_path());
    std::error_code error;
    if (is_new)
      real->second =
          fs::weakly_canonical(Whole(path.parent_path() / "."), error);
    files.push_back(real->second / path.filename());
    for (fs::path above = files.back();
         above.has_relative_path() &&
         folders.insert(above = above.parent_path()).second;) {
    }
  }
  std::string warning;
  for (const fs::path& root : folders) {
    const auto within = [&] {
      std::vector<fs::path> own = files;
      std::erase_if(own, [&](const fs::path& file) {
        return !absl::StartsWith(file.string(), (root / "").string());
      });
      return own;
    };
    std::vector<std::string> metadata = NamesIn(root / "metadata");
    std::erase_if(metadata, [](const std::string& name) {
      return !absl::EndsWith(name, ".metadata.json");
    });
    FTRL_ASSIGN_OR_RETURN(
        const std::string doubt,
        Exists(root / "_delta_log") ? CheckDelta(root, within())
        : Exists(root / ".hoodie")  ? CheckHudi(root, within())
        : !metadata.empty() ? CheckIceberg(root, metadata.back(), within())
                            : std::string());
    if (warning.empty()) warning = doubt;
  }
  return warning;
}

}  // namespace ftrl
