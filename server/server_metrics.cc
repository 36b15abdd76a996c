#include "server/server_metrics.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "io/base/text.h"
#include "server/json_text.h"

namespace ftrl {
namespace {

constexpr std::array kSecondsBounds = {1e-5,  2.5e-5, 5e-5,   1e-4, 2.5e-4,
                                       5e-4,  1e-3,   2.5e-3, 5e-3, 0.01,
                                       0.025, 0.1,    1.0};
constexpr std::array kPredictionBounds = {
    1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9};

}  // namespace

void ServerMetrics::Histogram::Add(double value) {
  ++counts[std::ranges::count_if(bounds,
                                 [&](double bound) { return bound < value; })];
  ++count;
  sum += value;
}

void ServerMetrics::Histogram::AppendTo(const std::string& name,
                                        const std::string& label,
                                        std::string& out) const {
  uint64_t cumulative = 0;
  for (size_t k = 0; k < counts.size(); ++k)
    absl::StrAppend(&out, name, "_bucket{", label, ",le=\"",
                    k < bounds.size() ? absl::StrCat(bounds[k]) : "+Inf",
                    "\"} ", cumulative += counts[k], "\n");
  absl::StrAppendFormat(&out, "%s_sum{%s} %.17g\n%s_count{%s} %d\n", name,
                        label, sum, name, label, count);
}

ServerMetrics::ServerMetrics(const ServedModels& models)
    : models_(models),
      per_model_(models.size(),
                 {Histogram(kSecondsBounds), Histogram(kPredictionBounds)}) {}

bool ServerMetrics::FaultWindow::Add(uint64_t cells, uint64_t faults,
                                     uint64_t percent) {
  constexpr uint64_t kMinCells = 200;
  constexpr uint64_t kMinRequests = 20;
  constexpr uint64_t kMinCellsOfFewRequests = 1000;
  if (cells == 0) return false;
  ++requests_;
  cells_ += cells;
  faults_ += faults;
  // The rows of a request share a context, so sooner or later one large request
  // is unusual by chance. Only the first group may therefore have few requests.
  if (!(cells_ >= kMinCells && requests_ >= kMinRequests) &&
      !(is_first_ && cells_ >= kMinCellsOfFewRequests))
    return false;
  const bool is_faulty = 100 * faults_ >= percent * cells_;
  requests_ = cells_ = faults_ = 0;
  is_first_ = false;
  return is_faulty;
}

void ServerMetrics::CountCells(size_t model, const ModelVersion& version,
                               const ScoredRequest& request) {
  ModelMetrics& metrics = per_model_[model];
  const std::vector<CountedColumns::Entry>& entries = version.columns.entries;
  if (metrics.ordered_version != version.reloads) {
    std::vector<ColumnMetrics*> ordered;
    ordered.reserve(entries.size() + 1);
    for (const CountedColumns::Entry& entry : entries) {
      ColumnMetrics& column = metrics.columns[Printable(entry.name)];
      if (column.watch.version < version.reloads)
        column.watch = {version.reloads};
      ordered.push_back(&column);
    }
    ordered.push_back(&metrics.columns[""]);
    metrics.ordered = std::move(ordered);
    metrics.ordered_version = version.reloads;
  }
  const uint64_t rows = request.predictions.size();
  metrics.ordered.back()->totals.unknown += request.cells.back().unknown;
  for (size_t k = 0; k < entries.size(); ++k) {
    const auto [missing, unknown] = request.cells[k];
    auto& [totals, watch] = *metrics.ordered[k];
    totals.missing += missing;
    totals.unknown += unknown;
    // A request may finish after a newer version has taken over.
    if (watch.has_warned || watch.version != version.reloads) continue;
    const bool is_missing =
        entries[k].is_usually_filled && watch.missing.Add(rows, missing, 100);
    const bool is_unknown = entries[k].is_usually_known &&
                            watch.unknown.Add(rows - missing, unknown, 95);
    if (!is_missing && !is_unknown) continue;
    watch.has_warned = true;
    warnings_.push_back(absl::StrCat(
        "in recent requests to ", models_[model].name(), ", the column ",
        Quoted(entries[k].name),
        is_missing ? " was always missing, but training rows nearly always had "
                     "it; see ftrl_missing_cells_total"
                   : " nearly always had values that the model does not know, "
                     "but new values were rare in training; see "
                     "ftrl_unknown_cells_total"));
  }
}

void ServerMetrics::CountRequest(size_t model, const ModelVersion& version,
                                 const ScoredRequest& request) {
  const std::lock_guard lock(mutex_);
  ModelMetrics& metrics = per_model_[model];
  metrics.seconds.Add(request.seconds);
  for (const float prediction : request.predictions)
    metrics.predictions.Add(prediction);
  for (const auto& [column, cells] : request.ignored_cells)
    metrics.ignored_cells[std::string(column)] += cells;
  CountCells(model, version, request);
}

void ServerMetrics::CountFailedRequest(size_t model, double seconds) {
  const std::lock_guard lock(mutex_);
  per_model_[model].seconds.Add(seconds);
}

std::vector<std::string> ServerMetrics::TakeWarnings() {
  const std::lock_guard lock(mutex_);
  return std::exchange(warnings_, {});
}

void ServerMetrics::CountError(int status) {
  const std::lock_guard lock(mutex_);
  ++errors_[status];
}

std::string ServerMetrics::Text() const {
  const std::lock_guard lock(mutex_);
  std::string out;
  const auto add_header = [&](const std::string& name, const char* type,
                              const char* help) {
    absl::StrAppend(&out, "# HELP ", name, " ", help, "\n# TYPE ", name, " ",
                    type, "\n");
  };
  // Model names have no control characters, so JSON quoting is also valid here.
  const auto label = [&](size_t k) {
    return "model=" + JsonString(models_[k].name());
  };
  const auto add = [&](const std::string& name, const char* type,
                       const char* help, const auto& value_of) {
    add_header(name, type, help);
    for (size_t k = 0; k < models_.size(); ++k)
      absl::StrAppend(&out, name, "{", label(k), "} ", value_of(k), "\n");
  };
  const auto add_histogram = [&](const std::string& name, const char* help,
                                 Histogram ModelMetrics::* histogram) {
    add_header(name, "histogram", help);
    for (size_t k = 0; k < models_.size(); ++k)
      (per_model_[k].*histogram).AppendTo(name, label(k), out);
  };
  const auto add_cells = [&](const std::string& name, const char* help,
                             uint64_t CellCounts::* count) {
    add_header(name, "counter", help);
    for (size_t k = 0; k < models_.size(); ++k) {
      for (const auto& [column, metrics] : per_model_[k].columns) {
        if (column.empty() && metrics.totals.*count == 0) continue;
        absl::StrAppend(&out, name, "{", label(k),
                        ",column=", JsonString(column), "} ",
                        metrics.totals.*count, "\n");
      }
    }
  };

  add("ftrl_requests_total", "counter", "Requests to score.",
      [&](size_t k) { return per_model_[k].seconds.count; });
  add("ftrl_rows_total", "counter", "Rows scored.",
      [&](size_t k) { return per_model_[k].predictions.count; });
  add_header("ftrl_errors_total", "counter",
             "Requests of any kind that were refused.");
  for (const auto& [status, count] : errors_)
    absl::StrAppend(&out, "ftrl_errors_total{status=\"", status, "\"} ", count,
                    "\n");
  add_header(
      "ftrl_ignored_cells_total", "counter",
      "Cells that requests had, of columns that the model does not read.");
  for (size_t k = 0; k < models_.size(); ++k) {
    for (const auto& [column, cells] : per_model_[k].ignored_cells)
      absl::StrAppend(&out, "ftrl_ignored_cells_total{", label(k),
                      ",column=", JsonString(Printable(column)), "} ", cells,
                      "\n");
  }
  add_cells("ftrl_missing_cells_total",
            "Scored rows that had no value in a column of the model.",
            &CellCounts::missing);
  add_cells("ftrl_unknown_cells_total",
            "Cells with a value or a key that the model does not know.",
            &CellCounts::unknown);
  add_histogram("ftrl_request_duration_seconds",
                "From a whole request to its reply.", &ModelMetrics::seconds);
  add_histogram("ftrl_prediction", "The probabilities that were given.",
                &ModelMetrics::predictions);
  add_header("ftrl_model_info", "gauge", "The model that is being served.");
  for (size_t k = 0; k < models_.size(); ++k)
    absl::StrAppend(&out, "ftrl_model_info{", label(k), ",fingerprint=\"",
                    models_[k].version()->fingerprint, "\"} 1\n");
  add("ftrl_model_age_seconds", "gauge", "Since its file was written.",
      [&](size_t k) {
        return absl::StrFormat(
            "%.3f",
            absl::ToDoubleSeconds(absl::Now() - models_[k].version()->written));
      });
  add_header("ftrl_history_age_seconds", "gauge",
             "Since the end of the last step in the model's history.");
  for (size_t k = 0; k < models_.size(); ++k) {
    const std::shared_ptr<const History> history =
        models_[k].version()->scorer.history();
    if (const std::optional<int64_t> end =
            history ? history->End() : std::nullopt)
      absl::StrAppend(&out, "ftrl_history_age_seconds{", label(k), "} ",
                      absl::ToUnixSeconds(absl::Now()) - *end, "\n");
  }
  add("ftrl_reloads_total", "counter", "Reloads that succeeded.",
      [&](size_t k) { return models_[k].version()->reloads; });
  add("ftrl_failed_reloads_total", "counter",
      "Reloads that left the old model serving.",
      [&](size_t k) { return models_[k].failed_reloads(); });
  return out;
}

}  // namespace ftrl
