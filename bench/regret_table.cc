// Prints the regret experiments as CSV, for theory.py to draw.

#include <iostream>

#include "bench/regret.h"

int main() {
  std::cout << "learner,sequence,rounds,regret,bound,worst_ratio\n";
  for (const ftrl::Sequence sequence : ftrl::kSequences) {
    for (const ftrl::RegretCurve& curve :
         MeasureRegret(sequence, 1'000'000, 1)) {
      for (const auto& [rounds, regret, bound] : curve.points) {
        std::cout << curve.learner << ',' << SequenceName(sequence) << ','
                  << rounds << ',' << regret << ',' << bound << ','
                  << curve.worst_ratio << '\n';
      }
    }
  }
}
