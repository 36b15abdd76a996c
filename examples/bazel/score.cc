// Scores one row with the model or export given on the command line.

#include <array>
#include <iomanip>
#include <iostream>

#include "trainer/row_scorer.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const absl::StatusOr<ftrl::Scorer> model = ftrl::Scorer::Load(argv[1], 1);
  const std::array<ftrl::Triple, 3> row = {
      {{"site", "news"}, {"device", "phone"}, {"price", "", 37}}};
  const absl::StatusOr<ftrl::Margin> margin =
      model.ok() ? ftrl::RowScorer(*model).Score(row) : model.status();
  if (!margin.ok()) {
    std::cerr << margin.status().message() << "\n";
    return 1;
  }
  std::cout << std::setprecision(9) << ftrl::Probability(*margin) << "\n";
}
