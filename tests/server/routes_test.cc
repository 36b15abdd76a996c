// Tests the server's replies, without sockets.

#include "server/routes.h"

#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/base/bytes.h"
#include "tests/support/command_test.h"
#include "tests/support/day_log.h"
#include "tests/support/reference_factors.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

class RoutesTest : public CommandTest {
 protected:
  void Serve(const std::string& path, const std::string& token = "") {
    routes_.reset();
    models_.clear();
    ASSERT_TRUE(models_.emplace_back("m", path).Load(1).ok());
    routes_.emplace(RouteOptions{token, 500}, models_,
                    metrics_.emplace(models_));
  }

  void ServeSmallTable() {
    WriteFile("t.csv",
              "id,click,w,site,price,at,junk\n1,1,2,a,3,2024-03-14,x\n2,0,1,b,"
              "9,2024-03-15,y\n");
    Ok("train t.csv --id id --weight w --bucket price --time at --ignore junk "
       "--l1 0 -o m");
    Serve("m");
  }

  void ServeJsonModel() {
    std::mt19937 random(1);
    std::string text;
    for (int row = 0; row < 600; ++row) {
      const uint32_t site = random() % 8;
      absl::StrAppend(&text, R"({"y":)", random() % 10 < site ? 1 : 0,
                      R"(,"site":"s)", site, R"(","tags":["t)", random() % 3,
                      R"(","u"],"price":0.)", 1 + random() % 9, "}\n");
    }
    WriteFile("t.jsonl", text);
    Ok("train t.jsonl --no-infer --numeric price --bits 22 -o m");
    Serve("m");
  }

  // Returns a request with `count` copies of `row`, and then `last`.
  static std::string Repeated(int count, const std::string& row,
                              const std::string& last) {
    std::vector<std::string> rows(count, row);
    rows.push_back(last);
    return absl::StrCat(R"({"rows":[)", absl::StrJoin(rows, ","), "]}");
  }

  HttpReply Send(const HttpRequest& request) {
    std::optional<HttpReply> reply = routes_->CheckHeaders(request);
    if (!reply) reply = routes_->AnswerIfQuick(request);
    return reply ? *reply : routes_->Answer(request);
  }
  HttpReply Post(absl::string_view body,
                 absl::string_view target = "/predict") {
    return Send({.method = "POST", .target = target, .body = body});
  }

  // Returns the scores that `predict` writes for `lines`, as a JSON array.
  std::string Expected(const std::string& model, const std::string& name,
                       const std::vector<std::string>& lines) {
    WriteFile(name, absl::StrJoin(lines, "\n") + "\n");
    Ok("predict -o p " + model + " " + name);
    return "[" + absl::StrJoin(ReadLines("p"), ",") + "]";
  }

  ServedModels models_;
  std::optional<ServerMetrics> metrics_;
  std::optional<Routes> routes_;
};

TEST_F(RoutesTest, AnySplitIntoContextAndRowsHasTheBitsOfPredict) {
  std::vector<DayRow> rows;
  WriteFile("t.csv", DayLog(1, 1500, [&](DayRow& row) {
              row["base"] = row["weekday"] + "e-1";
              rows.push_back(row);
            }));
  std::mt19937 random(1);
  for (const char* flags :
       {"--bits 8", "--bits 20 --cross *:tags",
        "--bits 8 --cross device:browser:score,at.hour:user",
        "--bits 8 --factors 16 --factor-bits 5",
        "--bits 18 --factors 8 --factor-bits 12 --cross user:device"}) {
    Ok(absl::StrCat("train t.csv --l1 0 --base-margin base -o m ", flags,
                    kDayRoles));
    Ok("export m --calibrate t.csv -o e");
    for (int round = 0; round < 6; ++round) {
      const std::string model = round % 2 == 0 ? "m" : "e";
      Serve(model);
      const uint32_t in_context = round == 0 ? 0 : round == 1 ? ~0U : random();
      const auto members = [&](const DayRow& row, bool of_context) {
        std::vector<std::string> written;
        for (uint32_t k = 0; const auto& [column, cell] : row) {
          if (((in_context >> k++ & 1) != 0) == of_context)
            written.push_back(absl::StrCat(
                "\"", column,
                "\":", cell[0] == '"' ? cell : "\"" + cell + "\""));
        }
        return written;
      };
      const std::vector<std::string> context = members(rows[round], true);
      std::vector<std::string> own;
      std::vector<std::string> whole;
      for (const DayRow& row : std::span(rows).subspan(100, 80)) {
        std::vector<std::string> cells = members(row, false);
        own.push_back("{" + absl::StrJoin(cells, ",\n") + "\n}");
        cells.insert(cells.end(), context.begin(), context.end());
        whole.push_back("{" + absl::StrJoin(cells, ",") + "}");
      }
      EXPECT_THAT(Post(absl::StrCat(R"({"rows": [)", absl::StrJoin(own, " , "),
                                    R"(], "context": {)",
                                    absl::StrJoin(context, ","), "}}"))
                      .body,
                  HasSubstr(Expected(model, "t.jsonl", whole)))
          << flags << ", round " << round;
    }
  }
}

TEST_F(RoutesTest, LinesOfTextMayRepeatTheContextsFeatures) {
  WriteFile("t.vw", PairedRows(500, 4, 1).text);
  for (const char* flags :
       {"--bits 8", "--cross *:*", "--factors 8 --factor-bits 8"}) {
    Ok(absl::StrCat("train t.vw --l1 0 -o m ", flags));
    Serve("m");
    const std::string expected = Expected(
        "m", "whole.vw",
        {"|f0 n1 n2:0.3 |f1 n2", "1 1 0.5 |f0 n1 n2:0.3 |f0 n2:0.7 |f1 n1",
         "|f0 n1 n2:0.3 |new x"});
    EXPECT_THAT(
        Post(
            R"({"context":"|f0 n1 n2:0.3","rows":["|f1 n2","1 1 0.5 |f0 n2:0.7 |f1 n1\n","|new x"]})")
            .body,
        HasSubstr(expected));
  }
  EXPECT_THAT(Post(R"({"context":"1 1 2 |a b","rows":["1 1 1 |c d"]})").body,
              HasSubstr("both have a base margin"));
  EXPECT_THAT(Post(R"({"rows":["|a b",""]})").body,
              HasSubstr("row 2 (rows[1]) is blank"));
  EXPECT_THAT(Post(R"({"rows":["|a b\n|c d"]})").body,
              HasSubstr("more than one line"));
  EXPECT_THAT(Post(R"({"rows":[{"a":"b"}]})").body,
              HasSubstr("a line of the model's format, vw"));

  Fingerprint("t.svm", "1 1:1 2:3\n0 2:1\n", "--l1 0 -o m");
  Serve("m");
  const std::string expected = Expected("m", "whole.svm", {"0 1:2 2:1"});
  EXPECT_THAT(Post(R"({"rows":["1:2 2:1"]})").body, HasSubstr(expected));
  EXPECT_THAT(
      Post(
          R"({"inputs":[{"name":"text","datatype":"BYTES","shape":[1],"data":["2:1"]},{"name":"context","datatype":"BYTES","shape":[1],"data":["1:2"]}]})",
          "/v2/models/m/infer")
          .body,
      HasSubstr(expected));
}

TEST_F(RoutesTest, AFaultNamesItsRowAndColumnAndHarmsNoLaterRequest) {
  ServeSmallTable();
  const std::string good = Post(R"({"rows":[{"site":"a"}]})").body;
  for (const auto& [body, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {R"({"rows":[{},{"sitte":"a"}]})",
            "row 2 (rows[1]): the model has no column 'sitte' (did you mean "
            "'site'?)"},
           {R"({"context":{"price":"x"},"rows":[{}]})",
            "the context, column 'price'"},
           {R"({"context":{"price":0},"rows":[{"PRICE":1}]})",
            "the key 'price' is in the context too"},
           {R"({"rows":[{"at":"soon"}]})", "column 'at'"},
           {R"({"rows":[{"at.hour":3}]})", "or from --time"},
           {R"({"rows":[{"site":"a","site":"b"}]})", "is repeated"},
           {R"({"rows":[{"site":tru}]})", "not one whole JSON object"},
           {R"({"rows":[7]})", "must be an object"},
           {R"({"rows":[{},]})", "ends with a comma"},
           {R"({"rows":{}})", "must be a list"},
           {R"({"contxt":{},"rows":[]})", "'contxt'"},
           {R"({"rows":[],"rows":[]})", "repeats the key"},
           {R"({"rows":[]} {})", "extra text after"},
           {R"({"context":{}})", "needs 'rows'"},
           {R"({"rows":[{"\"<\u001b":1}]})", R"(\"<\\x1b)"},
           {"{\"rows\":[{\"site\":\"\xFF\"}]}", "not valid JSON"},
           {"", "not valid JSON"},
           {R"({"rows":[{"site":)" + std::string(5000, '[') +
                std::string(5000, ']') + "}]}",
            "exceeds the limit of 32"}}) {
    const HttpReply reply = Post(body);
    EXPECT_EQ(reply.status, 400) << body;
    EXPECT_THAT(reply.body, HasSubstr(cause));
    EXPECT_EQ(Post(R"({"rows":[{"site":"a"}]})").body, good);
  }
  EXPECT_EQ(
      Post(
          R"({"context":{"id":7,"junk":{"a":[1]}},"rows":[{"id":8,"site":"a","click":"?","w":-1,"price":null}]})")
          .body,
      good);
  EXPECT_EQ(Post(R"({"rows":[)" +
                 absl::StrJoin(std::vector<std::string>(501, "{}"), ",") + "]}")
                .status,
            413);
  EXPECT_EQ(Post("\xEF\xBB\xBF"
                 R"({"rows":[{"site":"a"}]})")
                .body,
            good);
  EXPECT_THAT(Post(R"({"rows":[]})").body, HasSubstr(R"("predictions":[])"));
}

TEST_F(RoutesTest, TensorsAreReadAsTheirObjects) {
  ServeSmallTable();
  const std::string expected = Expected(
      "m", "t.jsonl", {R"({"site":"a","price":3})", R"({"site":"a"})"});
  const std::string json =
      R"({"id":"\"7","inputs":[{"name":"site","shape":[1],"datatype":"BYTES","parameters":{"binary_data_size":5}},)"
      R"({"name":"price","shape":[2,1],"datatype":"FP32","parameters":{"binary_data_size":8}}]})";
  std::string bytes("\1\0\0\0a", 5);
  AppendBytes(std::array{3.0F, NAN}, bytes);
  const auto infer = [&](const std::string& head, const std::string& tail) {
    return Send({.method = "POST",
                 .target = "/v2/models/m/versions/1/infer",
                 .json_length = absl::StrCat(head.size()),
                 .body = head + tail});
  };
  EXPECT_THAT(infer(json, bytes).body,
              testing::AllOf(HasSubstr(expected), HasSubstr(R"("id":"\"7")")));
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_EQ(infer(json, bytes.substr(0, size)).status, 400);
  EXPECT_EQ(infer(json, bytes + "x").status, 400);
  for (const auto& [from, to] : {std::pair("[2,1]", "[3]"),
                                 {"[2,1]", "[4294967296,4294967296]"},
                                 {"FP32", "FP16"},
                                 {"FP32", "BYTES"},
                                 {"price", "prise"},
                                 {"price", "site"}})
    EXPECT_EQ(infer(absl::StrReplaceAll(json, {{from, to}}), bytes).status, 400)
        << to;
  EXPECT_EQ(
      infer(
          R"({"inputs":[{"name":"site","shape":[99999999999,0],"datatype":"BYTES","data":[]}]})",
          "")
          .status,
      413);
}

TEST_F(RoutesTest, NestedDataMustFitItsShapeAndDatatype) {
  ServeSmallTable();
  for (const auto& [data, status] : {std::pair("[[1,2],[3,4]]", 200),
                                     {"[1,2,3,4]", 200},
                                     {"[[1,2,3],[4]]", 400},
                                     {"[[],[1,2,3,4]]", 400},
                                     {"[1,[2,3],4]", 400},
                                     {R"([1,2,3,"4"])", 400}})
    EXPECT_EQ(
        Post(
            absl::StrCat(
                R"({"inputs":[{"name":"site","shape":[2,2],"datatype":"INT32","data":)",
                data, "}]}"),
            "/v2/models/m/infer")
            .status,
        status)
        << data;
}

TEST_F(RoutesTest, OnlyHealthIsFreeOfTheToken) {
  ServeSmallTable();
  Serve("m", "secret");
  for (const char* target :
       {"/v2/health/live", "/v2/health/ready", "/v2/models/m/ready"})
    EXPECT_EQ(Send({"GET", target}).status, 200);
  for (const char* target : {"/metrics", "/v2", "/v2/", "/v2/models/m?x=1"}) {
    for (const char* guess :
         {"", "Bearer ", "Bearer secre", "Bearer secretsecret", "Bearer Secret",
          "Basic secret"})
      EXPECT_EQ(Send({"GET", target, guess}).status, 401) << guess;
    EXPECT_EQ(Send({"GET", target, "bearer secret"}).status, 200);
  }
  EXPECT_EQ(Post("{}").status, 401);
  EXPECT_EQ(Send({"GET", "/predict", "Bearer secret"}).status, 405);
  EXPECT_EQ(Send({"POST", "/predict/../t.csv", "Bearer secret"}).status, 404);
}

TEST_F(RoutesTest, ARowMayCancelOrChangeFeaturesOfTheContext) {
  std::mt19937 random(2);
  const auto features = [&] {
    std::string text;
    for (size_t count = 1 + random() % 3; count > 0; --count)
      absl::StrAppend(&text, random() % 4 == 0 ? " |v " : " |u ",
                      std::array{"a", "b", "c"}[random() % 3],
                      std::array{"", ":-1", ":2", ":-2"}[random() % 4]);
    return text;
  };
  std::string rows;
  for (int row = 0; row < 300; ++row)
    absl::StrAppend(&rows, random() % 2, features(), "\n");
  for (const char* flags : {"--cross u:u", "--cross u:u,u:v,u:u:u --bits 5",
                            "--cross u:u --factors 8 --factor-bits 4"}) {
    Fingerprint("t.vw", rows, absl::StrCat("--l1 0 -o m ", flags));
    Serve("m");
    for (int round = 0; round < 20; ++round) {
      const std::string context = round == 0 ? "|u a b" : features();
      std::vector<std::string> own = {" |u a:-1"};
      while (own.size() < 100) own.push_back(features());
      std::vector<std::string> whole = own;
      for (std::string& line : whole) line.insert(0, context);
      const std::string expected = Expected("m", "whole.vw", whole);
      ASSERT_THAT(
          Post(absl::StrCat(R"({"context":")", context, R"(","rows":[")",
                            absl::StrJoin(own, R"(",")"), "\"]}"))
              .body,
          HasSubstr(expected))
          << flags << context;
    }
  }
}

TEST_F(RoutesTest, OnlySmallWorkIsDoneOnTheThreadOfTheConnections) {
  Fingerprint("t.csv", "y,tags,ad\n1,\"a,b\",c\n",
              "--multi tags --cross tags:tags --l1 0 -o m");
  Serve("m");
  for (const auto& [tags, rows, padding, is_quick] :
       {std::tuple(20, 200, 0, true),
        {1000, 1, 0, false},
        {100, 200, 0, false},
        {1, 1, 300000, false}}) {
    std::vector<int> items(tags);
    std::iota(items.begin(), items.end(), 0);
    const std::string body = absl::StrCat(
        std::string(padding, ' '), R"({"context":{"tags":[)",
        absl::StrJoin(items, ","), R"(]},"rows":[)",
        absl::StrJoin(std::vector<std::string>(rows, "{}"), ","), "]}");
    const HttpRequest request = {
        .method = "POST", .target = "/predict", .body = body};
    EXPECT_EQ(routes_->AnswerIfQuick(request).has_value(), is_quick) << tags;
    EXPECT_EQ(routes_->Answer(request).status, 200);
  }
}

TEST_F(RoutesTest, ColumnsThatAReloadDropsAreAcceptedAndCounted) {
  ServeSmallTable();
  Outcome log;
  const std::string body =
      R"({"context":{"price":3},"rows":[{"site":"a","at":"2024-03-14"},{"at":"2024-03-15"}]})";
  for (const char* text : {"y,site\n1,a\n", "y,site\n0,a\n"}) {
    Fingerprint("u.csv", text, "--l1 0 -o m");
    models_[0].ReloadIfChanged(true, log);
    const std::string expected =
        Expected("m", "t.jsonl", {R"({"site":"a"})", "{}"});
    EXPECT_THAT(Post(body).body, HasSubstr(expected));
  }
  EXPECT_EQ(
      Post(
          R"({"inputs":[{"name":"price","shape":[3],"datatype":"FP32","data":[1,2,3]}]})",
          "/v2/models/m/infer")
          .status,
      200);
  EXPECT_THAT(
      metrics_->Text(),
      testing::AllOf(
          HasSubstr(R"(ftrl_ignored_cells_total{model="m",column="at"} 4)"),
          HasSubstr(R"(column="price"} 5)")));
  EXPECT_EQ(Post(R"({"rows":[{"sitte":"a"}]})").status, 400);
}

TEST_F(RoutesTest, AListOfNumbersHasTwoDimensions) {
  Fingerprint("t.jsonl",
              R"({"y":1,"v":[1,2],"x":3})"
              "\n",
              "--numeric v,x --l1 0 -o m");
  Serve("m");
  EXPECT_THAT(
      Send({"GET", "/v2/models/m"}).body,
      testing::AllOf(HasSubstr(R"("v","datatype":"FP64","shape":[-1,-1])"),
                     HasSubstr(R"("x","datatype":"FP64","shape":[-1])")));
  const auto infer = [&](const char* shape) {
    return Post(
               absl::StrCat(
                   R"({"inputs":[{"name":"v","datatype":"FP64","data":[3,4],"shape":)",
                   shape, "}]}"),
               "/v2/models/m/infer")
        .body;
  };
  EXPECT_THAT(infer("[1,2]"),
              HasSubstr(Expected("m", "u.jsonl", {R"({"v":[3,4]})"})));
  EXPECT_THAT(
      infer("[2,1]"),
      HasSubstr(Expected("m", "u.jsonl", {R"({"v":[3]})", R"({"v":[4]})"})));
  EXPECT_THAT(infer("[2]"), HasSubstr("its shape must be [rows, numbers]"));
}

TEST_F(RoutesTest, AMisnamedKeyIsRefusedWithItsRow) {
  ServeJsonModel();
  for (const auto& [body, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {Repeated(100, R"({"site":"s1"})", R"({"site_id":"s1"})"),
            "row 101 (rows[100]): the model did not learn the key 'site_id', "
            "and the row lacks 'site'"},
           {R"({"context":{"features":{"site":"s1"}},"rows":[{}]})",
            "the context: the model did not learn the key 'features.site'"},
           {R"({"rows":[{"price":[12.5]}]})", "'price' holds a list"}}) {
    const HttpReply reply = Post(body);
    EXPECT_EQ(reply.status, 400);
    EXPECT_THAT(reply.body, HasSubstr(cause));
  }
  EXPECT_THAT(
      Post(
          R"({"inputs":[{"name":"stie","datatype":"BYTES","shape":[2],"data":["","s1"]}]})",
          "/v2/models/m/infer")
          .body,
      HasSubstr("row 2 (rows[1]): the model did not learn the key 'stie'"));
  EXPECT_EQ(
      Post(R"({"context":{"site":"s1"},"rows":[{"site_id":"a"}]})").status,
      200);
}

TEST_F(RoutesTest, MissingAndUnknownCellsAreCountedByColumn) {
  ServeJsonModel();
  EXPECT_EQ(
      Post(
          R"({"context":{"site":"new","weather":"wet"},"rows":[{"tags":["x","y"]},{"tags":["x","u"],"price":2},{"mood":["a","b"]}]})")
          .status,
      200);
  // A refused request adds nothing, even though its first rows were scored.
  EXPECT_EQ(Post(Repeated(100, R"({"site":"x"})", R"({"stie":"x"})")).status,
            400);
  EXPECT_EQ(Post(R"({"rows":[{"site":"s1"},{}]})").status, 200);
  const std::string text = metrics_->Text();
  for (const char* line : {R"(missing_cells_total{model="m",column="site"} 1)",
                           R"(unknown_cells_total{model="m",column="site"} 3)",
                           R"(missing_cells_total{model="m",column="tags"} 3)",
                           R"(unknown_cells_total{model="m",column="tags"} 1)",
                           R"(missing_cells_total{model="m",column="price"} 4)",
                           R"(unknown_cells_total{model="m",column="price"} 0)",
                           R"(unknown_cells_total{model="m",column=""} 4)"})
    EXPECT_THAT(text, HasSubstr(absl::StrCat(line, "\n")));
  EXPECT_THAT(text, testing::Not(HasSubstr("weather")));
}

TEST_F(RoutesTest, AColumnThatNoLongerFitsIsReportedOnceForEachVersion) {
  ServeJsonModel();
  const auto warnings_after = [&](int requests, int rows,
                                  const std::string& row) {
    for (int k = 0; k < requests; ++k)
      EXPECT_EQ(Post(Repeated(rows - 1, row, row)).status, 200);
    return metrics_->TakeWarnings();
  };
  const std::string bad = R"({"site":"S1","price":1})";
  const auto both = testing::UnorderedElementsAre(
      HasSubstr("'site' nearly always had values"),
      HasSubstr("'tags' was always missing"));
  EXPECT_THAT(warnings_after(20, 10, R"({"site":"s1","tags":["u"],"price":1})"),
              testing::IsEmpty());
  EXPECT_THAT(warnings_after(19, 100, bad), testing::IsEmpty());
  EXPECT_THAT(warnings_after(1, 1, bad), both);
  EXPECT_THAT(warnings_after(20, 10, bad), testing::IsEmpty());
  ASSERT_TRUE(models_[0].Load(1).ok());
  EXPECT_THAT(warnings_after(2, 500, bad), both);
}

TEST_F(RoutesTest, ARowOfAnEndlessListIsRefused) {
  ServeSmallTable();
  const std::string list = absl::StrJoin(std::vector<int>(600000, 1), ",");
  EXPECT_EQ(Post(R"({"rows":[{"site":[)" + list + "]}]}").status, 413);
  EXPECT_EQ(
      Post(
          R"({"inputs":[{"name":"site","datatype":"INT8","shape":[1,600000],"data":[)" +
              list + "]}]}",
          "/v2/models/m/infer")
          .status,
      413);
}

}  // namespace
}  // namespace ftrl
