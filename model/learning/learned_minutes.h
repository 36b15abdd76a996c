// A model's record of when its rows were, as a list.

#ifndef FTRL_MODEL_LEARNING_LEARNED_MINUTES_H_
#define FTRL_MODEL_LEARNING_LEARNED_MINUTES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "model/model.pb.h"

namespace ftrl {

struct MinuteRows {
  int64_t minute;  // Since 1970.
  uint64_t rows;
};

// Minutes rise.
std::vector<MinuteRows> ListOf(const LearnedMinutes& record);
// `list` may be in any order, and may repeat a minute.
LearnedMinutes RecordOf(std::vector<MinuteRows> list);

// "2024-03-14T09:30Z".
std::string MinuteText(int64_t minute);

}  // namespace ftrl

#endif  // FTRL_MODEL_LEARNING_LEARNED_MINUTES_H_
