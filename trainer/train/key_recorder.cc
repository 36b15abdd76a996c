#include "trainer/train/key_recorder.h"

#include <algorithm>
#include <set>
#include <span>
#include <string>

#include "absl/strings/match.h"
#include "io/base/globs.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "model/table/key_checker.h"

namespace ftrl {

std::optional<Names> KeyRecorder::KeysRead() const {
  std::optional<Names> keys = reader_.keys().Names();
  if (AnyRank(environment_.team, !keys)) return std::nullopt;
  if (environment_.team == nullptr) return keys;
  // Each rank has parsed only some of the rows.
  Buffer<uint64_t> own;
  for (const std::string& key : keys.value_or(Names())) PutBytes(key, own);
  RankBuffers all;
  GatherToLeader(*environment_.team, own, all);
  std::set<std::string> joined;
  for (int rank = 0;
       IsLeader(environment_.team) && rank < environment_.team->size();
       ++rank) {
    for (std::span<const uint64_t> words = all.From(rank); !words.empty();)
      joined.emplace(TakeBytes(words));
  }
  return Names(joined.begin(), joined.end());
}

void KeyRecorder::Record(Model& model) const {
  if (!model.schema.open()) return;
  const std::optional<Names> read = KeysRead();
  std::set<std::string> keys(counts_before_.keys().begin(),
                             counts_before_.keys().end());
  const bool knows_earlier_keys =
      !keys.empty() || start_.kind == StartingPoint::Kind::kFresh;
  for (const Column& column : model.schema.columns())
    keys.insert(column.name());
  if (read) keys.insert(read->begin(), read->end());
  if (!read || !knows_earlier_keys || keys.size() > kMaxStoredKeys)
    keys.clear();
  model.counts.mutable_keys()->Assign(keys.begin(), keys.end());
}

absl::Status KeyRecorder::CheckIgnoredNames(const Schema& schema) const {
  const auto& ignored = input_.ignore();
  const bool is_table = IsTable(schema.dialect().format());
  if (ignored.empty() || (is_table && !schema.open())) return absl::OkStatus();
  const std::optional<Names> keys = KeysRead();
  // Only a run that has read all its rows as text knows that a name is absent.
  if (!keys || !IsLeader(environment_.team) ||
      start_.kind == StartingPoint::Kind::kResumed || reader_.packed())
    return absl::OkStatus();
  const auto normalized = [&](const std::string& item) {
    return is_table ? ColumnName(item) : std::string(Trim(item));
  };
  GlobList all;
  for (const std::string& item : ignored) all.Add(normalized(item));
  const auto& keys_before = counts_before_.keys();
  for (const std::string& item : ignored) {
    const std::string pattern = normalized(item);
    const Column* const time = FindRole(schema, Column::TIME);
    if (time != nullptr && pattern.starts_with(time->name() + ".")) continue;
    if (std::ranges::any_of(*keys, [&](const std::string& key) {
          return MatchesGlob(pattern, key);
        }))
      continue;
    for (const std::string& key : *keys) {
      // Vowpal Wabbit names a namespace by its first letter.
      const bool is_near =
          NearlyMatches(key, pattern) || absl::EqualsIgnoreCase(key, pattern) ||
          (!is_table && pattern.size() == 1 && key.starts_with(pattern));
      const bool was_learned_before =
          std::ranges::binary_search(keys_before, key) ||
          (!IsNewModel(start_) &&
           std::ranges::count(counts_before_.columns(), key,
                              &ColumnCounts::name) > 0);
      const Column* const label = FindRole(schema, Column::LABEL);
      if (is_near && !all.Matches(key) && !was_learned_before &&
          (label == nullptr || label->name() != key))
        return StopError("--ignore ", Quoted(pattern),
                         " matches nothing, but the model was trained on the "
                         "similarly named ",
                         Quoted(key),
                         ". Correct the name, or remove it from --ignore");
    }
    // The stream warns of the keys of JSON that never came.
    if (!is_table)
      environment_.observer.Warn(absl::StrCat("--ignore ", Quoted(pattern),
                                              " matches no field of the rows"));
  }
  return absl::OkStatus();
}

}  // namespace ftrl
