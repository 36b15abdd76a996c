// Estimates which pairs of fields are worth crossing, from the errors of a
// model without crosses. For each pair, every combination of values gets one
// Newton step on the earlier rows, and the gain is measured on the later rows.

#ifndef FTRL_TRAINER_TUNE_CROSS_FINDER_H_
#define FTRL_TRAINER_TUNE_CROSS_FINDER_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/margin.h"
#include "trainer/tune/race.h"

namespace ftrl {

class CrossFinder {
 public:
  explicit CrossFinder(double negative_weight)
      : negative_weight_(negative_weight) {}

  // Records an evenly spaced sample of the rows of `round`, which must have its
  // features by field, as for factors.
  void Add(const Round& round, const Margin* margins);

  // Returns up to `max_crosses` crosses, such as "device:site", with the most
  // promising first. A name may hold a colon only if the rows are `of_table`.
  std::vector<std::string> Best(size_t max_crosses, bool of_table,
                                int threads) const;

 private:
  // A field's value in each row, or 0 if it has none. A list is represented by
  // one of its items.
  using Cells = std::vector<uint32_t>;

  // The first and second derivatives of the loss with respect to the margin.
  struct Slope {
    float gradient;
    float curvature;
  };

  // Estimates how much crossing two fields would lower the loss.
  double Gain(const Cells& first, const Cells& second) const;

  const double negative_weight_;
  std::vector<Slope> slopes_;  // One for each recorded row.
  std::map<std::string, Cells> fields_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_CROSS_FINDER_H_
