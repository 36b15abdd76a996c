#include "io/formats/table_folders.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

namespace fs = std::filesystem;

// Returns the format of the table whose root is `folder`, or "" if it is none.
std::string KindOfTable(const fs::path& folder) {
  std::error_code error;
  const auto has = [&](const char* name) {
    return fs::exists(folder / name, error);
  };
  if (has("_delta_log")) return "Delta";
  if (has(".hoodie")) return "Hudi";
  if (has("_spark_metadata")) return "Spark streaming";
  if (has("snapshot/LATEST") && has("manifest")) return "Paimon";
  for (fs::directory_iterator entry(folder / "metadata", error), end;
       !error && entry != end; entry.increment(error)) {
    // Iceberg uses names like 00003-UUID.metadata.json and v3.metadata.json.
    const std::string name = entry->path().filename();
    if (IsDigit(name[name[0] == 'v' ? 1 : 0]) &&
        absl::StrContains(name, ".metadata.json"))
      return "Iceberg";
  }
  return "";
}

// Finds the table that contains a folder. It examines each folder only once.
class TableFinder {
 public:
  struct Location {
    fs::path folder;  // The canonical path.
    fs::path root;    // The table's root; empty if there is no table.
  };

  const Location& Locate(const fs::path& folder) {
    const auto [found, is_new] = locations_.try_emplace(folder);
    Location& location = found->second;
    if (!is_new) return location;
    std::error_code error;
    location.folder = fs::canonical(folder.empty() ? "." : folder, error);
    for (fs::path above = location.folder;
         above.has_relative_path() && location.root.empty();
         above = above.parent_path()) {
      if (!KindOf(above).empty()) location.root = above;
    }
    return location;
  }

  const std::string& KindOf(const fs::path& root) {
    const auto [found, is_new] = kinds_.try_emplace(root);
    if (is_new) found->second = KindOfTable(root);
    return found->second;
  }

 private:
  std::map<fs::path, Location> locations_;
  std::map<fs::path, std::string> kinds_;
};

absl::StatusOr<std::vector<std::string>> ListLiveFiles(const TableLister& list,
                                                       const std::string& kind,
                                                       const fs::path& root) {
  const std::string table = absl::StrCat(
      Printable(root.string()), " is a table in the ", kind, " format");
  if (kind != "Delta" && kind != "Iceberg") {
    return DataError(
        table,
        ", whose log ftrl cannot read, so it cannot tell which files are "
        "current. Read it with Spark and give the rows to ftrl's Python "
        "package, or write them out as plain Parquet");
  }
  if (!list) {
    return DataError(table,
                     ". The ftrl command of the Python package reads those: "
                     "install the package with its ",
                     absl::AsciiStrToLower(kind),
                     " extra, and run python -m ftrl");
  }
  return list(kind, root);
}

}  // namespace

absl::Status KeepLiveFiles(const TableLister& list,
                           std::vector<InputPath>& inputs) {
  TableFinder finder;
  // The indices in `inputs` of each table's files, by the table's root.
  std::map<fs::path, std::vector<size_t>> tables;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].size) continue;
    const fs::path& root =
        finder.Locate(fs::path(inputs[i].path).parent_path()).root;
    if (!root.empty()) tables[root].push_back(i);
  }

  for (const auto& [root, indices] : tables) {
    FTRL_ASSIGN_OR_RETURN(const std::vector<std::string> live,
                          ListLiveFiles(list, finder.KindOf(root), root));
    HashMap<absl::string_view, size_t> ranks;
    for (const std::string& path : live) ranks.try_emplace(path, ranks.size());
    std::multimap<size_t, InputPath> kept;
    for (const size_t i : indices) {
      const fs::path path = inputs[i].path;
      const auto rank = ranks.find(
          (finder.Locate(path.parent_path()).folder / path.filename())
              .string());
      if (rank != ranks.end()) {
        kept.emplace(rank->second, inputs[i]);
      } else if (!inputs[i].from_folder) {
        return DataError(inputs[i].Name(),
                         " is not part of the current version of the table ",
                         Printable(root.string()),
                         ". Name the table's folder instead, so that only its "
                         "current files are read");
      }
      inputs[i] = {};
    }
    auto index = indices.begin();
    for (auto& [rank, input] : kept) inputs[*index++] = std::move(input);
  }
  std::erase_if(inputs,
                [](const InputPath& input) { return input.path.empty(); });
  return inputs.empty()
             ? DataError("the current version of the table has no files there")
             : absl::OkStatus();
}

}  // namespace ftrl
