// Compares results on public click data with those of a double-precision
// learner without hashing, and checks what the defaults reach on it. The data
// is not in the repository. It is read from $FTRL_DATA, or else from
// ../shared/data beside the checkout.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <span>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "io/files/read_ahead.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

namespace fs = std::filesystem;

class PublicDataTest : public CommandTest {
 protected:
  void SetUp() override {
    const char* const named = std::getenv("FTRL_DATA");
    const fs::path golden =
        fs::canonical(root_ + "/tests/golden/rows.csv").parent_path();
    const fs::path folder =
        named != nullptr ? named : golden / "../../../shared/data";
    if (!fs::is_directory(folder))
      GTEST_SKIP() << "skipped: no data in " << folder;
    fs::create_directory_symlink(folder, "d");
  }

  static void Expect(const Outcome& outcome, double log_loss,
                     std::optional<double> auc) {
    ASSERT_TRUE(outcome.summary.quality);
    EXPECT_NEAR(*outcome.summary.quality->log_loss, log_loss, 0.0003);
    if (auc) {
      EXPECT_NEAR(*outcome.summary.quality->auc, *auc, 0.001);
    }
  }

  // Trains the model `m`, and expects no warning.
  Outcome TrainQuietly(const std::string& arguments) {
    Outcome outcome = Ok("train --bits 24 -o m " + arguments);
    EXPECT_EQ(outcome.warnings, "") << arguments;
    return outcome;
  }

  // Returns the log loss of the model `m` on `file`, and expects no warning.
  double LossOn(const std::string& file) {
    const Outcome outcome = Ok("eval m " + file);
    EXPECT_EQ(outcome.warnings, "") << file;
    return outcome.summary.quality.value_or(Quality()).log_loss.value_or(NAN);
  }

  void Train(const std::string& arguments, double log_loss,
             std::optional<double> auc, double nonzero,
             const std::string& settings = kFixedDefaults) {
    const Outcome outcome = TrainQuietly("d/" + arguments + settings);
    Expect(outcome, log_loss, auc);
    EXPECT_NEAR(
        static_cast<double>(outcome.summary.nonzero_weights.value_or(0)),
        nonzero, 0.01 * nonzero);
  }

  static std::vector<std::string> LinesOf(const std::string& path) {
    const auto source = OpenPlainBytes(path).value();
    Buffer<char> text;
    while (source->Read(1 << 20, text).value() != Flow::kEnd) {
    }
    return absl::StrSplit(View(text), '\n', absl::SkipEmpty());
  }

  enum class SortAs { kText, kNumbers };

  // Writes the CSV file `path` to sorted.csv, in the order of its column number
  // `column`, counted from 0.
  static void WriteSorted(const std::string& path, int column, SortAs how) {
    const std::vector<std::string> lines = LinesOf(path);
    std::map<std::pair<size_t, absl::string_view>, std::string> groups;
    for (const absl::string_view line : std::span(lines).subspan(1)) {
      const absl::string_view key =
          *std::next(absl::StrSplit(line, ',').begin(), column);
      // Of two whole numbers, the shorter is the smaller.
      absl::StrAppend(&groups[{how == SortAs::kNumbers ? key.size() : 0, key}],
                      line, "\n");
    }
    std::string text = lines[0] + "\n";
    for (const auto& [key, rows] : groups) text += rows;
    WriteFile("sorted.csv", text);
  }

  double DelayCost(const std::string& file) {
    const std::string line =
        "train --bits 24 --format criteo " + file + kFixedDefaults;
    return *Ok(line + " --delay 32").summary.quality->log_loss /
               *Ok(line).summary.quality->log_loss -
           1;
  }
};

TEST_F(PublicDataTest, CriteoAsCategories) {
  Train("criteo-train.tsv.zst --no-header", 0.49535, 0.7416, 24193);
  Expect(Ok("eval m d/criteo-test.tsv.gz"), 0.48727, 0.7525);
}

TEST_F(PublicDataTest, CriteoWithBuckets) {
  Train("criteo-train.tsv.zst --format criteo", 0.49221, 0.7467, 19533);
  Expect(Ok("eval m d/criteo-test.tsv.gz"), 0.48576, 0.7547);
  std::string labelled;
  for (const std::string& line : ReadLines("d/criteo-unlabelled.tsv"))
    labelled += "0\t" + line + "\n";
  WriteFile("labelled.tsv", labelled);
  Ok("predict m labelled.tsv -o expected");
  EXPECT_EQ(Ok("predict m d/criteo-unlabelled.tsv -o p").summary.rows, 1000);
  EXPECT_EQ(ReadFile("p"), ReadFile("expected"));
}

TEST_F(PublicDataTest, TuningCriteoBeatsTheFixedDefaults) {
  Ok("tune d/criteo-train.tsv.zst --format criteo -o m");
  EXPECT_LE(*Ok("eval m d/criteo-test.tsv.gz").summary.quality->log_loss,
            0.4853);
}

TEST_F(PublicDataTest, Avazu) {
  Train("avazu-train.csv.gz --ignore id", 0.42555, 0.6790, 749);
  EXPECT_EQ(Ok("train d/avazu-train.csv.gz --ignore id --time hour "
               "--time-format %y%m%d%H -o timed")
                .warnings,
            "");
  EXPECT_EQ(Ok("predict m d/avazu-unlabelled.csv --id id -o p").summary.rows,
            1000);
}

TEST_F(PublicDataTest, AWindowOfEbnerdIsAsItsSplitFile) {
  const std::string both = " d/ebnerd-train.csv.zst d/ebnerd-test.csv.zst";
  const std::string flags =
      " --time time --time-format unix --ignore impression";
  // The shared files are split within this second, after 15 of its rows.
  const std::string border = " 1685483988";
  const uint64_t expected =
      Trained("d/ebnerd-train.csv.zst --until" + border + flags);
  const Outcome until = Ok("train -o m --until" + border + both + flags);
  EXPECT_EQ(until.summary.fingerprint, expected);
  EXPECT_EQ(until.summary.rows, 524748 - 15);
  EXPECT_EQ(Ok("eval m --since" + border + both).summary.rows, 58306 + 15);
}

TEST_F(PublicDataTest, Adult) {
  Train("a9a-train.libsvm.zst", 0.33527, 0.8973, 109);
  Expect(Ok("eval m d/a9a-test.libsvm.zst"), 0.32425, 0.9023);
}

TEST_F(PublicDataTest, Reuters) {
  Train("rcv1-train.vw.zst", 0.39657, 0.9069, 9739,
        " --alpha 5 --beta 1 --l1 0 --l2 0 --no-infer --order given "
        "--no-recenter");
  Expect(Ok("eval m d/rcv1-test.vw.zst"), 0.31648, 0.9541);
}

TEST_F(PublicDataTest, NewsAppsAndFlights) {
  const auto train = [&](const std::string& arguments) {
    return TrainQuietly("d/" + arguments + kFixedDefaults);
  };
  Expect(train("ebnerd-train.csv.zst --ignore impression,time"), 0.27278,
         std::nullopt);
  Expect(Ok("eval m d/ebnerd-test.csv.zst"), 0.26480, std::nullopt);
  Expect(train("frappe-train.csv.zst"), 0.40988, std::nullopt);
  Expect(Ok("eval m d/frappe-test.csv.zst"), 0.35125, std::nullopt);
  Expect(train("flights.csv.zst --ignore date"), 0.49344, std::nullopt);
}

TEST_F(PublicDataTest, TheDefaultsGiveCriteoASmallCalibratedModel) {
  const Outcome outcome =
      TrainQuietly("d/criteo-train.tsv.zst --format criteo");
  EXPECT_THAT(outcome.summary.nonzero_weights,
              testing::Optional(testing::Le(60000U)));
  EXPECT_LE(LossOn("d/criteo-test.tsv.gz"), 0.4855);
  EXPECT_THAT(QualityOn("m", "d/criteo-test.tsv.gz").calibration,
              testing::Optional(testing::DoubleNear(1, 0.05)));
}

TEST_F(PublicDataTest, TheDefaultsReachTheirTargets) {
  const std::vector<std::string> avazu = LinesOf("d/avazu-train.csv.gz");
  const auto later_rows = avazu.begin() + 1 + 8000;
  WriteFile("first.csv", absl::StrJoin(avazu.begin(), later_rows, "\n") + "\n");
  WriteFile(
      "later.csv",
      avazu[0] + "\n" + absl::StrJoin(later_rows, avazu.end(), "\n") + "\n");
  for (const auto& [rows, later, most] :
       {std::tuple("d/criteo-train.tsv.zst --format criteo --cross c*:c*",
                   "d/criteo-test.tsv.gz", 0.488),
        {"first.csv", "later.csv", 0.412},
        {"d/a9a-train.libsvm.zst", "d/a9a-test.libsvm.zst", 0.326},
        {"d/rcv1-train.vw.zst", "d/rcv1-test.vw.zst", 0.33}}) {
    TrainQuietly(rows);
    EXPECT_LE(LossOn(later), most) << rows;
  }
}

TEST_F(PublicDataTest, TheDefaultsLearnFrappeInAnyOrder) {
  constexpr int kLabel = 0;
  constexpr int kItem = 2;
  TrainQuietly("d/frappe-train.csv.zst");
  const double loss = LossOn("d/frappe-test.csv.zst");
  EXPECT_LE(loss, 0.300);
  for (const auto& [name, column, how] :
       {std::tuple("by item", kItem, SortAs::kNumbers),
        {"by item as text", kItem, SortAs::kText},
        {"by label", kLabel, SortAs::kText}}) {
    WriteSorted("d/frappe-train.csv.zst", column, how);
    TrainQuietly("sorted.csv");
    EXPECT_LE(LossOn("d/frappe-test.csv.zst"), 1.02 * loss) << name;
  }
}

TEST_F(PublicDataTest, TheDefaultsLearnEbnerdByTimeOrByArticle) {
  constexpr int kArticle = 4;
  TrainQuietly("d/ebnerd-train.csv.zst");
  const double loss = LossOn("d/ebnerd-test.csv.zst");
  EXPECT_LE(loss, 0.2655);
  WriteSorted("d/ebnerd-train.csv.zst", kArticle, SortAs::kNumbers);
  TrainQuietly("sorted.csv");
  EXPECT_LE(LossOn("d/ebnerd-test.csv.zst"), 1.02 * loss);
}

TEST_F(PublicDataTest, TheOtherLogsGiveNoWarning) {
  for (const char* const arguments : {"d/flights.csv.zst", "d/criteo-small.ffm",
                                      "d/ipinyou-train.csv --label IsClick"})
    TrainQuietly(arguments);
}

TEST_F(PublicDataTest, TuningAloneReachesItsTargets) {
  for (const auto& [rows, later, most] :
       {std::tuple("criteo-train.tsv.zst --format criteo", "criteo-test.tsv.gz",
                   0.4830),
        {"frappe-train.csv.zst", "frappe-test.csv.zst", 0.175},
        {"ebnerd-train.csv.zst", "ebnerd-test.csv.zst", 0.2650},
        {"a9a-train.libsvm.zst", "a9a-test.libsvm.zst", 0.32425},
        {"rcv1-train.vw.zst", "rcv1-test.vw.zst", 0.31648}}) {
    Ok(absl::StrCat("tune --auto -o m d/", rows));
    EXPECT_LE(Ok(absl::StrCat("eval m d/", later)).summary.quality->log_loss,
              most)
        << rows;
  }
}

TEST_F(PublicDataTest, ACalibrationOfCriteoHoldsOnLaterRows) {
  const std::vector<std::string> lines = LinesOf("d/criteo-test.tsv.gz");
  const auto middle = lines.begin() + std::ssize(lines) / 2;
  WriteFile("first.tsv", absl::StrJoin(lines.begin(), middle, "\n"));
  WriteFile("second.tsv", absl::StrJoin(middle, lines.end(), "\n"));
  Ok("train d/criteo-train.tsv.zst --format criteo --bits 24 -o m");
  Ok("export m --calibrate first.tsv -o e");
  EXPECT_NEAR(*Ok("eval e first.tsv").summary.quality->calibration, 1, 0.01);
  EXPECT_NEAR(*Ok("eval e second.tsv").summary.quality->calibration, 1, 0.04);
}

TEST_F(PublicDataTest, OrdinaryDaysOfFlightsPassTheCheck) {
  const std::vector<std::string> lines = LinesOf("d/flights.csv.zst");
  std::map<std::string, std::string> by_date;
  for (const std::string& line : std::span(lines).subspan(1))
    absl::StrAppend(
        &by_date.try_emplace(line.substr(2, 8), lines[0] + "\n").first->second,
        line, "\n");
  std::vector<std::string> days;
  for (const auto& [date, text] : by_date)
    WriteFile(days.emplace_back(date + ".csv"), text);
  // These days run from 21 April to 15 June, across two month boundaries.
  for (auto day = days.begin() + 110; day < days.begin() + 166; ++day) {
    const std::string week = absl::StrJoin(day - 7, day, " ");
    Ok("train --ignore date --bucket distance -o m " + week);
    EXPECT_THAT(
        *Ok("check m " + *day + " --reference " + week).summary.objections,
        testing::IsEmpty())
        << *day;
  }
}

TEST_F(PublicDataTest, CriteoAsLibffm) {
  Train("criteo-small.ffm", 0.59007, std::nullopt, 30);
}

TEST_F(PublicDataTest, ADelayCostsLittleEvenOnSortedRows) {
  EXPECT_LT(DelayCost("d/criteo-train.tsv.zst"), 0.0005);
  const std::vector<std::string> lines = LinesOf("d/criteo-train.tsv.zst");
  std::vector<std::pair<absl::string_view, absl::string_view>> by_c2;
  for (const absl::string_view line : lines) {
    by_c2.emplace_back(*std::next(absl::StrSplit(line, '\t').begin(), 15),
                       line);
  }
  std::stable_sort(by_c2.begin(), by_c2.end(),
                   [](auto a, auto b) { return a.first < b.first; });
  std::string sorted;
  for (const auto& [key, line] : by_c2) absl::StrAppend(&sorted, line, "\n");
  WriteFile("sorted", sorted);
  EXPECT_LT(DelayCost("sorted"), 0.003);
}

TEST_F(PublicDataTest, PackedCriteoIsSmall) {
  Ok("pack d/criteo-train.tsv.zst --format criteo -o t.pack");
  EXPECT_LT(fs::file_size("t.pack"),
            fs::file_size("d/criteo-train.tsv.zst") * 3 / 2);
}

}  // namespace
}  // namespace ftrl
