// Tests exact learning on several threads, and how the thread count is chosen.

#include <random>

#include "io/base/bytes.h"
#include "model/table/slot_finder.h"
#include "tests/support/command_test.h"
#include "tests/support/reference_factors.h"
#include "trainer/learn/learner.h"

namespace ftrl {
namespace {

struct WideRows {
  WideRows(uint32_t bits, bool valued) {
    std::mt19937 random(bits);
    FeatureRows features;
    for (int r = 0; r < 200; ++r) {
      for (uint32_t left = random() % 200; left > 0; --left)
        features.Add(0, MixBits(random() % 3000),
                     valued && left % 2 == 0 ? -0.5F : 1);
      features.EndRow();
      batch.rows.Add({.label = static_cast<float>(random() % 2),
                      .weight = static_cast<float>(random() % 4),
                      .base_margin = 0.25F,
                      .impressions = r == 77 ? 9.0F : 1.0F});
    }
    SlotFinder(bits).Add(features, batch, slots);
    slots.Seal();
  }

  RowBatch batch;
  SlotRows slots;
};

// Returns the bytes of the table, the bias and the margins after training.
std::string LearnedBytes(const WideRows& wide, uint32_t bits, int threads) {
  LearningSettings settings;
  settings.set_bits(bits);
  Model model = Model::Create(settings).value();
  ThreadPool pool;
  pool.Start(threads - 1);
  Learner learner(model, {threads, true});
  EXPECT_TRUE(learner.UseThreadPool(pool).ok());
  std::vector<Margin> margins(wide.slots.rows());
  for (const RowRange range : {RowRange{0, 150}, {150, 151}, {151, 200}})
    learner.Learn(wide.batch.rows.data(), wide.slots, range, margins.data());
  EXPECT_EQ(model.rows_learned, 200);
  EXPECT_EQ(learner.rows_in_step() > 0, threads > 1);
  const auto bytes = [](const auto* items, size_t count) {
    return std::string(reinterpret_cast<const char*>(items),
                       count * sizeof(*items));
  };
  return bytes(model.slots(), model.table.size()) + bytes(&model.bias, 1) +
         bytes(margins.data(), margins.size());
}

TEST(LockStepTest, AnyNumberOfThreadsGivesTheBytesOfOne) {
  for (const uint32_t bits : {3, 8, 14}) {
    const WideRows wide(bits, bits == 8);
    const std::string expected = LearnedBytes(wide, bits, 1);
    ForEachSimdTarget([&] {
      for (const int threads : {2, 3, 5})
        EXPECT_TRUE(LearnedBytes(wide, bits, threads) == expected) << threads;
    });
  }
}

TEST(LockStepTest, NobodyWaitsForAThreadThatHasFailed) {
  LockStep step;
  step.Reset(2);
  LockStep::Part(step, 1, 2).Abandon();
  LockStep::Part part(step, 0, 2);
  for (MarginSum own = 0; own < 5; ++own) {
    part.Post(own);
    EXPECT_EQ(part.Collect(), own);
  }
}

using WideRunTest = CommandTest;

TEST_F(WideRunTest, IsTheSameHoweverItsThreadsAreUsed) {
  Ok("generate --rows 4000 --shape ad-log -o t.csv.zst");
  const std::string line =
      "train t.csv.zst --bucket price,age --multi segments --cross *:* "
      "--sample-negatives 0.9 -o m --predictions p --threads ";
  Ok(line + "1");
  const std::string expected = ReadFile("m") + ReadFile("p");
  for (const std::string threads :
       {"2", "4", "1 --learner-threads 2", "3 --learner-threads 2"}) {
    block_bytes_ = 9000 * threads.size();
    Ok(line + threads);
    EXPECT_TRUE(ReadFile("m") + ReadFile("p") == expected) << threads;
  }
}

TEST_F(WideRunTest, FactorsAreTheSameHoweverThreadsShareTheirBlocks) {
  WriteFile("t.vw", PairedRows(1500, 12, 1).text);
  const std::string line =
      "train t.vw --factors 24 --factor-bits 8 -o m --threads ";
  Ok(line + "1");
  const std::string expected = ReadFile("m");
  for (const std::string threads :
       {"3", "1 --learner-threads 2", "3 --learner-threads 2"}) {
    block_bytes_ = 5000 * threads.size();
    Ok(line + threads);
    EXPECT_TRUE(ReadFile("m") == expected) << threads;
  }
}

constexpr size_t kPolicyRows = 100;
constexpr size_t kPolicyFeatures = 25000;

TEST(StepPolicyTest, GoesByTheWidthOfRowsUnlessItInsists) {
  StepPolicy policy(4, false);
  policy.Record({1, kPolicyFeatures, 1e-3, 0}, 0);
  EXPECT_EQ(policy.Threads({1000, 35000}, 1), 1);
  EXPECT_EQ(policy.Threads({1000, 110000}, 1), 2);
  EXPECT_EQ(policy.Threads({1000, 900000}, 1), 4);
  EXPECT_EQ(policy.Threads({1, 900}, 1), 1);
  EXPECT_EQ(StepPolicy(4, true).Threads({1000, 5000}, 1), 4);
}

// Returns the total time on a simulated clock, where a batch takes a
// millisecond on one thread and `together` seconds on two.
double SecondsFor10000Batches(StepPolicy& policy, double& now,
                              double together) {
  const double start = now;
  for (int batch = 0; batch < 10000; ++batch) {
    const int threads = policy.Threads({kPolicyRows, kPolicyFeatures}, now);
    const double seconds = threads == 1 ? 1e-3 : together;
    now += seconds;
    policy.Record(
        {threads, kPolicyFeatures, seconds, std::max(0.0, seconds - 1e-3)},
        now);
  }
  return now - start;
}

TEST(StepPolicyTest, StepsBackFromABusyNeighbourAndReturnsAfterIt) {
  for (const bool is_required : {false, true}) {
    StepPolicy policy(2, is_required);
    double now = 0;
    EXPECT_LT(SecondsFor10000Batches(policy, now, 6e-4), 6.1);
    EXPECT_LT(SecondsFor10000Batches(policy, now, 2e-2), 10.5);
    EXPECT_LT(SecondsFor10000Batches(policy, now, 6e-4), 7);
  }
}

TEST(ThreadPoolTest, AHelperWhoseChoreFailsStillTakesJobs) {
  ThreadPool pool;
  pool.Start(2, [&](int helper) {
    if (helper == 1) throw std::bad_alloc();
    pool.MarkAvailable(helper);
  });
  for (int round = 0; round < 3; ++round) {
    pool.WaitForAvailable(2);
    std::array<int, 3> ran = {};
    pool.Run(3, [&](int part) { ++ran[part]; });
    EXPECT_THAT(ran, testing::Each(1));
    pool.Dismiss(1 + round % 2);
  }
  EXPECT_THROW(pool.RethrowFailure(), std::bad_alloc);
}

TEST(ThreadPoolTest, OfferedWorkRunsOnceOnAHelperOrOnTheOwner) {
  for (const int helpers : {0, 2}) {
    ThreadPool pool;
    pool.Start(helpers, [&](int helper) {
      pool.TakeOffer();
      pool.MarkAvailable(helper);
    });
    int runs = 0;
    for (int round = 1; round <= 200; ++round) {
      pool.Offer([&] { ++runs; });
      for (int k = 1; k <= helpers; ++k) pool.Dismiss(k);
      if (round % 2 == 0) pool.WaitForAvailable(helpers);
      pool.FinishOffer();
      ASSERT_EQ(runs, round);
    }
    pool.Close();
    pool.Offer([&] { ++runs; });
    pool.WithdrawOffer();
    pool.FinishOffer();
    EXPECT_EQ(runs, 200);
  }
}

TEST(ThreadPoolTest, TheOwnerGetsAnExceptionFromWorkThatAHelperTook) {
  ThreadPool pool;
  pool.Offer([] { throw std::bad_alloc(); });
  pool.Start(1, [&](int helper) {
    pool.TakeOffer();
    pool.MarkAvailable(helper);
  });
  pool.WaitForAvailable(1);
  EXPECT_THROW(pool.RethrowFailure(), std::bad_alloc);
  EXPECT_THROW(pool.FinishOffer(), std::bad_alloc);
}

}  // namespace
}  // namespace ftrl
