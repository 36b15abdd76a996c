// Tests that the C API gives the same results as the command line.

#include <array>
#include <atomic>
#include <cmath>
#include <deque>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "capi/ftrl.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/memory/arrow_abi.h"
#include "tests/support/command_test.h"
#include "tests/support/day_log.h"
#include "tests/support/reference.h"

namespace ftrl {
namespace {

using testing::HasSubstr;
using Options = std::vector<const char*>;

class CApiTest : public CommandTest {
 protected:
  ~CApiTest() override {
    for (ftrl_rows* rows : all_rows_) ftrl_rows_free(rows);
    ftrl_model_free(model_);
    ftrl_context_free(context_);
  }

  ftrl_rows** NewRows() { return &all_rows_.emplace_back(); }
  ftrl_rows* File(const char* path) {
    Check(ftrl_rows_from_files(context_, Options{path, nullptr}.data(),
                               NewRows()));
    return all_rows_.back();
  }
  void Check(ftrl_status status) {
    EXPECT_EQ(status, FTRL_OK) << ftrl_context_message(context_);
  }
  void TrainOn(const ftrl_rows* rows, Options options = {}) {
    options.insert(options.end(), {"--bits=16", nullptr});
    ftrl_model_free(std::exchange(model_, nullptr));
    Check(ftrl_train(context_, rows, options.data(), &model_));
  }
  std::string Bytes() {
    const void* bytes = nullptr;
    size_t size = 0;
    Check(ftrl_save_bytes(context_, model_, &bytes, &size));
    return {static_cast<const char*>(bytes), size};
  }

  ftrl_context* const context_ = ftrl_context_new();
  ftrl_model* model_ = nullptr;
  std::vector<ftrl_rows*> all_rows_;
};

TEST_F(CApiTest, AMatrixIsLibsvmWithTheSameIndices) {
  WriteFile("t.svm", "1 0:2 2:0.5\n0\n-1 1:3\n");
  Ok("train t.svm --passes 2 -o m");
  const std::array<float, 3> labels = {1, 0, -1};
  const std::array<int64_t, 4> offsets = {0, 2, 2, 3};
  const std::array<int32_t, 3> narrow = {2, 0, 1};
  const std::array<int64_t, 3> wide = {2, 0, 1};
  const std::array<float, 3> values = {0.5, 2, 3};
  const std::array<float, 9> dense = {2, 0, 0.5, 0, NAN, 0, 0, 3, 0};
  Check(ftrl_rows_from_sparse(context_, 3, offsets.data(), narrow.data(), 32,
                              values.data(), NewRows()));
  Check(ftrl_rows_from_sparse(context_, 3, offsets.data(), wide.data(), 64,
                              values.data(), NewRows()));
  Check(ftrl_rows_from_dense(context_, 3, 3, dense.data(), NewRows()));
  for (ftrl_rows* rows : all_rows_) {
    for (const size_t count : {2, 3}) {
      Check(
          ftrl_rows_set_labels(context_, rows, labels.data(), nullptr, count));
      if (count == 2) {
        EXPECT_EQ(ftrl_train(context_, rows, nullptr, &model_),
                  FTRL_ERROR_DATA);
      }
    }
    TrainOn(rows, {"--passes=2"});
    EXPECT_TRUE(Bytes() == ReadFile("m"));
  }
}

// A stream of one batch with one string column. Its buffers have no spare
// bytes.
struct StringStream {
  ArrowArrayStream Stream() {
    const auto schema = [](ArrowArrayStream* own, ArrowSchema* out) {
      *out = {"+s",    "",      nullptr, 0, 1, &Of(own).child_schema,
              nullptr, Release, nullptr};
      return 0;
    };
    const auto next = [](ArrowArrayStream* own, ArrowArray* out) {
      StringStream& data = Of(own);
      out->release = nullptr;
      if (std::exchange(data.given, true)) return 0;
      data.buffers = {nullptr, data.offsets.data(), data.text.data()};
      const auto rows = static_cast<int64_t>(data.offsets.size() - 1);
      data.array = {rows,    0,       0,       3,      0, data.buffers.data(),
                    nullptr, nullptr, Release, nullptr};
      *out = {rows,        0,       0,       1,      1, data.buffers.data(),
              &data.child, nullptr, Release, nullptr};

      return 0;
    };
    return {schema, next, nullptr, Release, this};
  }
  static StringStream& Of(ArrowArrayStream* stream) {
    return *static_cast<StringStream*>(stream->private_data);
  }
  template <typename Structure>
  static void Release(Structure* structure) {
    structure->release = nullptr;
  }

  std::vector<char> text;
  std::vector<int32_t> offsets = {0};
  ArrowSchema schema = {"u",     "Site",  nullptr, 0,      0,
                        nullptr, nullptr, Release, nullptr};
  ArrowSchema* child_schema = &schema;
  std::array<const void*, 3> buffers = {};
  ArrowArray array = {};
  ArrowArray* child = &array;
  bool given = false;
};

TEST_F(CApiTest, AnArrowStreamIsCsvWithTheSameCells) {
  StringStream table;
  std::string csv = "site,label\n";
  std::vector<float> labels;
  const std::array<absl::string_view, 10> pieces = {
      "", "7", "31", ".0", "00", " ", "TRUE", "False", "news", "e"};
  for (uint64_t r = 0; r < 5000; ++r) {
    const std::string cell =
        absl::StrCat(pieces[r % 10], pieces[r / 10 % 10], pieces[r / 100 % 10]);
    table.text.insert(table.text.end(), cell.begin(), cell.end());
    table.offsets.push_back(static_cast<int32_t>(table.text.size()));
    labels.push_back(static_cast<float>(r % 3 == 0));
    absl::StrAppend(&csv, cell, ",", labels.back(), "\n");
  }
  table.text.shrink_to_fit();
  WriteFile("t.csv", csv);
  Ok("train t.csv -o m");
  ArrowArrayStream stream = table.Stream();
  Check(ftrl_rows_from_arrow(context_, &stream, NewRows()));
  EXPECT_EQ(stream.release, nullptr);
  ftrl_rows* const rows = all_rows_.back();
  Check(ftrl_rows_set_labels(context_, rows, labels.data(), nullptr,
                             labels.size()));
  TrainOn(rows, {"--threads=3"});
  EXPECT_TRUE(Bytes() == ReadFile("m"));
  EXPECT_EQ(ftrl_update(context_, model_, rows, nullptr), FTRL_ERROR_USAGE);
}

TEST_F(CApiTest, AFailedUpdateIsTakenBackHoweverFarItGot) {
  WriteFile("a.vw", RandomRows(300, 16, 1).text);
  for (const Options& rule :
       {Options{},
        {"--delay=8"},
        {"--algorithm=ogd", "--l1=0.001"},
        {"--factors=16", "--factor-bits=12"},
        {"--factors=8", "--factor-bits=9", "--half-life=2420"}}) {
    TrainOn(File("a.vw"), rule);
    const std::string before = Bytes();
    for (const int rows : {5, 4000}) {
      WriteFile("bad.vw", RandomRows(rows, 16, 2).text + "bad\n");
      EXPECT_EQ(ftrl_update(context_, model_, File("bad.vw"),
                            Options{"--alpha=2", nullptr}.data()),
                FTRL_ERROR_DATA);
      EXPECT_EQ(
          ftrl_update(context_, model_, File("bad.vw"),
                      Options{"--bits=17", "--factor-bits=13", nullptr}.data()),
          FTRL_ERROR_DATA);
      EXPECT_EQ(ftrl_update(context_, model_, File("bad.vw"), nullptr),
                FTRL_ERROR_DATA);
      EXPECT_THAT(ftrl_context_message(context_),
                  HasSubstr(absl::StrCat("line ", rows + 1)));
      EXPECT_TRUE(Bytes() == before);
    }
    WriteFile("before", before);
    Ok("train a.vw --init before -o after");
    Check(ftrl_update(context_, model_, File("a.vw"), nullptr));
    EXPECT_TRUE(Bytes() == ReadFile("after"));
  }
}

TEST_F(CApiTest, ScorersOnManyThreadsGiveTheBitsOfPredict) {
  Ok("generate --rows 500 -o t.csv");
  Ok("train t.csv --bucket i* --numeric i10 --cross i1*:c2 --l1 0 --factors 8 "
     "--factor-bits 10 -o m");
  Ok("export m -o export");
  Ok("predict m t.csv -o p");
  const std::vector<std::string> expected = ReadLines("p");
  const std::vector<std::string> lines = ReadLines("t.csv");
  const std::vector<std::string> names =
      absl::StrSplit(absl::AsciiStrToUpper(lines[0]), ',');
  const auto score_all = [&](ftrl_scorer* scorer, bool backwards) {
    ftrl_context* const context = ftrl_context_new();
    for (size_t r = 1; r < lines.size(); ++r) {
      const std::vector<std::string> cells = absl::StrSplit(lines[r], ',');
      std::vector<ftrl_feature> row;
      for (size_t i = 0; i < cells.size(); ++i) {
        const bool number = names[i][0] == 'I';
        row.push_back({names[i].data(), names[i].size(), cells[i].data(),
                       number ? 0 : cells[i].size(),
                       !number            ? 1
                       : cells[i].empty() ? NAN
                                          : std::stod(cells[i])});
      }
      if (backwards) std::reverse(row.begin(), row.end());
      float probability = 0;
      EXPECT_EQ(ftrl_score(context, scorer, row.data(), row.size(),
                           &probability, nullptr),
                FTRL_OK);
      EXPECT_EQ(probability, std::stof(expected[r - 1]));
    }
    const ftrl_feature typo = {"c111", 4, "a", 1, 1};
    EXPECT_EQ(ftrl_score(context, scorer, &typo, 1, nullptr, nullptr),
              FTRL_ERROR_DATA);
    ftrl_scorer_free(scorer);
    ftrl_context_free(context);
  };
  for (const char* path : {"m", "export"}) {
    std::vector<std::jthread> threads;
    Check(ftrl_load(context_, path, &model_));
    for (int k = 0; k < 4; ++k) {
      ftrl_scorer* scorer = nullptr;
      Check(ftrl_scorer_new(context_, model_, &scorer));
      threads.emplace_back(score_all, scorer, k % 2 == 1);
    }
    ftrl_model_free(std::exchange(model_, nullptr));
  }
}

TEST_F(CApiTest, CandidatesHaveTheBitsOfWholeRows) {
  WriteFile("t.csv", DayLog(1, 1500, [](DayRow& row) { row["base"] = "0.1"; }));
  const auto feature = [](absl::string_view field, absl::string_view name,
                          double value = 1) {
    return ftrl_feature{field.data(), field.size(), name.data(), name.size(),
                        value};
  };
  const std::vector shared = {
      feature("device", "d1"), feature("at", "", 1700100000),
      feature("score", "", 0.37), feature("base", "", -1)};
  std::deque<std::string> names;
  std::vector<ftrl_feature> features;
  std::vector<size_t> offsets = {0};
  for (int r = 0; r < 100; offsets.push_back(features.size()), ++r) {
    for (int k = 0; k < r % 5; ++k)
      features.push_back(
          feature("tags", names.emplace_back(absl::StrCat("t", r * k % 30))));
    if (r % 3 > 0) features.push_back(feature("price", "", r));
  }
  for (const char* flags :
       {"--bits 8", "--bits 8 --cross *:*", "--cross tags:at.hour",
        "--bits 8 --factors 16 --factor-bits 6"}) {
    Ok(absl::StrCat("train t.csv --l1 0 --base-margin base -o m ", flags,
                    kDayRoles));
    ftrl_model_free(std::exchange(model_, nullptr));
    Check(ftrl_load(context_, "m", &model_));
    ftrl_scorer* scorer = nullptr;
    Check(ftrl_scorer_new(context_, model_, &scorer));
    std::vector<double> margins(100);
    const auto score = [&](size_t shared_count) {
      return ftrl_score_candidates(
          context_, scorer, shared.data(), shared_count, features.data(),
          offsets.data(), 100, nullptr, margins.data());
    };
    EXPECT_EQ(score(3), FTRL_ERROR_DATA);
    const ftrl_feature kept = std::exchange(features[0], shared[0]);
    EXPECT_EQ(score(4), FTRL_ERROR_DATA);
    EXPECT_THAT(
        ftrl_context_message(context_),
        HasSubstr("row 2 (rows[1]): the field 'device' is in the context too"));
    features[0] = kept;
    Check(score(4));
    for (size_t r = 0; r < margins.size(); ++r) {
      std::vector whole = shared;
      whole.insert(whole.end(), features.begin() + offsets[r],
                   features.begin() + offsets[r + 1]);
      double expected = 0;
      Check(ftrl_score(context_, scorer, whole.data(), whole.size(), nullptr,
                       &expected));
      EXPECT_EQ(margins[r], expected) << flags << ", row " << r;
    }
    ftrl_scorer_free(scorer);
  }
}

TEST_F(CApiTest, ReadersThatAlwaysOverlapLetAWriterIn) {
  WriteFile("t.vw", RandomRows(50, 16, 1).text);
  TrainOn(File("t.vw"));
  // Each reader stays inside its call until a later reader enters, or for 20
  // ms.
  std::atomic<int> entered = 0;
  const auto linger = [](void* data, const ftrl_event*) {
    auto& count = *static_cast<std::atomic<int>*>(data);
    const int own = ++count;
    for (const Stopwatch watch; count == own && watch.Seconds() < 0.02;)
      std::this_thread::yield();
  };
  std::vector<std::jthread> readers;
  for (const ftrl_rows* rows : {File("t.vw"), File("t.vw"), File("t.vw")}) {
    readers.emplace_back([&, rows](const std::stop_token& stop) {
      ftrl_context* const context = ftrl_context_new();
      ftrl_context_listen(context, linger, &entered);
      while (!stop.stop_requested())
        EXPECT_EQ(ftrl_eval(context, model_, rows, nullptr), FTRL_OK);
      ftrl_context_free(context);
    });
  }
  while (entered < 20) std::this_thread::yield();
  for (int i = 0; i < 3; ++i)
    Check(ftrl_update(context_, model_, File("t.vw"), nullptr));
  readers.clear();

  // An update must invalidate anything that the readers have cached.
  Check(ftrl_inspect(context_, model_, nullptr, nullptr));
  EXPECT_THAT(
      ftrl_context_result(context_),
      HasSubstr(absl::StrCat(absl::Hex(
          Trained("t.vw t.vw t.vw t.vw --allow-overlap"), absl::kZeroPad16))));
}

TEST_F(CApiTest, EachKindOfFailureHasItsStatus) {
  WriteFile("t.csv", "y,a\n1,b\n");
  EXPECT_EQ(ftrl_train(nullptr, File("t.csv"), nullptr, &model_),
            FTRL_ERROR_USAGE);
  EXPECT_EQ(ftrl_train(context_, nullptr, nullptr, &model_), FTRL_ERROR_USAGE);
  for (const char* option : {"--alpah=1", "--help", "stray", "--bits=99"}) {
    EXPECT_EQ(ftrl_train(context_, File("t.csv"),
                         Options{option, nullptr}.data(), &model_),
              FTRL_ERROR_USAGE)
        << option;
  }
  EXPECT_EQ(ftrl_load(context_, "absent", &model_), FTRL_ERROR_NOT_FOUND);
  EXPECT_EQ(ftrl_load_bytes(context_, "junk", 4, &model_), FTRL_ERROR_DATA);
  ftrl_context_stop(context_);
  EXPECT_EQ(ftrl_train(context_, File("t.csv"), nullptr, &model_),
            FTRL_STOPPED);
  EXPECT_EQ(model_, nullptr);
  TrainOn(File("t.csv"));
  EXPECT_THAT(ftrl_context_result(context_), HasSubstr("\"rows\":1,"));
  EXPECT_EQ(ftrl_save(context_, model_, "/dev/full"), FTRL_ERROR_SYSTEM);
}

}  // namespace
}  // namespace ftrl
