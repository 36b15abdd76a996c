#include "model/candidate_scorer.h"

#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "model/factors/factor_pass.h"
#include "model/weights/weights.h"

namespace ftrl {
namespace {

void AppendPart(const FeatureRows& parts, size_t part, FeatureRows& out) {
  const size_t begin = parts.offsets[part];
  const size_t size = parts.offsets[part + 1] - begin;
  if (!parts.values.empty())
    out.values.Append({parts.values.data() + begin, size});
  out.hashes.Append({parts.hashes.data() + begin, size});
  out.fields.Append({parts.fields.data() + begin, size});
}

}  // namespace

std::string PartName(size_t part) {
  return part == 0 ? "the context"
                   : absl::StrCat("row ", part, " (rows[", part - 1, "])");
}

CandidateScorer::CandidateScorer(Scorer scorer, const FieldTable& fields)
    : scorer_(std::move(scorer)),
      shift_(64 - scorer_.bits()),
      has_crosses_(!scorer_.schema().crosses().empty()),
      crosser_(scorer_.shared_schema(), fields),
      factor_finder_(scorer_.factor_options(), fields),
      slot_finder_(scorer_.bits()) {}

void CandidateScorer::ForgetFields() {
  crosser_.ForgetFields();
  factor_finder_.ForgetFields();
}

absl::StatusOr<const FeatureRows*> CandidateScorer::Expand(
    const FeatureRows& parts, bool with_context, size_t part) {
  joined_.Clear();
  if (with_context) AppendPart(parts, 0, joined_);
  if (part > 0) AppendPart(parts, part, joined_);
  joined_.EndRow();
  if (part > 0 && !scorer_.factors().empty())
    FTRL_RETURN_IF_ERROR(factor_finder_.Add(joined_, slots_.factors));
  if (has_crosses_) {
    batch_.rows.Resize(1);
    FTRL_RETURN_IF_ERROR(crosser_.Cross(joined_, batch_, crossed_));
    if (!batch_.bad_rows.empty())
      return DataError(PartName(part), ": ", batch_.bad_rows[0].cause);
  }
  FeatureRows& features = has_crosses_ ? crossed_ : joined_;
  scorer_.Renumber(features);
  return &features;
}

inline uint64_t& CandidateScorer::EntryOf(uint64_t hash) {
  const uint64_t key = (hash >> shift_) + 1;
  for (size_t at = key;; ++at) {
    uint64_t& entry = context_slots_[at & (context_slots_.size() - 1)];
    if (entry == 0 || entry == key) return entry;
  }
}

absl::Status CandidateScorer::SumContext(const FeatureRows& parts) {
  FTRL_ASSIGN_OR_RETURN(const FeatureRows* const context,
                        Expand(parts, true, 0));
  context_features_ = context->hashes.size();
  // So sparse that a lookup seldom takes a second step.
  context_slots_.assign(
      std::bit_ceil(2 * context_features_ +
                    std::min<size_t>(30 * context_features_, 4096) + 1),
      0);
  for (const uint64_t hash : context->hashes) {
    EntryOf(hash) = (hash >> shift_) + 1;
    scorer_.Prefetch(hash);
  }
  batch_.rows.Clear();
  batch_.rows.Add({});
  slot_finder_.Add(*context, batch_, slots_);
  if (!batch_.bad_rows.empty())
    return DataError(PartName(0), ": ", batch_.bad_rows[0].cause);
  slots_.Seal();
  scorer_.weights().SumTerms(
      slots_, scratch_,
      [&](RowRange, const MarginSum* sums) { context_terms_ = *sums; });
  slots_.Clear();
  return absl::OkStatus();
}

absl::StatusOr<size_t> CandidateScorer::AddRow(const FeatureRows& parts,
                                               size_t part) {
  if (parts.offsets[1] + parts.offsets[part + 1] - parts.offsets[part] >
      kMaxRowFeatures)
    return DataError(PartName(part), ": ", TooManyFeatures());
  const bool needs_whole = has_crosses_ || !scorer_.factors().empty();
  FTRL_ASSIGN_OR_RETURN(const FeatureRows* features,
                        Expand(parts, needs_whole, part));
  const Weights& weights = scorer_.weights();
  size_t on_context = 0;
  for (size_t i = 0; i < features->hashes.size(); ++i) {
    const uint64_t hash = features->hashes[i];
    if (EntryOf(hash) != 0) {
      ++on_context;
      continue;
    }
    weights.Prefetch(hash);
    rest_.Add(0, hash, features->value(i));
  }
  const bool is_apart = on_context == (needs_whole ? context_features_ : 0);
  if (!is_apart) {
    if (!needs_whole) {
      FTRL_ASSIGN_OR_RETURN(features, Expand(parts, true, part));
    }
    rest_.AbandonRow();
    for (size_t i = 0; i < features->hashes.size(); ++i)
      rest_.Add(0, features->hashes[i], features->value(i));
  }
  const size_t size =
      rest_.open_row_size() + (is_apart ? context_features_ : 0);
  rest_.EndRow();
  known_terms_.Add(is_apart ? context_terms_ : 0);
  return size;
}

absl::Status CandidateScorer::ScoreRest(const Row* rows, size_t first,
                                        std::vector<Margin>& margins) {
  batch_.rows.Clear();
  batch_.rows.Append({rows + first, rest_.rows()});
  slot_finder_.Add(rest_, batch_, slots_);
  if (!batch_.bad_rows.empty()) {
    const auto& [r, fault] = *batch_.bad_rows.begin();
    return DataError(PartName(first + r), ": ", fault.cause);
  }
  slots_.Seal();
  const Factors& factors = scorer_.factors();
  scorer_.weights().SumTerms(
      slots_, scratch_, [&](RowRange range, const MarginSum* sums) {
        for (size_t r = range.begin; r < range.end; ++r) {
          const MarginSum pairs =
              factors.empty()
                  ? 0
                  : SumPairs(factors, scorer_.Placed(slots_), r, scratch_);
          margins.push_back(scorer_.ScoreOfTerms(
              known_terms_[r] + *sums++ + pairs, rows[first + r]));
        }
      });
  rest_.Clear();
  known_terms_.Clear();
  slots_.Clear();
  return absl::OkStatus();
}

absl::Status CandidateScorer::Score(const FeatureRows& parts, const Row* rows,
                                    std::vector<Margin>& margins,
                                    uint64_t most_features) {
  constexpr size_t kSliceFeatures = 2048;
  constexpr size_t kSliceRows = 32;
  margins.clear();
  batch_.Clear();
  rest_.Clear();
  known_terms_.Clear();
  slots_.Clear();
  FTRL_RETURN_IF_ERROR(SumContext(parts));
  uint64_t features = 0;
  for (size_t part = 1; part < parts.rows(); ++part) {
    FTRL_ASSIGN_OR_RETURN(const size_t size, AddRow(parts, part));
    features += size;
    if (features > most_features)
      return absl::ResourceExhaustedError(absl::StrCat(
          "the rows are past the limit of ", Counted(most_features, "feature"),
          ", with the context and crosses of each"));
    if (part + 1 == parts.rows() || rest_.rows() == kSliceRows ||
        rest_.hashes.size() >= kSliceFeatures)
      FTRL_RETURN_IF_ERROR(ScoreRest(rows, margins.size() + 1, margins));
  }
  return absl::OkStatus();
}

}  // namespace ftrl
