// Guesses which pairs of fields are worth crossing, from what a model without
// the crosses gets wrong. Each pair's cells get one Newton step on the earlier
// rows, and are judged on the later ones.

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

  // Takes a part of each round, which has its features by field.
  void Add(const Round& round, const Margin* margins);

  // Up to `most` crosses, such as "device:site", the most promising first.
  std::vector<std::string> Best(size_t max_crosses, int threads) const;

 private:
  // A value for each row; 0 for none. Of a list, one item stands for all.
  using Cells = std::vector<uint32_t>;

  struct Slope {
    float gradient;
    float curvature;
  };

  double Gain(const Cells& first, const Cells& second) const;

  const double negative_weight_;
  std::vector<Slope> slopes_;  // By row.
  std::map<std::string, Cells> fields_;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_CROSS_FINDER_H_
