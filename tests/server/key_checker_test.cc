// Tests the check for misnamed keys, which the server and RowScorer share.

#include "model/table/key_checker.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/rows/feature_hash.h"
#include "tests/support/command_test.h"
#include "trainer/row_scorer.h"

namespace ftrl {
namespace {

using testing::HasSubstr;
using NamePairs = std::vector<std::pair<std::string, std::string>>;

TEST(NearlyMatchesTest, MatchesMistakesButNotOtherNames) {
  for (const auto& [a, b] : NamePairs{{"site_id", "site"},
                                      {"siteid", "site"},
                                      {"stie", "site"},
                                      {"sitte", "site"},
                                      {"the_site", "site"},
                                      {"prise", "price"},
                                      {"user-id", "user_id"},
                                      {"f_1", "f1"},
                                      {"campain_budgte", "campaign_budget"}}) {
    EXPECT_TRUE(NearlyMatches(a, b)) << a;
    EXPECT_TRUE(NearlyMatches(b, a)) << a;
  }
  EXPECT_TRUE(NearlyMatches("body.features.x", "x"));
  for (const auto& [a, b] : NamePairs{{"site", "site"},
                                      {"f17", "f1"},
                                      {"feature_12", "feature_13"},
                                      {"site_2", "site"},
                                      {"size", "site"},
                                      {"page", "age"},
                                      {"os", "id"},
                                      {"min_price", "max_price"},
                                      {"user_age", "user_id"},
                                      {"", "site"}}) {
    EXPECT_FALSE(NearlyMatches(a, b)) << a;
    EXPECT_FALSE(NearlyMatches(b, a)) << a;
  }
}

TEST(KeyCheckerTest, RefusesOnlyWhatTheCountsShowToBeAMistake) {
  Schema schema;
  schema.set_open(true);
  Column& price = *schema.add_columns();
  price.set_name("price");
  price.set_role(Column::NUMERIC);
  InputCounts counts;
  for (const auto& [name, filled] :
       {std::pair("coupon", 0.1F), {"price", 0.9F}, {"site", 0.6F}}) {
    ColumnCounts& column = *counts.add_columns();
    column.set_name(name);
    column.set_filled(filled);
    column.add_common(HashFeature(FieldSeed(name), ""));
  }
  FieldTable fields;
  EXPECT_FALSE(KeyChecker(schema, counts, fields).is_active());
  for (const char* key : {"coupon", "price", "site", "site_name"})
    counts.add_keys(key);
  KeyChecker checker(schema, counts, fields);
  const auto accepts = [&](const NamePairs& features) {
    FeatureRows row;
    for (const auto& [key, name] : features) {
      const FieldTable::Field& field = fields.Find(key);
      row.Add(field.index, HashFeature(field.seed, name));
    }
    row.EndRow();
    return checker.Check(row).ok();
  };
  EXPECT_TRUE(accepts({{"site_id", "a"}, {"site", "a"}}));
  EXPECT_FALSE(accepts({{"site_id", "a"}}));
  EXPECT_TRUE(accepts({{"site_name", "a"}, {"weather", "a"}}));
  EXPECT_TRUE(accepts({{"coupon_id", "a"}, {"prise", "a"}}));
  EXPECT_TRUE(accepts({{"price", ""}}));
  EXPECT_TRUE(accepts({{"price", "unknown"}}));
  EXPECT_FALSE(accepts({{"price", "1"}}));
  fields.Clear();
  checker.ForgetFields();
  EXPECT_TRUE(accepts({{"weather", "a"}}));
  EXPECT_FALSE(accepts({{"stie", "a"}}));
}

using RowScorerKeysTest = CommandTest;

TEST_F(RowScorerKeysTest, RowsAndCandidatesAreChecked) {
  std::string text;
  for (int row = 0; row < 400; ++row)
    absl::StrAppend(&text, R"({"y":)", row % 3 == 0 ? 1 : 0, R"(,"site":"s)",
                    row % 7, "\"}\n");
  Fingerprint("t.jsonl", text, "--no-infer -o m");
  RowScorer scorer(Scorer::Load("m", 1).value());
  using Triples = std::vector<Triple>;
  const Triples good = {{"site", "s1"}, {"weather", "wet"}};
  const Triples bad = {{"site_id", "s1"}};
  EXPECT_TRUE(scorer.Score(good).ok());
  EXPECT_THAT(std::string(scorer.Score(bad).status().message()),
              HasSubstr("'site_id', and the row lacks 'site'"));
  std::vector<Margin> margins;
  EXPECT_TRUE(
      scorer.ScoreCandidates(good, std::vector<Triples>{bad}, margins).ok());
  EXPECT_THAT(scorer.ScoreCandidates(Triples(), std::vector{good, bad}, margins)
                  .ToString(),
              HasSubstr("row 2 (rows[1]): the model did not learn"));
}

}  // namespace
}  // namespace ftrl
