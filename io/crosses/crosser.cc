#include "io/crosses/crosser.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "io/base/status_macros.h"
#include "io/crosses/cross_hashes.h"
#include "io/rows/feature_hash.h"

namespace ftrl {

Crosser::Crosser(SharedSchema schema, const FieldTable& fields)
    : schema_(std::move(schema)),
      fields_(fields),
      matched_before_(schema_->crosses_size()) {}

absl::Status Crosser::ClassifyNewFields() {
  if (!plan_) {
    FTRL_ASSIGN_OR_RETURN(auto first, schema_.cross_plan());
    SetPlan(std::move(first));
  }
  while (kind_of_.size() < fields_.size()) {
    const std::string& name = fields_[kind_of_.size()].name;
    if (const std::optional<uint32_t> kind = plan_->KindOf(name)) {
      kind_of_.push_back(*kind);
    } else {
      FTRL_ASSIGN_OR_RETURN(auto extended, plan_->With(name));
      SetPlan(std::move(extended));
    }
  }
  return absl::OkStatus();
}

void Crosser::SetPlan(std::shared_ptr<const CrossPlan> plan) {
  matched_before_ = Matched();
  seen_.assign(plan->combinations(), false);
  unseen_.clear();
  for (const Group& group : plan->groups()) {
    unseen_.push_back(group.tail == CrossPlan::kSameKind
                          ? 1
                          : plan->tails()[group.tail].size());
  }
  spans_.resize(plan->kinds());
  tails_.resize(plan->tails().size());
  by_name_ = plan->longest() > 3 && !plan->in_name_order();
  plan_ = std::move(plan);
}

std::vector<bool> Crosser::Matched() const {
  std::vector<bool> matched = matched_before_;
  if (!plan_) return matched;
  for (const auto [combination, cross] : plan_->sources()) {
    if (seen_[combination]) matched[cross] = true;
  }
  return matched;
}

template <typename VisitKind>
void Crosser::ForEachOf(const std::vector<uint32_t>& kinds,
                        const VisitKind& visit) {
  if (kinds.size() <= 4 * present_.size()) {
    for (size_t place = 0; place < kinds.size(); ++place)
      visit(place, spans_[kinds[place]]);
    return;
  }
  for (const uint32_t kind : present_) {
    const auto found = std::lower_bound(kinds.begin(), kinds.end(), kind);
    if (found != kinds.end() && *found == kind)
      visit(found - kinds.begin(), spans_[kind]);
  }
}

template <typename Emit>
// NOLINTNEXTLINE(misc-no-recursion): as deep as a cross has fields.
bool Crosser::Walk(const Group& group, Span tail, size_t depth, uint64_t sum,
                   double product, const Emit& emit) {
  const Combination& prefix = group.prefix;
  Span span = spans_[prefix.places[depth]];
  if (depth > 0 && prefix.places[depth] == prefix.places[depth - 1])
    span.begin = picked_[depth - 1] + 1;
  for (uint32_t i = span.begin; i < span.end; ++i) {
    picked_[depth] = i;
    const uint64_t next_sum = sum + hashes_[i];
    const double next_product = has_values_ ? product * values_[i] : 1;
    const bool keep_going =
        depth + 1 < prefix.size
            ? Walk(group, tail, depth + 1, next_sum, next_product, emit)
            : emit(group, next_sum, next_product,
                   group.tail == CrossPlan::kSameKind ? Span{i + 1, span.end}
                                                      : tail);
    if (!keep_going) return false;
  }
  return true;
}

template <typename VisitGroup>
bool Crosser::ForEachGroup(const VisitGroup& visit) {
  const std::vector<uint32_t>& starts = plan_->group_starts();
  for (const uint32_t kind : present_) {
    for (uint32_t g = starts[kind]; g < starts[kind + 1]; ++g) {
      const Group& group = plan_->groups()[g];
      // Most groups are pairs, whose prefix is `kind` alone.
      const uint32_t last =
          group.prefix.size == 1 ? kind : group.prefix.items().back();
      if (last != kind && spans_[last].size() == 0) continue;
      const Span tail = group.tail == CrossPlan::kSameKind ? spans_[last]
                        : tails_[group.tail].row == row_number_
                            ? tails_[group.tail].span
                            : CollectTail(group.tail);
      if (tail.size() == 0) continue;
      if (unseen_[g] > 0) [[unlikely]]
        RecordMatches(g);
      if (!visit(group, tail)) return false;
    }
  }
  return true;
}

absl::Status Crosser::List(const FeatureRows& in, size_t row, Visit visit) {
  FTRL_RETURN_IF_ERROR(ClassifyNewFields());
  Arrange(in, row);
  std::array<uint64_t, kMaxCrossFields> parts = {};
  const auto emit = [&](const Group& group, uint64_t, double product,
                        Span tail) {
    const size_t last = group.prefix.size;
    for (size_t k = 0; k < last; ++k) parts[k] = hashes_[picked_[k]];
    for (uint32_t i = tail.begin; i < tail.end; ++i) {
      parts[last] = hashes_[i];
      visit({parts.data(), last + 1},
            has_values_ ? Value(group, product, i) : 1);
    }
    return true;
  };
  ForEachGroup([&](const Group& group, Span tail) {
    return Walk(group, tail, 0, 0, 1, emit);
  });
  return absl::OkStatus();
}

absl::Status Crosser::Cross(const FeatureRows& in, RowBatch& batch,
                            FeatureRows& out) {
  FTRL_RETURN_IF_ERROR(ClassifyNewFields());
  out.Clear();
  const auto add = [&](std::span<const uint64_t> sums, Span tail) {
    const size_t count = sums.size() * tail.size();
    if (out.open_row_size() + count > kMaxRowFeatures) return false;
    HashCrosses(sums, {&hashes_[tail.begin], tail.size()},
                out.hashes.Room(count));
    out.hashes.Keep(count);
    return true;
  };
  const auto emit = [&](const Group& group, uint64_t sum, double product,
                        Span tail) {
    if (!add({&sum, 1}, tail)) return false;
    for (uint32_t i = tail.begin; has_values_ && i < tail.end; ++i)
      out.values.Add(Value(group, product, i));
    return true;
  };
  // For pairs with value 1, first features accumulate in `firsts_` while the
  // tail stays the same, so that one call hashes them all.
  Span pending_tail;
  const auto flush_pairs = [&] {
    const bool fits = firsts_.empty() || add(firsts_, pending_tail);
    firsts_.Clear();
    return fits;
  };
  const auto add_group = [&](const Group& group, Span tail) {
    if (has_values_ || group.prefix.size > 1 ||
        group.tail == CrossPlan::kSameKind)
      return flush_pairs() && Walk(group, tail, 0, 0, 1, emit);
    if (tail.begin != pending_tail.begin && !flush_pairs()) return false;
    pending_tail = tail;
    const Span firsts = spans_[group.prefix.places[0]];
    for (uint32_t i = firsts.begin; i < firsts.end; ++i)
      firsts_.Add(hashes_[i]);
    return true;
  };

  for (size_t row = 0; row < in.rows(); ++row) {
    Arrange(in, row);
    const size_t begin = in.offsets[row];
    const size_t size = in.offsets[row + 1] - begin;
    if (has_values_) {
      out.values.Fill(out.hashes.size(), 1);
      for (size_t i = 0; i < size; ++i) out.values.Add(in.value(begin + i));
    }
    out.hashes.Append({in.hashes.data() + begin, size});
    if (!ForEachGroup(add_group) || !flush_pairs()) [[unlikely]] {
      out.AbandonRow();
      batch.bad_rows.try_emplace(
          batch.rows.size() - in.rows() + row,
          BadRow{"", absl::StrCat("with its crosses, ", TooManyFeatures())});
    }
    out.EndRow();
  }
  return absl::OkStatus();
}

void Crosser::ClearRow() {
  for (const uint32_t kind : present_) spans_[kind] = {};
  present_.Clear();
}

void Crosser::Arrange(const FeatureRows& in, size_t row) {
  ClearRow();
  ++row_number_;
  const uint32_t begin = in.offsets[row];
  const uint32_t size = in.offsets[row + 1] - begin;
  has_values_ = !in.values.empty();
  if (has_values_ && plan_->longest() > 3) return ArrangeBySorting(in, row);

  hashes_.Clear();
  hashes_.Append({in.hashes.data() + begin, size});
  values_.Clear();
  if (has_values_) values_.Append({in.values.data() + begin, size});

  const uint32_t* const fields = in.fields.data() + begin;
  bool scattered = false;
  bool has_lists = false;
  for (uint32_t i = 0; i < size;) {
    const uint32_t first = i;
    const uint32_t kind = kind_of_[fields[first]];
    for (++i; i < size && kind_of_[fields[i]] == kind;) ++i;
    if (kind == CrossPlan::kUncrossed) continue;
    Span& span = spans_[kind];
    has_lists |= i - first > 1;
    if (span.end == 0) {
      present_.Add(kind);
      span = {first, i};
    } else {
      scattered = true;
      span.end += i - first;
    }
  }
  if (scattered) GatherByKind(in, row);
  if ((has_lists || scattered) && MayRepeat()) ArrangeBySorting(in, row);
}

// Makes each kind's features contiguous. On entry, `spans_` must have the right
// sizes.
void Crosser::GatherByKind(const FeatureRows& in, size_t row) {
  uint32_t start = 0;
  for (const uint32_t kind : present_) {
    const uint32_t size = spans_[kind].size();
    spans_[kind] = {start, start};
    start += size;
  }
  for (uint32_t i = in.offsets[row]; i < in.offsets[row + 1]; ++i) {
    const uint32_t kind = kind_of_[in.fields[i]];
    if (kind == CrossPlan::kUncrossed) continue;
    const uint32_t at = spans_[kind].end++;
    hashes_[at] = in.hashes[i];
    if (has_values_) values_[at] = in.values[i];
  }
}

bool Crosser::MayRepeat() {
  const RepeatFilter::Pass repeats = filter_.StartRow();
  bool found = false;
  for (const uint32_t kind : present_) {
    const Span span = spans_[kind];
    for (uint32_t i = span.begin; span.size() > 1 && i < span.end; ++i)
      found |= repeats.MayRepeat(hashes_[i]);
  }
  return found;
}

void Crosser::ArrangeBySorting(const FeatureRows& in, size_t row) {
  ClearRow();
  sorted_.clear();
  for (uint32_t i = in.offsets[row]; i < in.offsets[row + 1]; ++i) {
    const uint32_t field = in.fields[i];
    if (kind_of_[field] != CrossPlan::kUncrossed)
      sorted_.push_back({kind_of_[field], field, in.hashes[i], in.value(i)});
  }
  std::sort(sorted_.begin(), sorted_.end(),
            [](const Feature& a, const Feature& b) {
              return std::tie(a.kind, a.hash, a.value) <
                     std::tie(b.kind, b.hash, b.value);
            });

  hashes_.Clear();
  values_.Clear();
  field_of_hash_.clear();
  for (auto next = sorted_.begin(); next != sorted_.end();) {
    const Feature first = *next;
    double sum = 0;
    for (; next != sorted_.end() && next->kind == first.kind &&
           next->hash == first.hash;
         ++next) {
      sum += next->value;
    }
    if (sum == 0) continue;
    has_values_ |= sum != 1;
    Span& span = spans_[first.kind];
    const auto at = static_cast<uint32_t>(hashes_.size());
    if (span.end == 0) present_.Add(first.kind);
    span = {span.end == 0 ? at : span.begin, at + 1};
    hashes_.Add(first.hash);
    values_.Add(static_cast<float>(sum));
    if (by_name_) field_of_hash_[first.hash] = first.field;
  }
}

Crosser::Span Crosser::CollectTail(uint32_t tail) {
  Tail& cached = tails_[tail];
  const std::vector<uint32_t>& kinds = plan_->tails()[tail];
  cached = {row_number_, spans_[kinds[0]]};
  if (kinds.size() == 1) return cached.span;

  const auto begin = static_cast<uint32_t>(hashes_.size());
  uint64_t* const out = hashes_.Room(begin + 1);
  size_t count = 0;
  ForEachOf(kinds, [&](size_t, Span span) {
    // Most kinds have at most one feature, so that case is handled without a
    // branch.
    out[count] = hashes_[span.begin];
    count += span.end != 0;
    for (uint32_t i = span.begin + 1; i < span.end; ++i)
      out[count++] = hashes_[i];
    for (uint32_t i = span.begin; has_values_ && i < span.end; ++i)
      values_.Add(values_[i]);
  });
  hashes_.Keep(count);
  return cached.span = {begin, static_cast<uint32_t>(hashes_.size())};
}

float Crosser::ValueInNameOrder(const Group& group, uint32_t last) const {
  std::array<uint32_t, kMaxCrossFields> places = picked_;
  places[group.prefix.size] = last;
  const std::span<uint32_t> parts(places.data(), group.prefix.size + 1);
  const auto key = [&](uint32_t i) {
    return std::tie(fields_[field_of_hash_.at(hashes_[i])].name, hashes_[i]);
  };
  std::sort(parts.begin(), parts.end(),
            [&](uint32_t a, uint32_t b) { return key(a) < key(b); });
  double product = 1;
  for (const uint32_t i : parts) product *= values_[i];
  return static_cast<float>(product);
}

void Crosser::RecordMatches(uint32_t group_index) {
  const Group& group = plan_->groups()[group_index];
  const std::span<const uint32_t> prefix = group.prefix.items();
  const bool repeats_last = group.tail == CrossPlan::kSameKind;
  for (const uint32_t kind : prefix) {
    if (spans_[kind].size() < std::count(prefix.begin(), prefix.end(), kind) +
                                  (repeats_last && kind == prefix.back()))
      return;
  }
  const auto note = [&](size_t place, Span span) {
    auto seen = seen_[group.first_combination + place];
    if (span.size() == 0 || seen) return;
    seen = true;
    --unseen_[group_index];
  };
  if (repeats_last) return note(0, spans_[prefix.back()]);
  ForEachOf(plan_->tails()[group.tail], note);
}

}  // namespace ftrl
