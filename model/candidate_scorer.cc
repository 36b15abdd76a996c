#include "model/candidate_scorer.h"

#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "model/weights/weights.h"

namespace ftrl {
namespace {

void AppendPart(const FeatureRows& parts, size_t part, FeatureRows& out) {
  const size_t begin = parts.offsets[part];
  const size_t size = parts.offsets[part + 1] - begin;
  if (!parts.values.empty()) {
    out.values.Fill(out.hashes.size(), 1);
    out.values.Append({parts.values.data() + begin, size});
  }
  out.hashes.Append({parts.hashes.data() + begin, size});
  out.fields.Append({parts.fields.data() + begin, size});
}

// The sum of these checksums identifies a set of features, in any order.
uint64_t ChecksumOfFeature(const FeatureRows& features, size_t i) {
  return MixBits(features.hashes[i] +
                 std::bit_cast<uint32_t>(features.value(i)));
}

}  // namespace

std::string PartName(size_t part) {
  return part == 0 ? "the context"
                   : absl::StrCat("row ", part, " (rows[", part - 1, "])");
}

CandidateScorer::CandidateScorer(Scorer scorer, FieldTable& fields)
    : scorer_(std::move(scorer)),
      fields_(fields),
      shift_(64 - scorer_.bits()),
      has_crosses_(!scorer_.schema().crosses().empty()),
      crosser_(scorer_.shared_schema(), fields),
      factor_finder_(scorer_.factor_options(), fields),
      slot_finder_(scorer_.bits()) {}

void CandidateScorer::ForgetFields() {
  crosser_.ForgetFields();
  factor_finder_.ForgetFields();
  history_.reset();
}

void CandidateScorer::Join(bool with_context, const FeatureRows* candidates,
                           size_t r) {
  joined_.Clear();
  if (with_context) AppendPart(*context_, 0, joined_);
  if (candidates != nullptr) AppendPart(*candidates, r, joined_);
  joined_.EndRow();
}

absl::StatusOr<const FeatureRows*> CandidateScorer::Expand(
    bool with_context, const FeatureRows* candidates, size_t r) {
  Join(with_context, candidates, r);
  if (has_crosses_) {
    batch_.rows.Resize(1);
    FTRL_RETURN_IF_ERROR(crosser_.Cross(joined_, batch_, crossed_));
    if (!batch_.bad_rows.empty())
      return DataError(PartName(part_), ": ", batch_.bad_rows[0].cause);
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

absl::Status CandidateScorer::Start(const FeatureRows& context,
                                    uint64_t max_features) {
  context_ = &context;
  if (scorer_.history()) {
    if (!history_) history_.emplace(scorer_.schema(), fields_);
    own_context_.Clear();
    history_->AppendRow(*scorer_.history(), context, 0, true, own_context_);
    context_ = &own_context_;
  }
  part_ = features_ = context_checksum_ = 0;
  max_features_ = max_features;
  batch_.Clear();
  queued_.Clear();
  reuses_context_.Clear();
  slots_.Clear();
  FTRL_ASSIGN_OR_RETURN(const FeatureRows* const crossed,
                        Expand(true, nullptr, 0));
  context_features_ = crossed->hashes.size();
  // The set is kept sparse, so that a lookup rarely needs a second probe.
  context_slots_.assign(
      std::bit_ceil(2 * context_features_ +
                    std::min<size_t>(30 * context_features_, 4096) + 1),
      0);
  for (size_t i = 0; i < context_features_; ++i) {
    const uint64_t hash = crossed->hashes[i];
    context_checksum_ += ChecksumOfFeature(*crossed, i);
    EntryOf(hash) = (hash >> shift_) + 1;
    scorer_.Prefetch(hash);
  }
  batch_.rows.Clear();
  batch_.rows.Add({});
  slot_finder_.Add(*crossed, batch_, slots_);
  if (!batch_.bad_rows.empty())
    return DataError(PartName(0), ": ", batch_.bad_rows[0].cause);
  slots_.Seal();
  scorer_.weights().SumTerms(
      slots_, scratch_,
      [&](RowRange, const MarginSum* sums) { context_terms_ = *sums; });
  if (!scorer_.factors().empty()) {
    FTRL_RETURN_IF_ERROR(factor_finder_.Add(*context_, slots_.factors));
    context_pairs_.Set(slots_.factors, 0);
  }
  slots_.Clear();
  return absl::OkStatus();
}

absl::StatusOr<size_t> CandidateScorer::AddRow(const FeatureRows& candidates,
                                               size_t r) {
  if (context_->hashes.size() + candidates.offsets[r + 1] -
          candidates.offsets[r] >
      kMaxRowFeatures)
    return DataError(PartName(part_), ": ", TooManyFeatures());
  FTRL_ASSIGN_OR_RETURN(const FeatureRows* features,
                        Expand(has_crosses_, &candidates, r));
  const Weights& weights = scorer_.weights();
  size_t on_context = 0;
  uint64_t checksum = 0;
  for (size_t i = 0; i < features->hashes.size(); ++i) {
    const uint64_t hash = features->hashes[i];
    if (EntryOf(hash) != 0) {
      ++on_context;
      checksum += ChecksumOfFeature(*features, i);
      continue;
    }
    weights.Prefetch(hash);
    queued_.Add(0, hash, features->value(i));
  }
  const bool reuses_context = has_crosses_ ? on_context == context_features_ &&
                                                 checksum == context_checksum_
                                           : on_context == 0;
  if (!reuses_context) {
    if (!has_crosses_) {
      FTRL_ASSIGN_OR_RETURN(features, Expand(true, &candidates, r));
    }
    queued_.AbandonRow();
    for (size_t i = 0; i < features->hashes.size(); ++i)
      queued_.Add(0, features->hashes[i], features->value(i));
  }
  const size_t size =
      queued_.open_row_size() + (reuses_context ? context_features_ : 0);
  queued_.EndRow();
  reuses_context_.Add(reuses_context);
  if (scorer_.factors().empty()) return size;
  if (!reuses_context) Join(true, &candidates, r);
  FTRL_RETURN_IF_ERROR(
      reuses_context
          ? factor_finder_.Add(candidates, {r, r + 1}, slots_.factors)
          : factor_finder_.Add(joined_, slots_.factors));
  PrefetchVectors(scorer_.factors(), slots_.factors[queued_.rows() - 1]);
  return size;
}

absl::Status CandidateScorer::ScoreQueued(const Row* rows,
                                          std::vector<Margin>& margins) {
  batch_.rows.Clear();
  batch_.rows.Append({rows, queued_.rows()});
  slot_finder_.Add(queued_, batch_, slots_);
  if (!batch_.bad_rows.empty()) {
    const auto& [r, fault] = *batch_.bad_rows.begin();
    return DataError(PartName(part_ + 1 - queued_.rows() + r), ": ",
                     fault.cause);
  }
  slots_.Seal();
  const Factors& factors = scorer_.factors();
  const PlacedRows placed = scorer_.Placed(slots_);
  scorer_.weights().SumTerms(
      slots_, scratch_, [&](RowRange range, const MarginSum* sums) {
        for (size_t r = range.begin; r < range.end; ++r) {
          MarginSum terms = *sums++ + (reuses_context_[r] ? context_terms_ : 0);
          if (!factors.empty())
            terms += reuses_context_[r]
                         ? context_pairs_.SumPairsWith(factors, placed, r)
                         : SumPairs(factors, placed, r);
          margins.push_back(scorer_.ScoreOfTerms(terms, rows[r]));
        }
      });
  queued_.Clear();
  reuses_context_.Clear();
  slots_.Clear();
  return absl::OkStatus();
}

absl::Status CandidateScorer::Add(const FeatureRows& given, const Row* rows,
                                  std::vector<Margin>& margins) {
  constexpr size_t kSliceFeatures = 2048;
  constexpr size_t kSliceRows = 32;
  own_candidates_.Clear();
  for (size_t r = 0; history_ && r < given.rows(); ++r)
    history_->AppendRow(*scorer_.history(), given, r, false, own_candidates_);
  const FeatureRows& candidates = history_ ? own_candidates_ : given;
  for (size_t r = 0; r < candidates.rows(); ++r) {
    ++part_;
    FTRL_ASSIGN_OR_RETURN(const size_t size, AddRow(candidates, r));
    features_ += size;
    if (features_ > max_features_)
      return absl::ResourceExhaustedError(absl::StrCat(
          "the rows exceed the limit of ", Counted(max_features_, "feature"),
          ", counting the context and crosses of each. Send fewer rows at a "
          "time"));
    if (r + 1 == candidates.rows() || queued_.rows() == kSliceRows ||
        queued_.hashes.size() >= kSliceFeatures)
      FTRL_RETURN_IF_ERROR(ScoreQueued(rows + r + 1 - queued_.rows(), margins));
  }
  return absl::OkStatus();
}

}  // namespace ftrl
