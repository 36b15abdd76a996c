// The body of `POST /predict`.

#ifndef FTRL_SERVER_PREDICT_BODY_H_
#define FTRL_SERVER_PREDICT_BODY_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "server/json_text.h"
#include "server/request_scorer.h"

namespace ftrl {

absl::Status ReadPredictBody(absl::string_view body, JsonReader& json,
                             RequestLines& lines);

}  // namespace ftrl

#endif  // FTRL_SERVER_PREDICT_BODY_H_
