// The settings of which `tune` takes lists.

#ifndef FTRL_TRAINER_TUNE_AXES_H_
#define FTRL_TRAINER_TUNE_AXES_H_

#include <array>
#include <cstdint>

#include "model/model.pb.h"
#include "trainer/run.pb.h"

namespace ftrl {

struct Axis {
  const char* flag;
  const google::protobuf::RepeatedField<double>& (TuneRequest::*list)() const;
  double (*get)(const LearningSettings&);
  void (*set)(LearningSettings&, double);
};

inline constexpr Axis kAlphaAxis = {
    "--alpha", &TuneRequest::alpha,
    [](const LearningSettings& s) { return s.alpha(); },
    [](LearningSettings& s, double x) { s.set_alpha(x); }};
inline constexpr Axis kBetaAxis = {
    "--beta", &TuneRequest::beta,
    [](const LearningSettings& s) { return s.beta(); },
    [](LearningSettings& s, double x) { s.set_beta(x); }};
inline constexpr Axis kL1Axis = {
    "--l1", &TuneRequest::l1, [](const LearningSettings& s) { return s.l1(); },
    [](LearningSettings& s, double x) { s.set_l1(x); }};
inline constexpr Axis kL2Axis = {
    "--l2", &TuneRequest::l2, [](const LearningSettings& s) { return s.l2(); },
    [](LearningSettings& s, double x) { s.set_l2(x); }};
inline constexpr Axis kHalfLifeAxis = {
    "--half-life", &TuneRequest::half_life,
    [](const LearningSettings& s) {
      return static_cast<double>(s.half_life());
    },
    [](LearningSettings& s, double x) {
      s.set_half_life(static_cast<uint64_t>(x));
    }};

inline constexpr std::array kAxes = {kAlphaAxis, kBetaAxis, kL1Axis, kL2Axis,
                                     kHalfLifeAxis};

}  // namespace ftrl

#endif  // FTRL_TRAINER_TUNE_AXES_H_
