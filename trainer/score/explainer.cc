#include "trainer/score/explainer.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "io/base/text.h"
#include "io/rows/cells.h"
#include "model/learning/scalar_kernels.h"

namespace ftrl {
namespace {

void KeepLargest(size_t most, auto& pairs) {
  const size_t count = std::min(most, pairs.size());
  std::partial_sort(pairs.begin(), pairs.begin() + count, pairs.end(),
                    [](const auto& a, const auto& b) {
                      return std::abs(a.second) > std::abs(b.second);
                    });
  pairs.resize(count);
}

std::string AsText(absl::string_view name, bool for_spreadsheet) {
  constexpr size_t kMostNameBytes = 1024;
  const absl::string_view start = Trim(name).substr(0, 1);
  // The apostrophe keeps a spreadsheet from running it as a formula.
  const bool is_formula =
      for_spreadsheet && !start.empty() && absl::StrContains("=+-@", start);
  std::string text = Shortened(name, kMostNameBytes);
  return is_formula ? "'" + text : text;
}

}  // namespace

void Explainer::Append(const Batch& batch, size_t row, std::string& out) {
  const bool bad = batch.rows.bad_rows.contains(row);
  if (request_.uncertainty()) {
    out += delimiter_;
    AppendFloat(bad ? NAN
                    : static_cast<float>(scalar::Uncertainty(
                          *scorer_.model(), batch.slots.whole, row)),
                out);
  }
  if (!request_.explain()) return;
  contributions_.clear();
  if (!bad) FindContributions(batch, row);
  for (const auto& [name, amount] : contributions_) {
    out += delimiter_;
    AppendCell(AsText(name, !request_.header().empty()), delimiter_, out);
    out += delimiter_;
    AppendFloat(amount, out);
  }
  out.append(2 * (request_.top() - contributions_.size()), delimiter_);
}

void Explainer::FindContributions(const Batch& batch, size_t row) {
  status_.Update(
      named_.Read(batch.features.rows, batch.features.field_names, row));
  amounts_.clear();
  for (const NamedRow::Feature& feature : named_.features()) {
    const float amount = scorer_.Weight(feature.hash) * feature.value;
    if (amount != 0) amounts_.emplace_back(&feature, amount);
  }
  KeepLargest(request_.top(), amounts_);
  for (const auto& [feature, amount] : amounts_)
    contributions_.emplace_back(named_.Name(*feature), amount);
  contributions_.emplace_back("(bias)", scorer_.header().bias());
  if (const float base = batch.rows.rows[row].base_margin; base != 0)
    contributions_.emplace_back("(base margin)", base);
  KeepLargest(request_.top(), contributions_);
}

}  // namespace ftrl
