#include "tests/support/site_log.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"

namespace ftrl {

uint64_t Visit::Draw(uint64_t limit, uint64_t salt) const {
  return MixBits(id + MixBits(salt)) % limit;
}

Visits SiteLog(int rows, uint64_t seed, const VisitEdit& edit) {
  Visits visits;
  for (int row = 0; row < rows; ++row) {
    Visit visit = {MixBits(MixBits(seed) + row), row, false, 0, 0, {}};
    visit.site = static_cast<int>(visit.Draw(30, 101));
    visit.device = static_cast<int>(visit.Draw(6, 102));
    const double odds = std::exp(visit.site / 10.0 + visit.device / 5.0 - 3.6);
    visit.click =
        static_cast<double>(visit.Draw(1000000, 103)) < 1e6 * odds / (1 + odds);
    visit.cells = {{"site", absl::StrCat("site", visit.site)},
                   {"device", absl::StrCat("device", visit.device)}};
    if (edit) edit(visit);
    visits.push_back(std::move(visit));
  }
  return visits;
}

std::string CsvOf(const Visits& visits, char delimiter) {
  std::string text = "click";
  for (const auto& [name, cell] : visits[0].cells)
    absl::StrAppend(&(text += delimiter), name);
  for (const Visit& visit : visits) {
    text += visit.click ? "\n1" : "\n0";
    for (const auto& [name, cell] : visit.cells) {
      const char* const quote = absl::StrContains(cell, delimiter) ? "\"" : "";
      absl::StrAppend(&(text += delimiter), quote, cell, quote);
    }
  }
  return text + "\n";
}

Visits BySite(Visits visits) {
  std::ranges::stable_sort(visits, {}, &Visit::site);
  return visits;
}

Visits ByLabel(Visits visits) {
  std::ranges::stable_sort(visits, {}, &Visit::click);
  return visits;
}

}  // namespace ftrl
