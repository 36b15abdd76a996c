#include "trainer/stream/column_look.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "absl/strings/match.h"
#include "io/base/hash_tables.h"
#include "io/base/text.h"
#include "io/rows/numbers.h"
#include "io/rows/time_format.h"

namespace ftrl {
namespace {

bool NamedAsMagnitude(absl::string_view name) {
  for (const char* word : {"price", "amount", "cost", "revenue", "income",
                           "duration", "seconds", "_count", "views"}) {
    if (absl::EndsWith(name, word)) return true;
  }
  return name == "count" || absl::StartsWith(name, "num_");
}

// ISO 8601; or a Unix time since 2001, in seconds or finer; or as Avazu's
// 14102109. Empty for other text.
absl::string_view LikelyTimeFormat(absl::string_view text) {
  if (ParseIsoTime(text)) return "iso";
  if (!std::all_of(text.begin(), text.end(), IsDigit)) return "";
  if (text.size() == 10 || text.size() == 13 || text.size() == 16)
    return text[0] != '1'      ? ""
           : text.size() == 10 ? "unix"
           : text.size() == 13 ? "unix-ms"
                               : "unix-us";
  static const TimeFormat date = *TimeFormat::Named("%Y%m%d");
  static const TimeFormat compact = *TimeFormat::Named("%y%m%d%H");
  if (absl::StartsWith(text, "20") && date.Parse(text)) return "%Y%m%d";
  return compact.Parse(text) ? "%y%m%d%H" : "";
}

}  // namespace

bool NamedAsId(absl::string_view name) {
  if (absl::EndsWith(name, "bid") || absl::EndsWith(name, "paid")) return false;
  for (const char* word :
       {"id", "code", "key", "idx", "index", "zip", "user", "item", "site",
        "app", "campaign", "creative", "advertiser", "publisher", "placement",
        "category"}) {
    if (absl::EndsWith(name, word)) return true;
  }
  return name == "ad" || absl::StartsWith(name, "id_");
}

bool IsBeyondChance(uint64_t count, uint64_t of_class, uint64_t rows) {
  double chance = 1;
  for (uint64_t i = 0; i < count && chance >= 1e-7; ++i)
    chance *= static_cast<double>(of_class - i) / static_cast<double>(rows - i);
  return chance < 1e-7;
}

void ColumnLook::Add(uint64_t hash, absl::string_view name) {
  hashes_.push_back(hash);
  if (times_ + 10 >= hashes_.size() * 9 / 10) {
    const absl::string_view format = LikelyTimeFormat(name);
    times_ += !format.empty();
    if (time_format_.empty()) time_format_ = format;
  }
  if (has_text_) return;
  const std::optional<double> value = ParseNumber(name);
  const bool padded = name.size() > 1 && name[0] == '0' && IsDigit(name[1]);
  if (value && std::isfinite(*value) && !padded) {
    numbers_.push_back(*value);
  } else {
    has_text_ = !IsMissing(name);
  }
}

bool ColumnLook::IsSortedBy() const {
  const HashSet<uint64_t> distinct(hashes_.begin(), hashes_.end());
  size_t runs = 0;
  for (size_t i = 0; i < hashes_.size(); ++i)
    runs += i == 0 || hashes_[i] != hashes_[i - 1];
  return runs > 1 && runs == distinct.size() && hashes_.size() >= 2 * runs;
}

bool ColumnLook::IsUnique() const {
  const HashSet<uint64_t> distinct(hashes_.begin(), hashes_.end());
  return hashes_.size() >= 100 && distinct.size() * 100 >= hashes_.size() * 98;
}

// Ids are whole numbers too. Counts differ from them in being commonest near
// zero, with a long tail that has gaps. Ids that are numbered by popularity
// look just so, and only their name can tell.
bool ColumnLook::IsMagnitude(absl::string_view name) const {
  constexpr double kNearZero = 50;
  if (has_text_ || numbers_.empty()) return false;
  std::map<double, size_t> uses;
  for (const double number : numbers_) ++uses[number];
  if (uses.size() < 50 || NamedAsId(name)) return false;
  size_t fractions = 0;
  size_t near_zero = 0;
  size_t below = 0;
  double median = 0;
  for (const auto& [number, count] : uses) {
    fractions += number != std::floor(number);
    near_zero += number >= 0 && number < kNearZero;
    if (below <= numbers_.size() / 2) median = number;
    below += count;
  }
  if (NamedAsMagnitude(name) || 2 * fractions > uses.size()) return true;

  const double largest = uses.rbegin()->first;
  const double commonest = std::max_element(uses.begin(), uses.end(),
                                            [](const auto& a, const auto& b) {
                                              return a.second < b.second;
                                            })
                               ->first;
  return near_zero >= 15 && commonest < kNearZero && largest > 10 * median &&
         largest > 1.1 * static_cast<double>(uses.size());
}

}  // namespace ftrl
