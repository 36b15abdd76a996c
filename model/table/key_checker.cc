#include "model/table/key_checker.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/rows/block.h"
#include "io/rows/feature_hash.h"
#include "io/schema/open_schema.h"
#include "io/schema/roles.h"

namespace ftrl {
namespace {

// Returns true if at most `edits` edits turn `a` into `b`. An edit swaps two
// neighbouring letters, or, unless `only_swaps`, adds, drops or replaces one.
// NOLINTNEXTLINE(misc-no-recursion): the depth is `edits`.
bool IsWithinEdits(absl::string_view a, absl::string_view b, size_t edits,
                   bool only_swaps) {
  if (a.size() > b.size() + edits || b.size() > a.size() + edits) return false;
  while (!a.empty() && !b.empty() && a.front() == b.front()) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty()) return !only_swaps || a == b;
  if (edits-- == 0) return false;
  if (a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0] &&
      IsWithinEdits(a.substr(2), b.substr(2), edits, only_swaps))
    return true;
  return !only_swaps && (IsWithinEdits(a.substr(1), b, edits, false) ||
                         IsWithinEdits(a, b.substr(1), edits, false) ||
                         IsWithinEdits(a.substr(1), b.substr(1), edits, false));
}

// Tells the elements of a list from the text that a lenient numeric column
// takes as a category. Nearly every list has a nonzero among its first numbers.
bool IsListElement(uint64_t field_seed, uint64_t hash) {
  constexpr int kElements = 32;
  for (int index = 0; index < kElements; ++index) {
    if (hash == HashFeature(field_seed, absl::StrCat(index))) return true;
  }
  return false;
}

}  // namespace

namespace internal {

KeyName::KeyName(absl::string_view text) : text_(text) {
  char previous = ' ';
  size_t words = 0;
  const auto is_separator = [](char c) {
    return absl::ascii_isascii(c) && !absl::ascii_isalnum(c);
  };
  for (const char c : text) {
    if (!is_separator(c)) {
      if (is_separator(previous)) {
        ++words;
        last_word_size_ = 0;
      }
      ++last_word_size_;
      if (words == 1) ++first_word_size_;
      joined_ += absl::ascii_tolower(c);
      if (IsDigit(c) && !IsDigit(previous)) numbers_ += ' ';
      (IsDigit(c) ? numbers_ : letters_) += joined_.back();
    }
    previous = c;
  }
}

bool KeyName::Extends(const KeyName& shorter) const {
  const std::string& stem = shorter.joined_;
  if (stem.size() < 2 || joined_.size() <= stem.size()) return false;
  const size_t added = joined_.size() - stem.size();
  // Keys are in lower case, so `siteId` shows no boundary before its last word.
  const bool may_be_word =
      added <= 2 && stem.size() >= 4 && numbers_ == shorter.numbers_;
  return ((added == last_word_size_ || may_be_word) &&
          absl::StartsWith(joined_, stem)) ||
         (added == first_word_size_ && absl::EndsWith(joined_, stem));
}

bool KeyName::NearlyMatches(const KeyName& learned) const {
  const std::string& inner = learned.text_;
  if (text_.size() > inner.size() &&
      text_[text_.size() - inner.size() - 1] == '.' &&
      absl::EndsWith(text_, inner))
    return true;
  if (letters_ == learned.letters_)
    return !joined_.empty() && joined_ == learned.joined_ &&
           numbers_ == learned.numbers_ && text_ != inner;
  if (Extends(learned) || learned.Extends(*this)) return true;
  // One letter separates many short words, such as `site` and `size`.
  const size_t size = std::max(letters_.size(), learned.letters_.size());
  return size >= 4 && numbers_ == learned.numbers_ &&
         IsWithinEdits(letters_, learned.letters_, size >= 12 ? 2 : 1,
                       size == 4);
}

}  // namespace internal

bool NearlyMatches(absl::string_view key, absl::string_view learned) {
  return internal::KeyName(key).NearlyMatches(internal::KeyName(learned));
}

KeyChecker::KeyChecker(const Schema& schema, const InputCounts& counts,
                       const FieldTable& fields)
    : counts_(counts),
      fields_(fields),
      is_active_(schema.open() && !counts.keys().empty()) {
  if (!is_active_) return;
  HashMap<absl::string_view, const Column*> listed;
  for (const Column& column : schema.columns()) {
    listed.try_emplace(column.name(), &column);
    learned_.try_emplace(column.name());
  }
  const LateRoles roles = RolesOfAll(schema);
  const Column* const time = FindRole(schema, Column::TIME);
  for (const ColumnCounts& usage : counts.columns()) {
    const absl::string_view name = usage.name();
    const Column::Role role = roles.Of(name).value_or(Column::IGNORED);
    if (!IsFeature(role)) continue;
    const auto found = listed.find(name);
    const Column& column =
        found != listed.end() ? *found->second : Column::default_instance();
    FieldRule& rule = learned_[name];
    // A numeric 0 gives no feature, and so looks like a missing key.
    if (usage.filled() >= (role == Column::NUMERIC ? 0.99F : 0.5F)) {
      const bool is_from_time =
          column.source() == Column::TIME_PART && time != nullptr;
      rule.usual = static_cast<uint32_t>(usual_.size());
      usual_.push_back({internal::KeyName(is_from_time ? time->name() : name)});
    }
    const uint64_t seed = FieldSeed(name);
    if (role == Column::NUMERIC && !column.number_lists() &&
        std::ranges::binary_search(usage.common(), HashFeature(seed, "")) &&
        !std::ranges::binary_search(usage.common(), HashFeature(seed, "0"))) {
      rule.mask = ~uint64_t{0};
      rule.hash = HashFeature(seed, "");
    }
  }
}

void KeyChecker::ForgetFields() {
  rules_.clear();
  may_have_suspects_ = false;
}

KeyChecker::FieldRule KeyChecker::Classify(
    const FieldTable::Field& field) const {
  const auto found = learned_.find(field.name);
  if (found != learned_.end()) return found->second;
  FieldRule rule;
  if (std::binary_search(counts_.keys().begin(), counts_.keys().end(),
                         field.name))
    return rule;
  const internal::KeyName key(field.name);
  for (uint32_t k = 0; k < usual_.size(); ++k) {
    if (key.NearlyMatches(usual_[k].key)) rule.matches.push_back(k);
  }
  // An error for `site_id` should name `site` rather than `id`.
  std::ranges::stable_sort(rule.matches, std::greater(), [&](uint32_t k) {
    return usual_[k].key.text().size();
  });
  // No hash is 1 under an empty mask, so every feature is then a suspect.
  rule.hash = rule.matches.empty() ? 0 : 1;
  return rule;
}

bool KeyChecker::HasSuspect(const FeatureRows& rows) const {
  bool found = false;
  for (size_t i = 0; i < rows.hashes.size(); ++i) found |= IsSuspect(rows, i);
  return found;
}

void KeyChecker::MarkColumns(const FeatureRows& rows, size_t r) {
  for (size_t i = rows.offsets[r]; i < rows.offsets[r + 1]; ++i) {
    const uint32_t usual = rules_[rows.fields[i]].usual;
    if (usual != kNotUsual) usual_[usual].last_row = row_;
  }
}

absl::Status KeyChecker::CheckRow(const FeatureRows& rows, size_t r) const {
  for (size_t i = rows.offsets[r]; i < rows.offsets[r + 1]; ++i) {
    if (!IsSuspect(rows, i)) continue;
    const FieldTable::Field& field = fields_[rows.fields[i]];
    const FieldRule& rule = rules_[field.index];
    if (rule.matches.empty() && IsListElement(field.seed, rows.hashes[i]))
      return DataError(
          "the key ", Quoted(field.name),
          " holds a list, but the model learned a single number there");
    for (const uint32_t k : rule.matches) {
      if (usual_[k].last_row != row_)
        return DataError(
            "the model did not learn the key ", Quoted(field.name),
            ", and the row lacks ", Quoted(usual_[k].key.text()),
            ", which it did learn. Use the keys of the training rows");
    }
  }
  return absl::OkStatus();
}

absl::Status KeyChecker::Check(const FeatureRows& rows,
                               const FeatureRows* context) {
  if (!is_active_) return absl::OkStatus();
  while (rules_.size() < fields_.size()) {
    const FieldRule& rule =
        rules_.emplace_back(Classify(fields_[rules_.size()]));
    may_have_suspects_ |= (rule.mask | rule.hash) != 0;
  }
  if (!may_have_suspects_) return absl::OkStatus();
  const bool suspects_context = context != nullptr && HasSuspect(*context);
  if (!suspects_context && !HasSuspect(rows)) return absl::OkStatus();
  for (size_t r = 0; r < rows.rows(); ++r) {
    ++row_;
    MarkColumns(rows, r);
    if (context != nullptr) MarkColumns(*context, 0);
    failed_part_ = 0;
    if (suspects_context) FTRL_RETURN_IF_ERROR(CheckRow(*context, 0));
    failed_part_ = r + 1;
    FTRL_RETURN_IF_ERROR(CheckRow(rows, r));
  }
  return absl::OkStatus();
}

}  // namespace ftrl
