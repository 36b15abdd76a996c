// Tests that scoring a row allocates nothing, that a scorer's memory does not
// grow, and that failed allocations are handled.

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <new>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "capi/ftrl.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/base/limits.h"
#include "tests/support/command_test.h"
#include "trainer/row_scorer.h"

// The sanitizers have an operator new of their own.
#ifdef NDEBUG

namespace {
thread_local size_t allocations = 0;
std::atomic<int64_t> live_bytes = 0;
// Counts down the allocations of at least `failing_size`; the last one fails.
std::atomic<int64_t> until_failure = 0;
std::atomic<size_t> failing_size = 0;
}  // namespace

void* operator new(size_t size) {
  ++allocations;
  if (until_failure > 0 && size >= failing_size && --until_failure == 0)
    throw std::bad_alloc();
  void* const memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  live_bytes += static_cast<int64_t>(malloc_usable_size(memory));
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  live_bytes -= static_cast<int64_t>(malloc_usable_size(memory));
  std::free(memory);
}
void operator delete(void* memory, size_t /*size*/) noexcept {
  operator delete(memory);
}

namespace ftrl {
namespace {

using AllocationTest = CommandTest;

TEST_F(AllocationTest, ScoringMakesNoneFromTheFirstRowOn) {
  const std::vector<ftrl_feature> row = {
      {"TAGS", 4, "a", 1, 1},
      {"tags", 4, "a", 1, 1},
      {"site", 4, "a name of more than sixteen bytes", 33, 1},
      {"price", 5, "", 0, 0.003},
      {"score", 5, "", 0, -2.5}};
  for (const char* name :
       {"v1-model.ftrl", "v1-ogd-model.ftrl", "v1-export.ftrl"}) {
    ftrl_context* const context = ftrl_context_new();
    ftrl_model* model = nullptr;
    ftrl_scorer* scorer = nullptr;
    const size_t at_start = allocations;
    ASSERT_EQ(
        ftrl_load(context, (root_ + "/tests/golden/" + name).c_str(), &model),
        FTRL_OK);
    ASSERT_EQ(ftrl_scorer_new(context, model, &scorer), FTRL_OK);
    const size_t before = allocations;
    EXPECT_GT(before, at_start);
    for (size_t count = 0; count <= row.size(); ++count) {
      EXPECT_EQ(
          ftrl_score(context, scorer, row.data(), count, nullptr, nullptr),
          FTRL_OK);
    }
    EXPECT_EQ(allocations, before) << name;
    ftrl_scorer_free(scorer);
    ftrl_model_free(model);
    ftrl_context_free(context);
  }
}

TEST_F(AllocationTest, AScorerStaysFlatUnderEverNewNamespaces) {
  WriteFile("t.vw", "1 |a x |b y\n0 |a z |c y\n");
  Ok("train t.vw --l1 0 --cross *:* -o m");
  RowScorer scorer(Scorer::Load("m", 1).value());
  const std::vector<Triple> known = {{"b", "y"}, {"a", "x"}};
  const Margin expected = scorer.Score(known).value();
  const int64_t before = live_bytes;
  for (size_t i = 0; i < kMaxFields + 10; ++i) {
    const std::string field = absl::StrCat("n", i);
    ASSERT_TRUE(scorer.Score(std::array{Triple{field, "v"}}).ok());
    if (i % 5000 > 0) continue;
    ASSERT_EQ(scorer.Score(known).value(), expected);
    ASSERT_LT(live_bytes - before, 4 << 20);
  }
}

TEST_F(AllocationTest, AFailureOnAnyThreadIsAnErrorAndChangesNothing) {
  Ok("generate --rows 1500 -o t.csv.zst");
  Ok("train t.csv.zst --passes 3 --bits 17 --cross c1:c2* -o m");
  const std::string old_model = ReadFile("m");
  Ok("train t.csv.zst --init m --passes 1 --delay 8 -o updated");
  ftrl_context* const context = ftrl_context_new();
  ftrl_rows* rows = nullptr;
  ASSERT_EQ(ftrl_rows_from_files(
                context, std::array<const char*, 2>{"t.csv.zst"}.data(), &rows),
            FTRL_OK);
  const std::array<const char*, 5> options = {
      "--threads=5", "--learner-threads=3", "--delay=8", "--passes=1"};

  // Small allocations may come from other libraries, which may not recover from
  // a failure.
  failing_size = 1024;
  int failures = 0;
  for (int64_t place = 1, left = 0; left == 0; place += 1 + place / 40) {
    ftrl_model* model = nullptr;
    until_failure = place;
    ftrl_status status = ftrl_load(context, "m", &model);
    if (status == FTRL_OK)
      status = ftrl_update(context, model, rows, options.data());
    const bool updated = status == FTRL_OK;
    if (updated) status = ftrl_save(context, model, "saved");
    left = until_failure.exchange(0);

    ASSERT_THAT(status, testing::AnyOf(FTRL_OK, FTRL_ERROR_MEMORY))
        << ftrl_context_message(context);
    failures += status != FTRL_OK;
    if (model == nullptr) continue;
    ASSERT_EQ(ftrl_save(context, model, "saved"), FTRL_OK);
    ASSERT_TRUE(ReadFile("saved") ==
                (updated ? ReadFile("updated") : old_model))
        << place;
    ftrl_model_free(model);
  }
  EXPECT_GT(failures, 50);
  ftrl_rows_free(rows);
  ftrl_context_free(context);
}

TEST_F(AllocationTest, AModelWhoseTableDoesNotFitIsNeverSavedAsAnExport) {
  WriteFile("t.vw", "1 |a x\n0 |a z\n");
  Ok("train t.vw --l1 0 --bits 27 -o m");
  const std::string whole = ReadFile("m");
  ftrl_context* const context = ftrl_context_new();
  ftrl_model* model = nullptr;

  rlimit old = {};
  getrlimit(RLIMIT_AS, &old);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit tight = {pages * getpagesize() + (rlim_t{1} << 29),
                        old.rlim_max};
  setrlimit(RLIMIT_AS, &tight);
  const ftrl_status loaded = ftrl_load(context, "m", &model);
  setrlimit(RLIMIT_AS, &old);
  ASSERT_EQ(loaded, FTRL_OK);

  EXPECT_EQ(ftrl_save(context, model, "m"), FTRL_ERROR_MEMORY);
  EXPECT_THAT(ftrl_context_message(context),
              testing::HasSubstr("only its weights were loaded"));
  EXPECT_EQ(ReadFile("m"), whole);
  EXPECT_EQ(ftrl_inspect(context, model, nullptr, nullptr), FTRL_OK);
  EXPECT_THAT(ftrl_context_result(context),
              testing::HasSubstr(R"("kind":"model")"));
  EXPECT_EQ(ftrl_export(context, model, "e", nullptr), FTRL_OK);
  ftrl_model_free(model);
  ftrl_context_free(context);
}

}  // namespace
}  // namespace ftrl

#endif
