// Collects the server's metrics, and writes them in the Prometheus text format.
// No label contains text from a request.

#ifndef FTRL_SERVER_SERVER_METRICS_H_
#define FTRL_SERVER_SERVER_METRICS_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "server/cell_counter.h"
#include "server/served_model.h"

namespace ftrl {

struct ScoredRequest {
  std::span<const float> predictions;
  // These two come from RequestScorer's CountCells and IgnoredCells.
  std::span<const CellCounts> cells;
  std::vector<std::pair<absl::string_view, uint64_t>> ignored_cells;
  double seconds;
};

// Thread-safe.
class ServerMetrics {
 public:
  // `models` must outlive this object. The `model` arguments below index it.
  explicit ServerMetrics(const ServedModels& models);

  // Records a request that `version` of the model has scored.
  void CountRequest(size_t model, const ModelVersion& version,
                    const ScoredRequest& request);
  // Records a request to score that failed.
  void CountFailedRequest(size_t model, double seconds);
  // Records an error reply to a request of any kind.
  void CountError(int status);

  // Returns the body of the reply to `GET /metrics`.
  std::string Text() const;
  // Returns the warnings, since the last call, about columns that requests no
  // longer fill as training did. Each column gets at most one for each version.
  std::vector<std::string> TakeWarnings();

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
  // Judges consecutive groups of requests, so that a fault is also noticed if
  // it begins after a long time without one.
  class FaultWindow {
   public:
    // Adds a request in which `faults` of `cells` cells were at fault. Returns
    // true if it completes a group with at least `percent` of such cells.
    bool Add(uint64_t cells, uint64_t faults, uint64_t percent);

   private:
    uint64_t requests_ = 0;
    uint64_t cells_ = 0;
    uint64_t faults_ = 0;
    bool is_first_ = true;
  };
  // The evidence about a column under one version of its model.
  struct ColumnWatch {
    uint64_t version = 0;  // As in ModelVersion::reloads.
    FaultWindow missing = {};
    FaultWindow unknown = {};
    bool has_warned = false;
  };
  struct ColumnMetrics {
    CellCounts totals;
    ColumnWatch watch;
  };
  struct ModelMetrics {
    Histogram seconds;
    Histogram predictions;
    std::map<std::string, uint64_t> ignored_cells = {};  // By column.
    std::map<std::string, ColumnMetrics> columns = {};
    // The entries of `columns` in the order of ScoredRequest::cells, for the
    // version that scored the last request.
    std::vector<ColumnMetrics*> ordered = {};
    std::optional<uint64_t> ordered_version = {};
  };

  // The caller must hold `mutex_`.
  void CountCells(size_t model, const ModelVersion& version,
                  const ScoredRequest& request);

  const ServedModels& models_;
  mutable std::mutex mutex_;  // Guards the members below.
  std::vector<ModelMetrics> per_model_;
  std::map<int, uint64_t> errors_ = {{400, 0}};
  std::vector<std::string> warnings_;
};

}  // namespace ftrl

#endif  // FTRL_SERVER_SERVER_METRICS_H_
