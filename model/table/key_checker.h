// Finds rows that give a learned key under another name, or in another shape.
// A model of JSON Lines must accept new keys, so without this check it would
// score `site_id` for `site` as if the site were missing.
//
//   KeyChecker checker(schema, counts, fields);
//   FTRL_RETURN_IF_ERROR(checker.Check(rows));

#ifndef FTRL_MODEL_TABLE_KEY_CHECKER_H_
#define FTRL_MODEL_TABLE_KEY_CHECKER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "io/base/hash_tables.h"
#include "io/input.pb.h"
#include "io/rows/row_batch.h"
#include "model/model.pb.h"

namespace ftrl {

// Returns true if `key` may be a mistake for `learned`: it has a typing error,
// other separators, or one word more or less at either end, or it wraps
// `learned`, as `features.site` does. Equal names do not match, and neither do
// names that differ only in their numbers, such as `f1` and `f17`.
bool NearlyMatches(absl::string_view key, absl::string_view learned);

namespace internal {

// A name, prepared for many comparisons by the rule of NearlyMatches.
class KeyName {
 public:
  explicit KeyName(absl::string_view text);

  const std::string& text() const { return text_; }
  bool NearlyMatches(const KeyName& learned) const;

 private:
  // Returns true if this name is `shorter` with a word added at either end.
  bool Extends(const KeyName& shorter) const;

  std::string text_;
  std::string joined_;   // In lower case, without separators.
  std::string letters_;  // The same without digits.
  std::string numbers_;  // Each run of digits, after a space.
  size_t first_word_size_ = 0;
  size_t last_word_size_ = 0;
};

}  // namespace internal

// Not thread-safe. It allocates memory only for a new field or an error.
class KeyChecker {
 public:
  // The arguments must outlive this object. `fields` may grow between calls.
  KeyChecker(const Schema& schema, const InputCounts& counts,
             const FieldTable& fields);

  // Returns true for an open schema whose keys were stored. Otherwise Check
  // accepts every row.
  bool is_active() const { return is_active_; }

  // Checks each of `rows`, joined with the one row of `context` if that is not
  // null. Both must have their fields, and no crosses. Returns a data error if
  // a row has a new key that nearly matches a usually filled column which the
  // row lacks, or has a list where the model learned a single number.
  absl::Status Check(const FeatureRows& rows,
                     const FeatureRows* context = nullptr);
  // After Check has failed, returns where the key at fault is: 0 for the
  // context, and r + 1 for row r.
  size_t failed_part() const { return failed_part_; }

  // Must be called after the field table is cleared.
  void ForgetFields();

 private:
  static constexpr uint32_t kNotUsual = ~uint32_t{0};

  // A learned column that most rows have.
  struct UsualColumn {
    internal::KeyName key;
    uint64_t last_row = 0;  // The last value of `row_` that had the column.
  };

  // What to do with the features of one field.
  struct FieldRule {
    // A feature needs a closer look if its hash, under `mask`, is not `hash`.
    // By default none does.
    uint64_t mask = 0;
    uint64_t hash = 0;
    uint32_t usual = kNotUsual;  // The field's own index in `usual_`.
    // For a new key, the entries of `usual_` that it nearly matches.
    std::vector<uint32_t> matches;
  };

  FieldRule Classify(const FieldTable::Field& field) const;
  bool IsSuspect(const FeatureRows& rows, size_t i) const {
    const FieldRule& rule = rules_[rows.fields[i]];
    return (rows.hashes[i] & rule.mask) != rule.hash;
  }
  bool HasSuspect(const FeatureRows& rows) const;
  // Records the usual columns that row `r` has.
  void MarkColumns(const FeatureRows& rows, size_t r);
  // Checks row `r` against the columns that were marked for `row_`.
  absl::Status CheckRow(const FeatureRows& rows, size_t r) const;

  const InputCounts& counts_;
  const FieldTable& fields_;
  const bool is_active_;
  std::vector<UsualColumn> usual_;
  // The rules of the learned columns, by name.
  HashMap<absl::string_view, FieldRule> learned_;
  std::vector<FieldRule> rules_;  // Indexed by field.
  bool may_have_suspects_ = false;
  uint64_t row_ = 0;
  size_t failed_part_ = 0;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_TABLE_KEY_CHECKER_H_
