// Collects the server's metrics, and writes them in the Prometheus text format.
// No label contains text from a request.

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
  // `models` must outlive this object. The `model` arguments below index it.
  explicit ServerMetrics(const ServedModels& models);

  // Records a scoring request. `predictions` is empty if the request failed.
  void CountRequest(size_t model, double seconds,
                    std::span<const float> predictions);
  // Records that a request had `cells` cells in a column that the model
  // ignores.
  void CountIgnored(size_t model, absl::string_view column, uint64_t cells);
  // Records an error reply to a request of any kind.
  void CountError(int status);

  // Returns the body of the reply to `GET /metrics`.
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
  mutable std::mutex mutex_;  // Guards the members below.
  std::vector<ModelMetrics> per_model_;
  std::map<int, uint64_t> errors_ = {{400, 0}};
};

}  // namespace ftrl

#endif  // FTRL_SERVER_SERVER_METRICS_H_
