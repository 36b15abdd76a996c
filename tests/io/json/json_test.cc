// Tests that JSON Lines train the same model as the same rows in CSV, and that
// a bad row is reported with its line number.

#include <algorithm>
#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "io/base/limits.h"
#include "io/rows/cells.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::AllOf;
using testing::HasSubstr;

using JsonTest = CommandTest;

TEST_F(JsonTest, KeysAreColumns) {
  const uint64_t csv = Fingerprint(
      "t.csv", "click,site,ctx.os,tags,age\n1,a,x,\"p,q\",\n0,1.50,,q,7\n",
      "--multi tags --bucket age");
  const std::string rows =
      R"({"click":1,"site":"a","ctx":{"os":"x"},"tags":["p","q"],"age":null})"
      "\n"
      R"( { "Age" : 7, "tags":["\u0071"], "click":false, "ctx":null, "site":1.50 })";
  for (const char* name : {"t.jsonl", "t.ndjson", "rows"})
    EXPECT_EQ(Fingerprint(name, rows, "--bucket age"), csv) << name;
  EXPECT_EQ(
      Fingerprint("t.jsonl.gz", Gzip("\xEF\xBB\xBF\r\n" + rows + "\r\n\r\n"),
                  "--bucket age"),
      csv);
}

// The same rows in both forms. Keys come in any order, and may be null or
// absent.
struct TwinRows {
  std::string csv = "y,w,when,c,o.k,o.deep.n,b,m\n";
  std::string json;
};

TwinRows DrawTwinRows(std::mt19937& random) {
  const std::vector<std::pair<std::string, std::string>> words = {
      {"a", R"("a")"},
      {"7", "7"},
      {"7.0", R"("7")"},
      {"true", "true"},
      {"say \"x\"", R"("say \"x\"")"},
      {"\u00E9/\\", R"("\u00e9\/\\")"},
      {"{[:", R"("{[:")"}};
  TwinRows rows;
  for (int r = 0; r < 400; ++r) {
    std::vector<std::string> keys;
    std::vector<std::string> cells;
    const auto add = [&](const std::string& key, const std::string& cell,
                         const std::string& value, bool optional = true) {
      const uint32_t gone = optional ? random() % 6 : 2;
      AppendCell(gone < 2 ? "" : cell, ',', cells.emplace_back());
      if (gone > 0)
        keys.push_back(
            absl::StrCat("\"", key, "\":", gone == 1 ? "null" : value));
    };
    const auto add_number = [&](const std::string& key, double number,
                                bool optional = true) {
      add(key, absl::StrCat(number), absl::StrCat(number), optional);
    };
    const auto add_word = [&](const std::string& key) {
      const auto& [cell, value] = words[random() % words.size()];
      add(key, cell, value);
    };
    const auto draw = [&](uint32_t count) {
      return static_cast<int>(random() % count);
    };
    add_number("y", draw(2), false);
    add_number("w", 0.5 + draw(3), false);
    add_number("when", 1000 * draw(900));
    add_word("c");
    const size_t outer = keys.size();
    add_word("k");
    add_number("deep.n", draw(9) / 4.0 - 1);
    const std::string object = absl::StrJoin(
        keys.begin() + static_cast<ptrdiff_t>(outer), keys.end(), ",");
    keys.resize(outer);
    keys.push_back("\"o\":{" + object + "}");
    add_number("b", draw(500) - 20);
    const int item = draw(5);
    add("m", absl::StrCat("p,", item, ",p"),
        absl::StrCat("[\"p\",", item, ",null,[\"p\"]]"));
    std::shuffle(keys.begin(), keys.end(), random);
    absl::StrAppend(&rows.csv, absl::StrJoin(cells, ","), "\n");
    absl::StrAppend(&rows.json, "{",
                    absl::StrJoin(keys, draw(2) == 0 ? "," : " ,\t"), "}\n");
  }
  return rows;
}

TEST_F(JsonTest, RandomRowsGiveTheModelOfTheirCsvAndTheirPack) {
  std::mt19937 random(3);
  const std::string roles =
      " --weight w --time when --time-format unix --numeric o.d* --bucket b "
      "--multi m";
  const std::string crosses = " --cross c:o.k --cross m:when.hour";
  for (int round = 0; round < 8; ++round) {
    const TwinRows rows = DrawTwinRows(random);
    block_bytes_ = 1 + random() % 3000;
    const uint64_t csv = Fingerprint("t.csv", rows.csv, roles + crosses);
    EXPECT_EQ(Fingerprint("t.jsonl", rows.json,
                          roles + crosses + " --threads 3 -o m"),
              csv);
    Ok("pack t.jsonl -o t.pack" + roles);
    EXPECT_EQ(Trained("t.pack" + crosses), csv);
    Ok("predict m t.jsonl -o expected");
    for (const std::string file : {"t.csv", "t.pack"}) {
      Ok("predict m -o p " + file);
      EXPECT_EQ(ReadFile("p"), ReadFile("expected"));
    }
  }
}

TEST_F(JsonTest, BadRowsAreLocatedAndMayBeSkipped) {
  const std::string good = R"({"y":1,"n":2,"c":"a"})"
                           "\n";
  const std::string deep =
      std::string(kMaxDepth, '[') + std::string(kMaxDepth, ']');
  const uint64_t clean =
      Fingerprint("clean.jsonl", good + good, "--numeric n --ignore i");
  for (const auto& [row, message] : std::map<std::string, std::string>{
           {R"({"y":1,"c":"a")", "not one whole JSON object"},
           {R"({"y":1,"c":"a"}})", "not one whole"},
           {R"({"y":1}{"y":1})", "not one whole"},
           {R"({"y":1,})", "not one whole"},
           {R"({"y":1,"c":tru})", "not one whole"},
           {R"({"y":1,"c":01})", "not one whole"},
           {R"({"y":1,"i":[1,,2]})", "not one whole"},
           {R"({"y":1,"c":"\x"})", "not one whole"},
           {R"([{"y":1}])", "jq -c"},
           {R"({"y":1,"c":"a","c":"b"})", "the key 'c' is repeated"},
           {R"({"y":1,"c":"a","C":"b"})", "the key 'c' is repeated"},
           {R"({"y":1,"a.b":1,"a":{"b":2}})", "the key 'a.b' is repeated"},
           {R"({"c":"a"})", "the label is missing"},
           {R"({"y":[1]})", "column 'y': it holds a list"},
           {R"({"y":1,"n":"x"})", "column 'n': 'x'"},
           {R"({"y":1,"n":{"a":1}})", "column 'n': it holds an object"},
           {"{\"y\":1,\"c\":\"\xE9\"}", "--encoding"},
           {R"({"y":1,"c":)" + deep + "}", "exceeds the limit of 32"}}) {
    EXPECT_THAT(Refusal("t.jsonl", absl::StrCat(good, row, "\n", good),
                        "--numeric n --ignore i"),
                AllOf(HasSubstr("t.jsonl, line 2"), HasSubstr(message)))
        << row;
    EXPECT_EQ(Trained("t.jsonl --numeric n --ignore i --max-bad-rows 1"), clean)
        << row;
  }
}

TEST_F(JsonTest, AKeyMayFirstComeInAnyRowOrFile) {
  has_fixed_defaults_ = true;
  const std::string flags = " --bucket p* --ignore junk --cross a:b";
  WriteFile("1.jsonl", R"({"y":1,"a":"x"})");
  WriteFile("2.jsonl",
            R"({"y":0,"a":"x","b":"z","price":70,"junk":{"k":[1]}})");
  const uint64_t csv =
      Fingerprint("t.csv", "y,a,b,price,junk\n1,x,,,\n0,x,z,70,1\n", flags);
  EXPECT_EQ(Trained("1.jsonl 2.jsonl" + flags), csv);
  EXPECT_THAT(Ok("train 1.jsonl -o first" + flags).warnings,
              AllOf(HasSubstr("--bucket 'p*'"), HasSubstr("--cross 'b'")));
  EXPECT_EQ(Trained("2.jsonl --init first"), csv);
}

TEST_F(JsonTest, TheFirstRowNeedNotBeUsual) {
  WriteFile("t.csv", "y,site,tags\n1,a,\"p,q\"\n");
  WriteFile("no-site.csv", "y,tags\n1,p\n");
  const std::string usual =
      R"({"y":1,"site":"a","tags":["p","q"],"ctx":{"os":null}})"
      "\n";
  WriteFile("usual.jsonl", usual);
  for (const std::string first :
       {R"({"y":0,"tags":[]})", R"({"y":0,"tags":null,"ctx":null})",
        R"({"y":0})"}) {
    WriteFile("t.jsonl", absl::StrCat(first, "\n", usual, usual));
    Ok("train t.jsonl --l1 0 -o m");
    Ok("predict m usual.jsonl -o expected");
    Ok("predict m t.csv -o p");
    EXPECT_EQ(ReadFile("p"), ReadFile("expected")) << first;
    EXPECT_THAT(Error("eval m no-site.csv"), HasSubstr("site is missing"));
  }
}

TEST_F(JsonTest, EveryCommandTakesThem) {
  for (const std::string format : {"csv", "jsonl"}) {
    const std::string file = "t." + format;
    Ok("generate --shape ad-log --rows 500 -o " + file);
    Ok(absl::StrCat("tune --bucket price,age --multi segments --id user -o m ",
                    file));
    Ok(absl::StrCat("predict m --explain -o explained.", format, ".txt ",
                    file));
    EXPECT_EQ(Ok("eval m --by position:exchange --top 3 " + file)
                  .summary.slicings[0]
                  .slices.size(),
              3);
    EXPECT_FALSE(
        Ok("inspect m --data " + file).summary.inspection->weights.empty());
  }
  EXPECT_EQ(ReadFile("explained.csv.txt"), ReadFile("explained.jsonl.txt"));
}

TEST_F(JsonTest, AListOfKeysAndValuesIsAnObject) {
  const auto rows = [](const std::string& params) {
    const std::string row =
        absl::StrCat(R"({"p":)", params, R"(,"y":1})", "\n");
    return row + row;
  };
  const std::string flags = "--no-infer --key-value-lists --numeric p.n*";
  for (const auto& [list, object] : std::map<std::string, std::string>{
           {R"([{"key":"a","value":1},{"value":0,"key":"b"}])",
            R"({"a":1,"b":0})"},
           {R"([{"key":7,"value":"x"},{"key":"\u00e9","value":["q","\n."]}])",
            R"({"7":"x","\u00e9":["q","\n."]})"},
           {R"([null,{"value":{"s":[{"key":"k","value":2}]},"key":"a"}])",
            R"({"a":{"s":{"k":2}}})"},
           {R"([{"key":"n","value":2},{"key":"a","value":"x,y"},)"
            R"({"key":"n","value":3},{"key":"a","value":"z"}])",
            R"({"n":[2,3],"a":["x,y","z"]})"},
           {R"([{"key":"a","value":1,"unit":"s"},{"key":true,"value":2},{}])",
            R"({"key":["a",true],"value":[1,2],"unit":["s"]})"}}) {
    SCOPED_TRACE(list);
    EXPECT_EQ(Fingerprint("list.jsonl", rows(list), flags + " --l1 0 -o m"),
              Fingerprint("object.jsonl", rows(object), flags + " --l1 0"));
    Ok("predict m list.jsonl -o p");
    Ok("predict m object.jsonl -o expected");
    EXPECT_EQ(ReadFile("p"), ReadFile("expected"));
  }
  for (const char* list :
       {R"([{"key":"a":1,"value":1}])", R"([{"value":[1},"key":"a"}])",
        R"([{"key":"\x","value":1}])", R"([{"key":"a","value":tru}])"})
    EXPECT_THAT(Refusal("t.jsonl", rows(list), flags),
                HasSubstr("not one whole"))
        << list;
}

TEST_F(JsonTest, NullWordsAreMissing) {
  const std::string first = R"({"y":1,"a":"x","b":"NULLS"})"
                            "\n";
  const std::string words = first + R"({"y":0,"a":"NULL","b":"NULLS"})"
                                    "\n"
                                    R"({"y":0,"a":"\\N"})";
  const std::string nulls = first + R"({"y":0,"b":"NULLS"})"
                                    "\n"
                                    R"({"y":0})";
  EXPECT_EQ(
      Fingerprint("t.jsonl", words, "--no-infer --missing NULL --missing \\N"),
      Fingerprint("t.jsonl", nulls, "--no-infer"));
  EXPECT_NE(Fingerprint("t.jsonl", words, "--no-infer"),
            Fingerprint("t.jsonl", nulls, "--no-infer"));
}

TEST_F(JsonTest, CommentsAndCodeFencesAreSkipped) {
  const std::string row = R"({"y":1,"a":"#x"})"
                          "\n";
  const uint64_t clean = Fingerprint("clean.jsonl", row + row, "-o m");
  const std::string pasted =
      absl::StrCat("# y, a\n\n```json\n", row, "  // more\r\n", row, "```\n");
  for (const std::string name : {"t.jsonl", "t.txt"}) {
    EXPECT_EQ(Fingerprint(name, pasted), clean) << name;
    EXPECT_EQ(Ok("predict m -o p " + name).summary.rows_read, 2) << name;
    EXPECT_THAT(Refusal(name, pasted + "/ x\n"), HasSubstr("line 8"));
    EXPECT_THAT(Refusal(name, "```json\n[\n{\"y\":1},\n{\"y\":0}\n]\n```\n"),
                HasSubstr("jq -c"));
  }
}

TEST_F(JsonTest, HalfASurrogatePairIsTheReplacementCharacter) {
  for (const auto& [written, meant] :
       std::vector<std::pair<std::string, std::string>>{
           {R"(\ud83d)", "\uFFFD"},
           {R"(\uDE00x)", "\uFFFDx"},
           {R"(\ud83d\ud83d\ude00)", "\uFFFD\U0001F600"},
           {R"(\\ud83d)", R"(\ud83d)"},
           {R"(\ud83d\u0041)", "\uFFFDA"}}) {
    const std::string row =
        absl::StrCat(R"({"y":1,"n":7,"a":")", written, R"(","junk":{")",
                     written, R"(":")", written, "\"}}\n");
    EXPECT_EQ(
        Fingerprint("t.jsonl", absl::StrCat(row, row, row), "--ignore junk"),
        Fingerprint("t.csv", absl::StrCat("y,n,a\n1,7,", meant, "\n1,7,", meant,
                                          "\n1,7,", meant, "\n")))
        << written;
  }
}

}  // namespace
}  // namespace ftrl
