// Tests `export --calibrate` on margins whose true probabilities are known.

#include <cmath>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

class CalibratedExportTest : public CommandTest {
 protected:
  // The model has learned nothing, so a row's margin is its base margin.
  CalibratedExportTest() { Fingerprint("idle.vw", "1 0 |a b\n", "-o m"); }

  static void WriteRows(int count, const std::function<double(double)>& truth,
                        uint64_t one_negative_in = 1) {
    std::mt19937_64 random(count);
    const auto share = [&] {
      return static_cast<double>(random() % 1000000) / 1000000;
    };
    std::string text;
    for (int r = 0; r < count; ++r) {
      const double margin = 6 * share() - 4;
      const bool click = share() < 1 / (1 + std::exp(-truth(margin)));
      if (click || random() % one_negative_in == 0)
        absl::StrAppend(&text, click ? "1" : "-1", " 1 ", margin, " |a b\n");
    }
    WriteFile("t.vw", text);
  }

  double Mapped(double margin, const std::string& model = "e") {
    WriteFile("one.vw", absl::StrCat("1 1 ", margin, " |a b\n"));
    Ok("predict --margin -o p " + model + " one.vw");
    return std::stod(ReadFile("p"));
  }
};

TEST_F(CalibratedExportTest, ItIsAsSimpleAsTheRowsAllow) {
  const auto bent = [](double x) {
    return x < -1 ? 0.3 * x - 0.7 : 1.5 * x + 0.5;
  };
  WriteRows(40000, bent);
  EXPECT_GT(Ok("export m --calibrate t.vw -o e")
                .summary.calibration_map->margins_size(),
            4);
  for (const double x : {-3.5, -2.0, 0.0, 1.0})
    EXPECT_NEAR(Mapped(x), bent(x), 0.15);
  const Quality before = *Ok("eval m t.vw").summary.quality;
  const Quality after = *Ok("eval e t.vw").summary.quality;
  EXPECT_NEAR(*after.calibration, 1, 0.002);
  EXPECT_NEAR(*after.auc, *before.auc, 1e-5);

  WriteRows(150, [](double x) { return x + 1; });
  EXPECT_THAT(Ok("export m --calibrate t.vw -o e").warnings,
              HasSubstr("of one class"));
  EXPECT_NEAR(Mapped(1) - Mapped(-3), 4, 1e-5);
}

TEST_F(CalibratedExportTest, ItRisesWhateverTheRowsSay) {
  for (const std::function<double(double)>& truth :
       std::vector<std::function<double(double)>>{
           [](double x) { return -x; }, [](double x) { return 1e4 * x; },
           [](double x) { return 3 * std::sin(3 * x); }}) {
    WriteRows(5000, truth);
    Ok("export m --calibrate t.vw -o e");
    double last = -31;
    for (const double x : {-29.9, -9.0, -3.9, -2.0, -1.0, 0.0, 1.9, 9.0, 29.9})
      EXPECT_LT(std::exchange(last, Mapped(x)), Mapped(x));
  }
  for (const std::string margin : {"0", "99", "-99"}) {
    WriteFile("t.vw",
              absl::StrCat("1 1 ", margin, " |a b\n-1 1 ", margin, " |a b\n"));
    Ok("export m --calibrate t.vw -o e");
    EXPECT_LT(Mapped(-1), Mapped(1));
  }
  WriteFile("t.vw", "1 |a b\n");
  EXPECT_THAT(Error("export m --calibrate t.vw -o e"),
              HasSubstr("both positive and negative rows"));
}

TEST_F(CalibratedExportTest, SampledRowsGiveTheTrueScale) {
  WriteRows(60000, [](double x) { return x - 2; }, 5);
  Ok("export m --calibrate t.vw --presampled-negatives 0.2 -o e");
  EXPECT_NEAR(Mapped(0), -2, 0.1);
}

TEST_F(CalibratedExportTest, EveryExportKeepsItUnderAFingerprintOfItsOwn) {
  WriteRows(3000, [](double x) { return x / 2; });
  const uint64_t own =
      *Ok("export m --calibrate t.vw -o e").summary.fingerprint;
  EXPECT_NE(own, Ok("inspect m").summary.fingerprint);
  for (const char* flags : {"--text", "--calibrate t.vw --threads 1"}) {
    EXPECT_EQ(Ok(absl::StrCat("export e -o again ", flags)).summary.fingerprint,
              own);
    EXPECT_EQ(Mapped(-2, "again"), Mapped(-2));
  }
  // Half-precision weights score differently, whether they are made before or
  // after calibration.
  const uint64_t half = *Ok("export e --half -o half").summary.fingerprint;
  EXPECT_NE(half, own);
  EXPECT_EQ(Mapped(-2, "half"), Mapped(-2));
  EXPECT_EQ(Ok("inspect half").summary.fingerprint, half);
  EXPECT_EQ(Ok("export half --half -o again").summary.fingerprint, half);
  EXPECT_NE(Ok("export m --half -o again").summary.fingerprint,
            Ok("inspect m").summary.fingerprint);
  Ok("predict e one.vw --explain -o p");
  EXPECT_THAT(ReadFile("p"), HasSubstr("(calibration)"));
}

}  // namespace
}  // namespace ftrl
