// A synthetic click log as an ad server writes one: UUIDs, domains, titles,
// codes, integer ids, a price, an age and a list. Its roles are
// `--bucket price,age --multi segments`.

#ifndef FTRL_TRAINER_DATA_AD_LOG_H_
#define FTRL_TRAINER_DATA_AD_LOG_H_

#include "trainer/data/log_shape.h"

namespace ftrl {

extern const LogShape kAdLogShape;

}  // namespace ftrl

#endif  // FTRL_TRAINER_DATA_AD_LOG_H_
