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

void ServerMetrics::CountRequest(size_t model, double seconds,
                                 std::span<const float> predictions) {
  const std::lock_guard lock(mutex_);
  per_model_[model].seconds.Add(seconds);
  for (const float prediction : predictions)
    per_model_[model].predictions.Add(prediction);
}

void ServerMetrics::CountIgnored(size_t model, absl::string_view column,
                                 uint64_t cells) {
  const std::lock_guard lock(mutex_);
  per_model_[model].ignored_cells[std::string(column)] += cells;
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
  add("ftrl_reloads_total", "counter", "Reloads that succeeded.",
      [&](size_t k) { return models_[k].version()->reloads; });
  add("ftrl_failed_reloads_total", "counter",
      "Reloads that left the old model serving.",
      [&](size_t k) { return models_[k].failed_reloads(); });
  return out;
}

}  // namespace ftrl
