// Fits a calibration map: a strictly increasing, piecewise linear function of
// the margin that maximizes the likelihood of the labels. The fit tries a
// shift, a line, and lines of up to 16 pieces, and chooses among them by the
// Bayesian information criterion. The arithmetic is portable, so the same rows
// give the same map on every machine.

#ifndef FTRL_TRAINER_METRICS_CALIBRATION_FIT_H_
#define FTRL_TRAINER_METRICS_CALIBRATION_FIT_H_

#include "model/export.pb.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {

// Fits the map to the margin histogram of `metrics`, which must hold a positive
// weight of both classes.
Calibration FitCalibration(const Metrics& metrics);

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_CALIBRATION_FIT_H_
