// Tests --history and a half-life in time, from the command line to the
// scorers.

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/base/bytes.h"
#include "model/files/model_file.h"
#include "tests/support/command_test.h"
#include "trainer/row_scorer.h"

namespace ftrl {
namespace {

using testing::Contains;
using testing::HasSubstr;

struct View {
  int64_t time;
  std::string user;
  std::string item;
  bool click;
};
using Views = std::vector<View>;

constexpr int64_t kFirstSecond = 1700000100;  // It starts a step of 5 minutes.
constexpr const char* kKeys = " --time at --history item,user,user:item";

// Returns a row every `gap` seconds. Items come and go, and unless `is_noise`,
// some are clicked far more than others.
Views NewsLog(int rows, bool is_noise = false, int gap = 5) {
  Views views;
  for (int r = 0; r < rows; ++r) {
    const auto draw = [&](uint64_t salt) {
      return MixBits(uint64_t{8} * r + salt);
    };
    const uint64_t item = r / 150 + draw(1) % 12;
    const uint64_t percent = is_noise ? 30 : MixBits(item + 99) % 60;
    views.push_back({kFirstSecond + int64_t{gap} * r,
                     r % 17 == 0 ? "" : absl::StrCat("u", draw(2) % 200),
                     absl::StrCat("i", item), draw(3) % 100 < percent});
  }
  return views;
}

std::string CsvOfViews(const Views& views, size_t begin = 0,
                       size_t end = SIZE_MAX) {
  std::string text = "click,at,user,item\n";
  for (size_t r = begin; r < std::min(end, views.size()); ++r)
    absl::StrAppend(&text, views[r].click, ",", views[r].time, ",",
                    views[r].user, ",", views[r].item, "\n");
  return text;
}

// Returns the six cells of one key for row `r`, from the definition: each is a
// sum over the rows of earlier steps.
std::string CellsByDefinition(const Views& views, size_t r,
                              std::string (*key)(const View&)) {
  if (key(views[r]).empty()) return ",,,,,";
  const int64_t now = views[r].time / 300;
  std::vector<int64_t> steps;
  std::vector<int> counts;
  std::vector<int> rates;
  for (const double half_life : {12.0, 288.0}) {
    double own_views = 0;
    double own_clicks = 0;
    double all_views = 0;
    double all_clicks = 0;
    for (size_t i = 0; views[i].time / 300 < now; ++i) {
      const int64_t step = views[i].time / 300;
      const double decay =
          std::exp2(static_cast<double>(step - now) / half_life);
      all_views += decay;
      all_clicks += decay * views[i].click;
      if (key(views[i]) != key(views[r])) continue;
      own_views += decay;
      own_clicks += decay * views[i].click;
      steps.push_back(step);
    }
    const double expected = own_views * (all_clicks + 0.5) / (all_views + 1);
    counts.push_back(std::ilogb(1 + 4 * own_views));
    rates.push_back(static_cast<int>(
        std::lround(3 * std::log2((own_clicks + 1) / (expected + 1)))));
  }
  if (steps.empty()) return "new,new,new,new,new,new";
  return absl::StrCat(std::ilogb(1 + now - steps.front()), ",",
                      std::ilogb(1 + now - steps.back()), ",",
                      absl::StrJoin(counts, ","), ",",
                      absl::StrJoin(rates, ","));
}

class HistoryTest : public CommandTest {
 protected:
  // Returns the number of rows with each value of a field, under `eval`.
  std::map<std::string, uint64_t> RowsBy(const std::string& field,
                                         const std::string& arguments) {
    std::map<std::string, uint64_t> rows;
    const Outcome outcome = Ok("eval " + arguments + " --by " + field);
    for (const Slice& slice : outcome.summary.slicings.at(0).slices)
      rows[slice.value] = slice.rows;
    return rows;
  }
  // Returns the progressive predictions of `views`, one for each row.
  std::vector<std::string> Progressive(const Views& views,
                                       const std::string& flags) {
    WriteFile("t.csv", CsvOfViews(views));
    Ok("train t.csv --predictions p --allow-worse " + flags);
    return absl::StrSplit(ReadFile("p"), '\n');
  }
};

TEST_F(HistoryTest, TheFieldsAreThoseOfTheDefinition) {
  const Views views = NewsLog(1500, false, 40);
  std::string text = "click,at,user,item";
  for (const char* key : {"item", "user", "user:item"}) {
    for (const char* part : {"age", "idle", "views_short", "views_long",
                             "rate_short", "rate_long"})
      absl::StrAppend(&text, ",", key, ".", part);
  }
  for (size_t r = 0; r < views.size(); ++r) {
    const View& view = views[r];
    absl::StrAppend(&text, "\n", view.click, ",", view.time, ",", view.user,
                    ",", view.item);
    for (const auto key :
         {+[](const View& one) { return one.item; },
          +[](const View& one) { return one.user; },
          +[](const View& one) {
            return one.user.empty() ? "" : one.user + " " + one.item;
          }})
      absl::StrAppend(&text, ",", CellsByDefinition(views, r, key));
  }
  WriteFile("columns.csv", text);
  for (const std::string more :
       {"", " --factors 8 --factor-bits 12", " --cross item.age:user.idle",
        " --ignore user,item.rate_*"}) {
    const std::string flags = kFixedDefaults + more;
    const std::vector<std::string> own = Progressive(views, kKeys + flags);
    Ok("train columns.csv --time at --predictions p --allow-worse" + flags);
    EXPECT_EQ(absl::StrJoin(own, "\n"), ReadFile("p")) << more;
  }
}

TEST_F(HistoryTest, NoRowSeesALabelOfItsOwnStep) {
  // Other labels in the last step, and another order of its rows, must change
  // no field. The wider gap makes the clock jump, and a small table drops
  // values.
  for (const int steps_apart : {1, 50}) {
    Views views = NewsLog(20000, true);
    for (size_t r = 0; r < views.size(); ++r) {
      views[r].time = kFirstSecond + int64_t{300} * steps_apart *
                                         static_cast<int64_t>(r / 125);
    }
    WriteFile("first.csv", CsvOfViews(views, 0, 5000));
    for (const std::string bits : {"", " --history-bits 6"}) {
      Ok(absl::StrCat("train first.csv -o m --allow-worse", kKeys, bits));
      Views flipped = views;
      for (size_t r = 9875; r < 10000; ++r) flipped[r].click ^= true;
      for (const std::string field :
           {"item.rate_short", "user.views_long", "user:item.age"}) {
        WriteFile("t.csv", CsvOfViews(views, 5000, 10000));
        const auto before = RowsBy(field, "m t.csv");
        std::reverse(&flipped[9875], &flipped[10000]);
        WriteFile("t.csv", CsvOfViews(flipped, 5000, 10000));
        EXPECT_EQ(RowsBy(field, "m t.csv"), before) << field << bits;
      }
    }
  }
}

TEST_F(HistoryTest, ItPredictsNewItemsAndNotNoise) {
  for (const bool is_noise : {false, true}) {
    const Views views = NewsLog(30000, is_noise);
    WriteFile("t.csv", CsvOfViews(views, 0, 20000));
    WriteFile("later.csv", CsvOfViews(views, 20000));
    Ok("train t.csv --time at -o plain");
    Ok(absl::StrCat("train t.csv -o m", kKeys));
    EXPECT_NEAR(*QualityOn("plain", "later.csv").auc, 0.5, 0.05);
    EXPECT_NEAR(*QualityOn("m", "later.csv").auc, is_noise ? 0.5 : 0.7, 0.04);
  }
}

TEST_F(HistoryTest, EveryWayToReadTheRowsGivesOneModel) {
  const Views views = NewsLog(4000);
  WriteFile("t.csv", CsvOfViews(views));
  const std::string flags =
      absl::StrCat(kKeys,
                   " --ignore user --cross user:item.age:item --factors 8 "
                   "--factor-bits 12 --history-bits 9");
  const uint64_t expected = Trained("t.csv -o one --threads 1" + flags);
  block_bytes_ = 700;
  Ok("train t.csv -o several --threads 3" + flags);
  EXPECT_EQ(ReadFile("several"), ReadFile("one"));

  std::string json;
  for (const View& view : views)
    absl::StrAppend(&json, R"({"item":")", view.item, R"(","user":")",
                    view.user, R"(","at":)", view.time, R"(,"click":)",
                    view.click, "}\n");
  WriteFile("t.jsonl", json);
  EXPECT_EQ(Ok("train t.jsonl" + flags).warnings, "");
  EXPECT_EQ(Trained("t.jsonl" + flags), expected);
  Ok("pack t.csv --time at -o t.pack");
  EXPECT_EQ(Trained("t.pack" + flags), expected);
}

TEST_F(HistoryTest, SplitAndResumedRunsGiveTheModelOfOneRun) {
  Views views = NewsLog(3000);
  // The runs are cut while rows wait for the clock to jump.
  for (size_t r = 1950; r < views.size(); ++r) views[r].time += 86400;
  for (const std::string more : {"", " --passes 2", " --half-life 2h"}) {
    const std::string flags = absl::StrCat(kKeys, kFixedDefaults, more);
    WriteFile("t.csv", CsvOfViews(views) + "bad\n");
    const std::string saved = " --checkpoint c --checkpoint-rows 2000 --resume";
    Ok("train t.csv -o whole --max-bad-rows 1" + flags);
    Error(absl::StrCat("train t.csv -o resumed", flags, saved));
    EXPECT_THAT(Ok(absl::StrCat("train t.csv -o resumed --max-bad-rows 1",
                                flags, saved))
                    .notes,
                HasSubstr("after 2,000 rows"));
    EXPECT_EQ(ReadFile("resumed"), ReadFile("whole")) << more;
    if (more == " --passes 2") continue;

    WriteFile("a.csv", CsvOfViews(views, 0, 2000));
    WriteFile("b.csv", CsvOfViews(views, 2000));
    Ok("train a.csv -o first" + flags);
    EXPECT_EQ(Trained("b.csv --init first --no-recenter"),
              Trained("a.csv b.csv" + flags));
  }
}

TEST_F(HistoryTest, AFurtherPassStartsAfresh) {
  WriteFile("t.csv", CsvOfViews(NewsLog(2000)));
  const auto clock_of = [&](const std::string& passes) {
    Ok(absl::StrCat("train t.csv -o m --passes ", passes, kKeys));
    HistoryClock clock = LoadModel("m", 1).value().model.history->SaveClock(
        History::Step::kOpen);
    clock.clear_pass();
    return clock.DebugString();
  };
  EXPECT_EQ(clock_of("3"), clock_of("1"));
}

TEST_F(HistoryTest, AFewWrongTimesDoNotMoveTheClock) {
  const auto end_of = [&](const Views& views) {
    WriteFile("t.csv", CsvOfViews(views));
    Ok(absl::StrCat("train t.csv -o m", kKeys));
    return LoadModel("m", 1).value().model.history->End().value_or(0);
  };
  const Views right = NewsLog(1200);
  for (const size_t first : {0, 600, 1100}) {
    for (const int64_t error : {-400000000, 400000000}) {
      Views wrong = right;
      for (size_t r = first; r < first + 99; ++r) wrong[r].time += error;
      EXPECT_EQ(end_of(wrong), end_of(right)) << first << " " << error;
    }
  }
  Views later = right;
  for (size_t r = 1100; r < later.size(); ++r) later[r].time += 86400;
  EXPECT_EQ(end_of(later), end_of(right) + 86400);
}

TEST_F(HistoryTest, EveryScorerGivesTheBitsOfEvalInTheNextStep) {
  const Views views = NewsLog(3060);
  WriteFile("t.csv", CsvOfViews(views, 0, 3000));
  WriteFile("next.csv", CsvOfViews(views, 3000));
  for (const std::string more : {"", " --history-bits 7",
                                 " --ignore user --cross item.age:user.idle "
                                 "--factors 8 --factor-bits 12"}) {
    Ok(absl::StrCat("train t.csv -o m", kKeys, more));
    Ok("export m -o binary");
    Ok("export binary --text -o text");
    const std::vector<double> predicted = PredictionsFor("m", "next.csv");
    double loss = 0;
    for (size_t r = 0; r < predicted.size(); ++r)
      loss -= std::log(views[3000 + r].click ? predicted[r] : 1 - predicted[r]);
    EXPECT_NEAR(*QualityOn("m", "next.csv").log_loss, loss / 60, 1e-6);

    for (const std::string file : {"m", "binary", "text"}) {
      EXPECT_EQ(PredictionsFor(file, "next.csv"), predicted);
      EXPECT_EQ(QualityOn(file, "next.csv").log_loss,
                QualityOn("m", "next.csv").log_loss);
      RowScorer scorer(Scorer::Load(file, 1).value());
      for (size_t r = 0; r < predicted.size(); ++r) {
        const View& view = views[3000 + r];
        const Triple time = {"at", "", static_cast<double>(view.time)};
        const Triple user = {"user", view.user};
        const Triple item = {"item", view.item};
        const Margin margin =
            scorer.Score(std::vector{time, user, item}).value();
        EXPECT_EQ(Probability(margin), static_cast<float>(predicted[r]));
        std::vector<Margin> margins;
        ASSERT_TRUE(scorer
                        .ScoreCandidates(std::vector{time, user},
                                         std::vector(2, std::vector{item}),
                                         margins)
                        .ok());
        EXPECT_EQ(margins, std::vector(2, margin));
      }
    }
  }
  Ok("predict m next.csv --explain --top 50 -o explained");
  EXPECT_THAT(ReadFile("explained"), HasSubstr("item.rate_short="));
}

TEST_F(HistoryTest, PredictStopsForRowsLongAfterTheHistory) {
  const Views views = NewsLog(4000);
  WriteFile("t.csv", CsvOfViews(views, 0, 3000));
  WriteFile("soon.csv", CsvOfViews(views, 3000, 3720));
  WriteFile("late.csv", CsvOfViews(views, 3720, 3721));
  Ok(absl::StrCat("train t.csv -o m", kKeys));
  Ok("export m -o e");
  for (const std::string file : {"m", "e"}) {
    Ok("predict " + file + " soon.csv -o p");
    EXPECT_THAT(StopOf("predict " + file + " late.csv -o p"),
                HasSubstr("over 12 history steps before"));
    Ok("predict " + file + " late.csv -o p --allow-drift");
  }
  EXPECT_TRUE(Ok("check m soon.csv").summary.objections->empty());
}

TEST_F(HistoryTest, WhatCannotWorkIsRefusedByName) {
  WriteFile("t.csv", CsvOfViews(NewsLog(300)));
  WriteFile("t.vw", "1 |user u\n");
  WriteFile("clash.csv", "y,at,user,user.age\n1,1700000000,u,3\n");
  Ok(absl::StrCat("train t.csv -o m --allow-worse", kKeys));
  for (const auto& [line, cause] : std::map<std::string, std::string>{
           {"t.csv --history item --no-infer", "--time"},
           {"t.csv --history iten", "'item'"},
           {"t.csv --history click", "label"},
           {"t.csv --history item --order shuffled", "--order shuffled"},
           {"t.csv --history item --history-step 5", "--history-step"},
           {"t.csv --history item --ignore item.agee", "item.agee"},
           {"t.csv --half-life 7d --no-infer", "--time"},
           {"t.csv --half-life 7days", "--half-life"},
           {"t.csv --init m --history-step 1h", "cannot change"},
           {"t.vw --history user", "tables"},
           {"clash.csv --time at --history user", "'user.age'"}})
    EXPECT_THAT(UsageErrorOf("train " + line), HasSubstr(cause)) << line;
  EXPECT_THAT(Ok("train t.csv --history-step 1h").warnings,
              HasSubstr("there is no --history"));
}

TEST_F(HistoryTest, AHalfLifeInTimeForgetsByTheClock) {
  // The same rows, at one pace and at twice that, forget alike if the half-life
  // is halved too. The first row starts a period of both.
  const auto state_of = [&](int gap, const std::string& half_life) {
    Views views = NewsLog(4000);
    for (size_t r = 0; r < views.size(); ++r)
      views[r].time = 1699920000 + gap * static_cast<int64_t>(r);
    return Progressive(views, absl::StrCat("--time at --ignore at --half-life ",
                                           half_life, kFixedDefaults));
  };
  EXPECT_EQ(state_of(18, "8h"), state_of(9, "4h"));
  EXPECT_NE(state_of(18, "8h"), state_of(9, "8h"));
  EXPECT_EQ(state_of(1, "100d"), state_of(1, "0"));

  EXPECT_THAT(Ok("tune t.csv --half-life 1d -o m").summary.chosen_flags,
              Contains("--half-life=1d"));
  Ok("tune t.csv --init m --allow-overlap -o kept");
  Ok("train t.csv --init m --allow-overlap --half-life 500 -o rows");
  const auto seconds_of = [](const std::string& path) {
    return LoadModel(path, 1).value().model.settings.half_life_seconds();
  };
  EXPECT_EQ(seconds_of("kept"), 86400);
  EXPECT_EQ(seconds_of("rows"), 0);
}

}  // namespace
}  // namespace ftrl
