// Scoring a row allocates nothing.

#include <cstdlib>
#include <new>
#include <string>
#include <vector>

#include "capi/ftrl.h"
#include "gtest/gtest.h"
#include "tests/support/command_test.h"

// The sanitizers have an operator new of their own.
#ifdef NDEBUG

namespace {
thread_local size_t allocations = 0;
}  // namespace

void* operator new(size_t size) {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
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

}  // namespace
}  // namespace ftrl

#endif
