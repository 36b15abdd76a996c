// The `inspect` command, which describes a model and ranks its weights, fields
// and pairs of fields.

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "absl/strings/str_format.h"
#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "io/crosses/named_row.h"
#include "io/formats/format_table.h"
#include "io/schema/open_schema.h"
#include "model/factors/pair_terms.h"
#include "trainer/core.h"
#include "trainer/stream/scored_stream.h"

namespace ftrl {
namespace {

// Sums up one term of the margin over the rows that have it.
struct TermMoments {
  void AddRow(double amount) {
    ++rows;
    sum += amount;
    squares += amount * amount;
  }

  // Returns the standard deviation over `all_rows`, where the term is 0 in the
  // rows that were not added.
  double StandardDeviation(uint64_t all_rows) const {
    const double mean = sum / static_cast<double>(all_rows);
    const double variance =
        squares / static_cast<double>(all_rows) - mean * mean;
    // A smaller variance is only the rounding error of a constant.
    return variance > 1e-10 * mean * mean ? std::sqrt(variance) : 0;
  }

  uint64_t rows = 0;
  double sum = 0;
  double squares = 0;
};

// Finds the largest weights that the rows use, and their feature names. Weights
// do not change, so a slot that is in the final list has been there since it
// was first seen, and its counts are complete.
class StrongestWeights {
 public:
  explicit StrongestWeights(size_t top) : top_(top) {}

  void Add(uint64_t row, uint64_t slot, float weight, const NamedRow& named,
           const NamedRow::Feature& feature) {
    const Rank rank = {-std::abs(weight), slot};
    if (weight == 0 ||
        (entries_.size() == top_ && entries_.rbegin()->first < rank))
      return;
    Entry& entry = entries_[rank];
    entry.named.slot = slot;
    entry.named.weight = weight;
    entry.named.rows += std::exchange(entry.last_row, row) != row;
    if (std::ranges::count(entry.hashes, feature.hash) == 0) {
      entry.named.more_names = entry.hashes.size() == kMaxNames;
      if (!entry.named.more_names) {
        entry.hashes.push_back(feature.hash);
        named.AppendName(feature, entry.named.names.emplace_back());
      }
    }
    if (entries_.size() > top_) entries_.erase(std::prev(entries_.end()));
  }

  std::vector<NamedWeight> Finish() {
    std::vector<NamedWeight> weights;
    weights.reserve(entries_.size());
    for (auto& [rank, entry] : entries_)
      weights.push_back(std::move(entry.named));
    return weights;
  }

 private:
  static constexpr size_t kMaxNames = 1000;
  using Rank = std::pair<float, uint64_t>;

  struct Entry {
    NamedWeight named;
    std::vector<uint64_t> hashes;
    uint64_t last_row = ~uint64_t{0};
  };

  const size_t top_;
  std::map<Rank, Entry> entries_;
};

// Ranks fields by how much their part of the margin varies between rows.
class FieldRanking {
 public:
  void Add(uint64_t row, double amount, const NamedRow& named,
           const NamedRow::Feature& feature) {
    const auto [found, is_new] = sums_.try_emplace(feature.field_key);
    Sums& sums = found->second;
    if (is_new) {
      sums.name = named.FieldName(feature);
    } else if (sums.last_row != row) {
      sums.term.AddRow(std::exchange(sums.in_row, 0));
    }
    sums.last_row = row;
    sums.in_row += amount;
  }

  std::vector<FieldImportance> Finish(uint64_t rows) {
    std::vector<FieldImportance> fields;
    for (auto& [key, sums] : sums_) {
      sums.term.AddRow(sums.in_row);
      fields.push_back(
          {sums.name, sums.term.rows, sums.term.StandardDeviation(rows)});
    }
    std::ranges::sort(fields, [](const auto& a, const auto& b) {
      return std::tie(b.importance, a.field) < std::tie(a.importance, b.field);
    });
    return fields;
  }

 private:
  struct Sums {
    std::string name;
    uint64_t last_row = 0;
    double in_row = 0;  // The field's part of `last_row`, so far.
    TermMoments term;   // Of the rows before that.
  };

  HashMap<uint64_t, Sums> sums_;
};

// Ranks the pairs of fields of a model with factors. The scorer must outlive
// it.
class PairRanking {
 public:
  explicit PairRanking(const Scorer& scorer)
      : scorer_(scorer), sums_(PairCount(scorer.factors().fields.size())) {}

  void Add(const SlotRows& features, RowRange range) {
    if (scorer_.factors().empty()) return;
    rows_ += range.size();
    for (size_t r = range.begin; r < range.end; ++r) {
      for (const PairTerm& term :
           terms_.Of(scorer_.factors(), scorer_.Placed(features), r))
        sums_[PairIndex(term.f, term.g)].AddRow(term.amount);
    }
  }

  // Ranks by how much each pair's term varies if rows were added, and otherwise
  // by the weights of the pairs.
  std::vector<PairImportance> Strongest(size_t top) const {
    const Factors& factors = scorer_.factors();
    const bool is_table = IsTable(scorer_.schema().dialect().format());
    const LateRoles roles = RolesOfAll(scorer_.schema());
    std::vector<PairImportance> pairs;
    ForEachPair(factors.fields.size(), [&](size_t f, size_t g) {
      const TermMoments& sums = sums_[PairIndex(f, g)];
      // Only a list pairs with itself.
      if (rows_ > 0 ? sums.rows == 0
                    : f == g && is_table &&
                          roles.Of(factors.fields[f]) != Column::MULTI)
        return;
      double squares = 0;
      for (size_t block = 0; block < factors.blocks.size(); ++block) {
        for (const float weight : PairWeights(factors, block, f, g).lanes)
          squares += double{weight} * weight;
      }
      const auto& [first, second] =
          std::minmax(factors.fields[f], factors.fields[g]);
      pairs.push_back(
          {{first, second},
           std::sqrt(squares / static_cast<double>(factors.shape.count)),
           rows_ > 0 ? std::optional(sums.StandardDeviation(rows_))
                     : std::nullopt,
           sums.rows});
    });
    std::ranges::sort(pairs, [](const auto& a, const auto& b) {
      return std::tie(b.importance, b.weight, a.fields) <
             std::tie(a.importance, a.weight, b.fields);
    });
    pairs.resize(std::min(top, pairs.size()));
    return pairs;
  }

 private:
  const Scorer& scorer_;
  PairTerms terms_;
  std::vector<TermMoments> sums_;  // Indexed by PairIndex.
  uint64_t rows_ = 0;
};

// A model stores no names, so a listed name may only share the slot of a
// feature that was learned. Warns if that is likely.
void WarnOfCollisions(const Inspection& inspection, double slots,
                      Observer& observer) {
  const double chance =
      static_cast<double>(inspection.model.footer().nonzero_weights()) / slots;
  const bool shared = std::ranges::any_of(
      inspection.weights,
      [](const NamedWeight& one) { return one.names.size() > 1; });
  if (inspection.weights.empty() || (chance < 0.01 && !shared)) return;
  observer.Warn(absl::StrFormat(
      "a listed feature may never have been learned, and may only share a hash "
      "slot with one that was: %.3g%% of unseen features collide with a "
      "nonzero weight. A higher --bits makes that rarer",
      100 * std::min(chance, 1.0)));
}

// Reads the rows of --data, sets the weights and fields of `inspection`, and
// adds the rows to `pairs`.
absl::StatusOr<Summary> NameWeights(const InspectRequest& request,
                                    const Scorer& scorer,
                                    std::vector<InputPath> inputs,
                                    const Environment& environment,
                                    PairRanking& pairs,
                                    Inspection& inspection) {
  StreamOptions options = StreamOptionsOf(request, Labels::kUnused);
  options.input.needs_names = options.worker.parse.names = true;
  options.input.only_describes = true;
  FTRL_ASSIGN_OR_RETURN(
      const auto stream,
      OpenScored(scorer, std::move(inputs), std::move(options),
                 environment.observer, environment.stop));
  NamedRow named(stream->reader().shared_schema());
  StrongestWeights weights(request.top());
  FieldRanking fields;
  uint64_t row = 0;
  const auto take = [&](const StreamItem& item) {
    stream->ShowProgress(std::nullopt);
    if (item.kind != StreamItem::Kind::kRows) return absl::OkStatus();
    pairs.Add(item.batch->slots.whole, item.range);
    for (size_t r = item.range.begin; r < item.range.end; ++r, ++row) {
      FTRL_RETURN_IF_ERROR(named.Read(item.batch->features.rows,
                                      item.batch->features.field_names, r));
      for (const NamedRow::Feature& feature : named.features()) {
        const float weight = scorer.Weight(feature.hash);
        weights.Add(row,
                    feature.hash >> (64 - scorer.header().settings().bits()),
                    weight, named, feature);
        fields.Add(row, double{weight} * feature.value, named, feature);
      }
    }
    return absl::OkStatus();
  };
  FTRL_ASSIGN_OR_RETURN(Summary summary, stream->Drain(take));
  if (row == 0) return DataError("--data has no rows");
  inspection.weights = weights.Finish();
  inspection.fields = fields.Finish(row);
  summary.limited_by.clear();
  return summary;
}

}  // namespace

absl::StatusOr<Summary> InspectOn(const InspectRequest& request,
                                  GetScorer get_scorer,
                                  std::vector<InputPath> inputs,
                                  const Environment& environment) {
  const Stopwatch watch;
  FTRL_ASSIGN_OR_RETURN(const Scorer scorer,
                        get_scorer(ModelNeeds::kStateIfItFits));
  if (request.has_top() &&
      ((inputs.empty() && scorer.factors().empty()) || request.top() == 0))
    return UsageError(
        "--top needs --data or a model with factors, and must be above 0");
  if (inputs.empty())
    WarnOfUnusedInputFlags(request.input(), "--data", environment.observer);
  Inspection inspection;
  inspection.model = scorer.header();
  inspection.is_export = scorer.is_export();
  const double slots =
      std::ldexp(1, static_cast<int>(scorer.header().settings().bits()));
  const auto touched =
      static_cast<double>(scorer.header().footer().touched_slots());
  inspection.table_use = touched / slots;
  if (touched < slots) {
    // Hashing n features leaves a share exp(-n / slots) of the table empty.
    inspection.estimated_features =
        std::round(-slots * std::log1p(-touched / slots));
    inspection.estimated_collisions = *inspection.estimated_features - touched;
  }

  PairRanking pairs(scorer);
  Summary summary;
  summary.reads_rows = false;
  if (!inputs.empty()) {
    FTRL_ASSIGN_OR_RETURN(
        summary, NameWeights(request, scorer, std::move(inputs), environment,
                             pairs, inspection));
    WarnOfCollisions(inspection, slots, environment.observer);
  }
  inspection.pairs = pairs.Strongest(request.top());
  summary.inspection = std::move(inspection);
  if (scorer.header().has_calibration())
    summary.calibration_map = scorer.header().calibration();
  Summarize(scorer.header().footer(), summary);
  summary.seconds = watch.Seconds();
  return summary;
}

}  // namespace ftrl
