#include "io/crosser.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "io/block.h"
#include "io/cross_spec.h"
#include "io/feature_hash.h"
#include "io/limits.h"
#include "io/status_macros.h"
#include "io/text.h"

namespace ftrl {
namespace {

constexpr uint32_t kSameField = ~uint32_t{0};

}  // namespace

Crosser::Crosser(const Schema& schema, const FieldTable& fields)
    : schema_(schema), fields_(fields), matched_(schema.crosses_size()) {}

absl::Status Crosser::Plan() {
  // Tuples hold ranks by name, so that values multiply in the same order
  // whichever field was met first.
  Tuple by_rank(fields_.size());
  std::iota(by_rank.begin(), by_rank.end(), 0);
  std::sort(by_rank.begin(), by_rank.end(), [&](uint32_t a, uint32_t b) {
    return fields_[a].name < fields_[b].name;
  });
  const auto to_fields = [&](Tuple tuple) {
    for (uint32_t& rank : tuple) rank = by_rank[rank];
    return tuple;
  };
  const bool table = IsTable(schema_.dialect().format());
  absl::flat_hash_map<absl::string_view, Tuple> ranks_of;
  std::set<Tuple> tuples;
  unmatched_.clear();
  for (int c = 0; c < schema_.crosses_size(); ++c) {
    std::vector<Tuple> lists;
    for (const std::string& glob : schema_.crosses(c).fields()) {
      const auto [found, is_new] = ranks_of.try_emplace(glob);
      for (uint32_t rank = 0; is_new && rank < by_rank.size(); ++rank) {
        const FieldTable::Field& field = fields_[by_rank[rank]];
        if (table ? glob == field.name : MatchesGlob(glob, field.name)) {
          found->second.push_back(rank);
        }
      }
      lists.push_back(found->second);
    }
    if (lists.size() < 2 || lists.size() > kMaxCrossFields) {
      return DataError("a stored cross is invalid");
    }
    has_long_cross_ |= lists.size() > 2;
    std::set<Tuple> own;
    FTRL_RETURN_IF_ERROR(AddCombinations(lists, own));
    for (const Tuple& tuple : own) {
      if (!matched_[c]) unmatched_.emplace_back(c, to_fields(tuple));
    }
    tuples.merge(own);
  }

  groups_.clear();
  std::map<Tuple, Tuple> tail_of;
  for (const Tuple& ranks : tuples) {
    Tuple prefix = to_fields(ranks);
    const uint32_t last = prefix.back();
    prefix.pop_back();
    if (last == prefix.back()) {
      groups_.push_back({std::move(prefix), kSameField});
    } else {
      tail_of[prefix].push_back(last);
    }
  }
  tails_.clear();
  std::map<Tuple, uint32_t> tail_index;
  for (const auto& [prefix, tail] : tail_of) {
    const auto [found, is_new] = tail_index.try_emplace(tail, tails_.size());
    if (is_new) tails_.push_back(tail);
    groups_.push_back({prefix, found->second});
  }
  tail_spans_.resize(tails_.size());
  spans_.resize(fields_.size());
  return absl::OkStatus();
}

template <typename Emit>
// NOLINTNEXTLINE(misc-no-recursion): as deep as a cross has fields.
bool Crosser::Walk(const Group& group, size_t depth, uint64_t sum,
                   double product, const Emit& emit) {
  const Tuple& prefix = group.prefix;
  Span span = spans_[prefix[depth]];
  if (depth > 0 && prefix[depth] == prefix[depth - 1])
    span.begin = picked_[depth - 1] + 1;
  for (uint32_t i = span.begin; i < span.end; ++i) {
    picked_[depth] = i;
    const uint64_t own_sum = sum + hashes_[i];
    const double own_product = valued_ ? product * values_[i] : 1;
    const bool goes_on =
        depth + 1 < prefix.size()
            ? Walk(group, depth + 1, own_sum, own_product, emit)
            : emit(own_sum, own_product,
                   group.tail == kSameField ? Span{i + 1, span.end}
                                            : tail_spans_[group.tail]);
    if (!goes_on) return false;
  }
  return true;
}

void Crosser::ForgetRow(const FeatureRows& in, size_t row) {
  for (size_t i = in.offsets[row]; i < in.offsets[row + 1]; ++i)
    spans_[in.fields[i]] = {};
}

absl::Status Crosser::List(const FeatureRows& in, size_t row, Visit visit) {
  if (spans_.size() != fields_.size()) FTRL_RETURN_IF_ERROR(Plan());
  Arrange(in, row);
  CollectTails();
  std::array<uint64_t, kMaxCrossFields> parts = {};
  for (const Group& group : groups_) {
    const size_t last = group.prefix.size();
    Walk(group, 0, 0, 1, [&](uint64_t, double product, Span tail) {
      for (size_t k = 0; k < last; ++k) parts[k] = hashes_[picked_[k]];
      for (uint32_t i = tail.begin; i < tail.end; ++i) {
        parts[last] = hashes_[i];
        visit({parts.data(), last + 1},
              valued_ ? static_cast<float>(product * values_[i]) : 1);
      }
      return true;
    });
  }
  ForgetRow(in, row);
  return absl::OkStatus();
}

absl::Status Crosser::Cross(const FeatureRows& in, RowBatch& batch,
                            FeatureRows& out) {
  if (spans_.size() != fields_.size()) FTRL_RETURN_IF_ERROR(Plan());
  out.Clear();
  const auto emit = [&](uint64_t sum, double product, Span tail) {
    const size_t count = tail.end - tail.begin;
    if (out.open_row_size() + count > kMaxRowFeatures) return false;
    const uint64_t* __restrict const from = hashes_.data() + tail.begin;
    uint64_t* __restrict const to = out.hashes.Room(count);
    for (size_t k = 0; k < count; ++k) to[k] = HashCross(sum + from[k]);
    out.hashes.Keep(count);
    for (size_t k = 0; valued_ && k < count; ++k) {
      out.values.Add(static_cast<float>(product * values_[tail.begin + k]));
    }
    return true;
  };
  for (size_t row = 0; row < in.rows(); ++row) {
    Arrange(in, row);
    const size_t begin = in.offsets[row];
    const size_t size = in.offsets[row + 1] - begin;
    if (valued_) {
      out.values.Fill(out.hashes.size(), 1);
      for (size_t i = 0; i < size; ++i) out.values.Add(in.value(begin + i));
    }
    out.hashes.Append({in.hashes.data() + begin, size});
    CollectTails();
    for (const Group& group : groups_) {
      if (!Walk(group, 0, 0, 1, emit)) [[unlikely]] {
        out.AbandonRow();
        batch.bad_rows.try_emplace(
            batch.rows.size() - in.rows() + row,
            BadRow{"", absl::StrCat("once crossed, ", TooManyFeatures())});
        break;
      }
    }
    out.EndRow();
    if (!unmatched_.empty()) NoteMatches();
    ForgetRow(in, row);
  }
  return absl::OkStatus();
}

void Crosser::Arrange(const FeatureRows& in, size_t row) {
  const uint32_t begin = in.offsets[row];
  const uint32_t size = in.offsets[row + 1] - begin;
  valued_ = !in.values.empty();
  hashes_.Clear();
  hashes_.Append({in.hashes.data() + begin, size});
  values_.Clear();
  if (valued_) values_.Append({in.values.data() + begin, size});
  // The product of three values depends on their order; that of two does not.
  bool needs_sorting = valued_ && has_long_cross_;
  const RepeatFilter::Pass repeats = filter_.StartRow();
  const uint32_t* const fields = in.fields.data() + begin;
  for (uint32_t i = 0; i < size;) {
    const uint32_t first = i;
    for (++i; i < size && fields[i] == fields[first]; ++i) {
      needs_sorting |= repeats.MayRepeat(hashes_[i]);
    }
    if (i - first > 1) needs_sorting |= repeats.MayRepeat(hashes_[first]);
    Span& span = spans_[fields[first]];
    needs_sorting |= span.end != 0;
    span = {first, i};
  }
  if (needs_sorting) ArrangeBySorting(in, row);
}

void Crosser::ArrangeBySorting(const FeatureRows& in, size_t row) {
  sorted_.clear();
  for (uint32_t i = in.offsets[row]; i < in.offsets[row + 1]; ++i) {
    sorted_.push_back({in.fields[i], in.hashes[i], in.value(i)});
    spans_[in.fields[i]] = {};
  }
  std::sort(sorted_.begin(), sorted_.end(),
            [](const Feature& a, const Feature& b) {
              return std::tie(a.field, a.hash, a.value) <
                     std::tie(b.field, b.hash, b.value);
            });
  hashes_.Clear();
  values_.Clear();
  for (auto next = sorted_.begin(); next != sorted_.end();) {
    const Feature first = *next;
    double sum = 0;
    for (; next != sorted_.end() && next->field == first.field &&
           next->hash == first.hash;
         ++next) {
      sum += next->value;
    }
    if (sum == 0) continue;
    valued_ |= sum != 1;
    Span& span = spans_[first.field];
    const auto at = static_cast<uint32_t>(hashes_.size());
    span = {span.end == 0 ? at : span.begin, at + 1};
    hashes_.Add(first.hash);
    values_.Add(static_cast<float>(sum));
  }
}

void Crosser::CollectTails() {
  const size_t row_size = hashes_.size();
  for (size_t t = 0; t < tails_.size(); ++t) {
    const auto begin = static_cast<uint32_t>(hashes_.size());
    uint64_t* const out = hashes_.Room(row_size + 1);
    size_t count = 0;
    for (const uint32_t field : tails_[t]) {
      // Most fields have one feature or none, which then takes no branch.
      const Span span = spans_[field];
      out[count] = hashes_[span.begin];
      count += span.end != 0;
      for (uint32_t i = span.begin + 1; i < span.end; ++i) {
        out[count++] = hashes_[i];
      }
      if (!valued_) continue;
      for (uint32_t i = span.begin; i < span.end; ++i) values_.Add(values_[i]);
    }
    hashes_.Keep(count);
    tail_spans_[t] = {begin, static_cast<uint32_t>(hashes_.size())};
  }
}

void Crosser::NoteMatches() {
  bool any = false;
  for (const auto& [cross, tuple] : unmatched_) {
    const Tuple& fields = tuple;
    const auto has_enough = [&](uint32_t field) {
      return spans_[field].end - spans_[field].begin >=
             std::count(fields.begin(), fields.end(), field);
    };
    if (std::all_of(fields.begin(), fields.end(), has_enough)) {
      any = matched_[cross] = true;
    }
  }
  if (!any) return;
  std::erase_if(unmatched_,
                [&](const auto& entry) { return matched_[entry.first]; });
}

}  // namespace ftrl
