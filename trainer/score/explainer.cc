#include "trainer/score/explainer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/cells.h"
#include "io/schema/history_spec.h"
#include "io/schema/roles.h"
#include "model/learning/scalar_kernels.h"

namespace ftrl {
namespace {

constexpr size_t kMaxNameBytes = 1024;

// Returns whether a name needs no escaping or quoting, as is nearly always so.
bool IsPlain(absl::string_view name) {
  uint8_t unusual = name.empty() || name.size() > kMaxNameBytes ||
                    name[0] < '0' || name[0] == '=' || name[0] == '@';
  for (const char c : name)
    unusual |=
        (static_cast<uint8_t>(c - ' ') > '~' - ' ') | (c == ',') | (c == '"');
  return unusual == 0;
}

// Moves the `count` largest keys to the front, in descending order. The keys
// must be distinct.
void SortLargestFirst(std::span<uint64_t> keys, size_t count) {
  constexpr size_t kMaxBubbled = 8;
  if (count > kMaxBubbled) {
    std::partial_sort(keys.begin(), keys.begin() + count, keys.end(),
                      std::greater());
    return;
  }
  // This takes more steps than a heap, but has no branches to mispredict.
  for (size_t k = 0; k < count; ++k) {
    uint64_t largest = keys[k];
    for (uint64_t& key : keys.subspan(k + 1)) {
      const uint64_t larger = std::max(key, largest);
      key ^= largest ^ larger;
      largest = larger;
    }
    keys[k] = largest;
  }
}

std::string AsText(absl::string_view name, bool for_spreadsheet) {
  const absl::string_view start = Trim(name).substr(0, 1);
  // A leading apostrophe stops a spreadsheet from running the name as a
  // formula.
  const bool is_formula =
      for_spreadsheet && !start.empty() && absl::StrContains("=+-@", start);
  std::string text = Shortened(name, kMaxNameBytes);
  return is_formula ? "'" + text : text;
}

}  // namespace

ColumnParts::ColumnParts(const PredictRequest& request, const Scorer& scorer)
    : scorer_(scorer),
      count_(request.contributions_size()),
      named_(scorer.shared_schema()) {
  const bool table = IsTable(scorer.schema().dialect().format());
  for (int k = 0; k < request.contributions_size(); ++k)
    indices_.try_emplace(
        table ? ColumnName(request.contributions(k)) : request.contributions(k),
        k);
}

size_t ColumnParts::IndexOf(absl::string_view field,
                            absl::string_view name) const {
  for (absl::string_view key = field.empty() ? name : field;;
       key = key.substr(0, key.rfind('.'))) {
    if (const auto found = indices_.find(key); found != indices_.end())
      return found->second;
    if (!absl::StrContains(key, '.')) return count_;
  }
}

absl::Status ColumnParts::Append(const Batch& batch, size_t row,
                                 std::vector<double>& out) {
  const bool bad = batch.rows.bad_rows.contains(row);
  out.resize(out.size() + count_ + 1, bad ? NAN : 0);
  if (bad) return absl::OkStatus();
  const std::span<double> parts = std::span(out).last(count_ + 1);
  FTRL_RETURN_IF_ERROR(
      named_.Read(batch.features.rows, batch.features.field_names, row));
  for (const NamedRow::Feature& feature : named_.features()) {
    const double share =
        double{scorer_.Weight(feature.hash)} * feature.value / feature.parts;
    for (uint32_t k = 0; share != 0 && k < feature.parts; ++k) {
      const auto [field, name] = named_.Part(feature, k);
      parts[IndexOf(field, name)] += share;
    }
  }
  if (const Factors& factors = scorer_.factors(); !factors.empty()) {
    for (const PairTerm& pair :
         pairs_.Of(factors, scorer_.Placed(batch.slots.whole), row)) {
      for (const uint16_t place : {pair.f, pair.g})
        parts[IndexOf(factors.fields[place], "")] += pair.amount / 2;
    }
  }
  parts.back() = LogOdds(batch.scores.margins[row]) -
                 std::accumulate(parts.begin(), parts.end() - 1, 0.0);
  return absl::OkStatus();
}

void WarnOfUnknownContributions(const PredictRequest& request,
                                const Schema& schema, Observer& observer) {
  if (!HasFixedFields(schema)) return;
  Names fields = HistoryFields(schema);
  std::ranges::copy(ColumnNames(schema), std::back_inserter(fields));
  for (const std::string& given : request.contributions()) {
    const std::string name = ColumnName(given);
    if (std::ranges::none_of(fields, [&](const std::string& field) {
          return field == name || field.starts_with(name + ".");
        }))
      observer.Warn(absl::StrCat("the model has no column ", Quoted(given),
                                 ", so it contributes nothing"));
  }
}

void Explainer::Append(const Batch& batch, size_t row, std::string& out) {
  const bool bad = batch.rows.bad_rows.contains(row);
  if (request_.uncertainty()) {
    out += delimiter_;
    AppendFloat(bad ? NAN
                    : static_cast<float>(scalar::Uncertainty(
                          *scorer_.model(), batch.slots.whole, row)),
                out);
  }
  if (!request_.contributions().empty()) {
    parts_.clear();
    status_.Update(columns_.Append(batch, row, parts_));
    for (const double part : parts_)
      AppendFloat(static_cast<float>(part), out += delimiter_);
  }
  if (!request_.explain()) return;
  const size_t shown = bad ? 0 : AppendLargestTerms(batch, row, out);
  out.append(2 * (request_.top() - shown), delimiter_);
}

void Explainer::EscapeName(size_t start, std::string& out) const {
  const absl::string_view name = absl::string_view(out).substr(start);
  if (IsPlain(name)) return;
  const std::string text = AsText(name, !request_.header().empty());
  out.resize(start);
  AppendCell(text, delimiter_, out);
}

size_t Explainer::AppendLargestTerms(const Batch& batch, size_t row,
                                     std::string& out) {
  status_.Update(
      named_.Read(batch.features.rows, batch.features.field_names, row));
  const std::vector<NamedRow::Feature>& features = named_.features();
  for (const NamedRow::Feature& feature : features)
    scorer_.Prefetch(feature.hash);
  amounts_.Resize(features.size() + 2);
  for (size_t i = 0; i < features.size(); ++i)
    amounts_[i] = scorer_.Weight(features[i].hash) * features[i].value;
  const size_t bias = features.size();
  amounts_[bias] = scorer_.header().bias();
  amounts_[bias + 1] = batch.rows.rows[row].base_margin;

  amounts_.Add(0);  // The calibration's term, which is set below.
  const size_t first_pair = amounts_.size();
  std::span<const PairTerm> pairs;
  if (!scorer_.factors().empty())
    pairs =
        pairs_.Of(scorer_.factors(), scorer_.Placed(batch.slots.whole), row);
  for (const PairTerm& pair : pairs) amounts_.Add(pair.amount);

  if (scorer_.header().has_calibration()) {
    amounts_[bias + 2] = static_cast<float>(
        LogOdds(batch.scores.margins[row]) -
        std::accumulate(amounts_.begin(), amounts_.end(), 0.0));
  }
  // Nonnegative floats sort like their bit patterns. The inverted index in the
  // low half puts the earlier term first in a tie.
  order_.Resize(amounts_.size());
  size_t count = 0;
  for (uint32_t i = 0; i < amounts_.size(); ++i) {
    order_[count] =
        uint64_t{std::bit_cast<uint32_t>(std::abs(amounts_[i]))} << 32 | ~i;
    count += amounts_[i] != 0 || i == bias;
  }
  const size_t shown = std::min<size_t>(request_.top(), count);
  SortLargestFirst({order_.data(), count}, shown);
  for (size_t k = 0; k < shown; ++k) {
    const uint32_t i = ~static_cast<uint32_t>(order_[k]);
    out += delimiter_;
    const size_t start = out.size();
    if (i < bias) {
      named_.AppendName(features[i], out);
      EscapeName(start, out);
    } else if (i < first_pair) {
      out += std::array{"(bias)", "(base margin)", "(calibration)"}[i - bias];
    } else {
      const PairTerm& pair = pairs[i - first_pair];
      absl::StrAppend(&out, "(pair ",
                      PairName(scorer_.factors(), pair.f, pair.g), ")");
      EscapeName(start, out);
    }
    AppendFloat(amounts_[i], out += delimiter_);
  }
  return shown;
}

}  // namespace ftrl
