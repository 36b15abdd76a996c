// Fits a strictly increasing map of margins to labels, by maximum likelihood.
// It tries a shift, a line, and lines of up to 16 pieces, and takes more pieces
// only if they gain more than Schwarz's criterion asks. The arithmetic is
// portable, so the same rows give the same map on every machine.

#ifndef FTRL_TRAINER_METRICS_CALIBRATION_FIT_H_
#define FTRL_TRAINER_METRICS_CALIBRATION_FIT_H_

#include "model/export.pb.h"
#include "trainer/metrics/metrics.h"

namespace ftrl {

// The meter has seen some weight of each class.
Calibration FitCalibration(const Metrics& metrics);

}  // namespace ftrl

#endif  // FTRL_TRAINER_METRICS_CALIBRATION_FIT_H_
