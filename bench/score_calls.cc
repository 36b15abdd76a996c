// Times ftrl_score in any build of the library, and prints the median
// microseconds per group of rows: score_calls LIBRARY MODEL ROWS GROUP.
//
// Each line of ROWS has a field, a name and a value for each feature, all
// separated by tabs.

#include <dlfcn.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "capi/ftrl.h"
#include "io/base/machine.h"

#define FTRL_FROM(library, function) \
  reinterpret_cast<decltype(&(function))>(dlsym(library, #function))

int main(int argc, char** argv) {
  constexpr int kRounds = 50;
  void* const library = argc == 5 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (library == nullptr) return 2;
  std::deque<std::vector<std::string>> lines;
  std::vector<std::vector<ftrl_feature>> rows;
  std::ifstream file(argv[3]);
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string>& cells = lines.emplace_back() =
        absl::StrSplit(line, '\t');
    std::vector<ftrl_feature>& row = rows.emplace_back();
    for (size_t i = 0; i + 2 < cells.size(); i += 3)
      row.push_back({cells[i].data(), cells[i].size(), cells[i + 1].data(),
                     cells[i + 1].size(), std::stod(cells[i + 2])});
  }

  ftrl_context* const context = FTRL_FROM(library, ftrl_context_new)();
  ftrl_model* model = nullptr;
  ftrl_scorer* scorer = nullptr;
  FTRL_FROM(library, ftrl_load)(context, argv[2], &model);
  if (FTRL_FROM(library, ftrl_scorer_new)(context, model, &scorer) != FTRL_OK)
    return 1;
  const auto score = FTRL_FROM(library, ftrl_score);
  const size_t group = std::stoul(argv[4]);
  std::vector<double> seconds;
  for (int round = 0; round < kRounds; ++round) {
    for (size_t first = 0; first + group <= rows.size(); first += group) {
      const ftrl::Stopwatch watch;
      for (const std::vector<ftrl_feature>& row :
           std::span(rows).subspan(first, group)) {
        float probability = 0;
        if (score(context, scorer, row.data(), row.size(), &probability,
                  nullptr) != FTRL_OK)
          return 1;
      }
      seconds.push_back(watch.Seconds());
    }
  }
  std::sort(seconds.begin(), seconds.end());
  std::cout << 1e6 * seconds.at(seconds.size() / 2) << "\n";
  return 0;
}
