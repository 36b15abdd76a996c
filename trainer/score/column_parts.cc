#include "trainer/score/column_parts.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "model/factors/factor_pass.h"

namespace ftrl {

ColumnParts::ColumnParts(const PredictRequest& request, const Scorer& scorer)
    : scorer_(scorer),
      count_(request.contributions_size()),
      named_(scorer.shared_schema()) {
  const bool table = IsTable(scorer.schema().dialect().format());
  for (int k = 0; k < request.contributions_size(); ++k)
    places_.try_emplace(
        table ? ColumnName(request.contributions(k)) : request.contributions(k),
        k);
}

size_t ColumnParts::PlaceOf(absl::string_view field,
                            absl::string_view name) const {
  for (absl::string_view key = field.empty() ? name : field;;
       key = key.substr(0, key.rfind('.'))) {
    if (const auto found = places_.find(key); found != places_.end())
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
      parts[PlaceOf(field, name)] += share;
    }
  }
  if (const Factors& factors = scorer_.factors(); !factors.empty()) {
    for (const PairTerm& pair :
         pairs_.Of(factors, scorer_.Placed(batch.slots.whole), row)) {
      for (const uint16_t place : {pair.f, pair.g})
        parts[PlaceOf(factors.fields[place], "")] += pair.amount / 2;
    }
  }
  parts.back() = LogOdds(batch.scores.margins[row]) -
                 std::accumulate(parts.begin(), parts.end() - 1, 0.0);
  return absl::OkStatus();
}

void WarnOfUnknownContributions(const PredictRequest& request,
                                const Schema& schema, Observer& observer) {
  if (!HasFixedFields(schema)) return;
  for (const std::string& given : request.contributions()) {
    const std::string name = ColumnName(given);
    if (std::ranges::none_of(schema.columns(), [&](const Column& column) {
          return column.name() == name || column.name().starts_with(name + ".");
        }))
      observer.Warn(absl::StrCat("the model has no column ", Quoted(given),
                                 ", so it contributes nothing"));
  }
}

}  // namespace ftrl
