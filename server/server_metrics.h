// What the server counts, as Prometheus's text. No label holds a request's
// text.

#ifndef FTRL_SERVER_SERVER_METRICS_H_
#define FTRL_SERVER_SERVER_METRICS_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "server/served_model.h"

namespace ftrl {

// Thread-safe.
class ServerMetrics {
 public:
  // `models` must outlive it.
  explicit ServerMetrics(const ServedModels& models);

  // A request to score with that model. If it failed, there are no predictions.
  void CountRequest(size_t model, double seconds,
                    std::span<const float> predictions);
  // Cells that a request had, of a column that the model does not read.
  void CountIgnored(size_t model, absl::string_view column, uint64_t cells);
  // Of any request.
  void CountError(int status);

  std::string Text() const;

 private:
  struct Histogram {
    explicit Histogram(std::span<const double> upper_bounds)
        : bounds(upper_bounds), counts(bounds.size() + 1) {}

    void Add(double value);
    void AppendTo(const std::string& name, const std::string& label,
                  std::string& out) const;

    std::span<const double> bounds;
    std::vector<uint64_t> counts;
    uint64_t count = 0;
    double sum = 0;
  };
  struct ModelMetrics {
    Histogram seconds;
    Histogram predictions;
    std::map<std::string, uint64_t> ignored_cells = {};  // By column.
  };

  const ServedModels& models_;
  mutable std::mutex mutex_;  // Guards the rest.
  std::vector<ModelMetrics> per_model_;
  std::map<int, uint64_t> errors_ = {{400, 0}};
};

}  // namespace ftrl

#endif  // FTRL_SERVER_SERVER_METRICS_H_
