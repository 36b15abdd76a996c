// Tests the training loop and the typed API on a matrix, without a command
// line.

#include "trainer/train/training_loop.h"

#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/memory/matrix_rows.h"
#include "model/files/model_file.h"
#include "model/rules/settings.h"
#include "trainer/core.h"

namespace ftrl {
namespace {

// Records what the loop tells it, and asks for an item to end at every 70th
// row.
struct RecordingListener : TrainingListener {
  uint64_t RowsUntilDue() const override { return 70 - margins.size() % 70; }
  absl::Status OnItem(const LearnedItem& learned) override {
    if (learned.rows == nullptr) return absl::OkStatus();
    const RowRange range = learned.item.range;
    margins.insert(margins.end(), learned.margins + range.begin,
                   learned.margins + range.end);
    item_ends.push_back(margins.size());
    return status;
  }
  absl::Status OnPassesEnded(uint32_t passes) override {
    if (passes > pass_ends.size()) pass_ends.push_back(margins.size());
    return absl::OkStatus();
  }
  bool wants_to_end() const override { return pass_ends.size() == max_passes; }

  size_t max_passes = 100;
  absl::Status status;
  std::vector<Margin> margins;
  std::vector<size_t> item_ends;
  std::vector<size_t> pass_ends;
};

class TrainingLoopTest : public testing::Test {
 protected:
  static constexpr size_t kRows = 100;
  static constexpr size_t kColumns = 3;

  TrainingLoopTest() {
    std::mt19937 random(1);
    for (size_t r = 0; r < kRows; ++r) {
      for (size_t c = 0; c < kColumns; ++c)
        values_.push_back(static_cast<float>(random() % 3));
      labels_.push_back(values_.back() > 0 ? 1 : 0);
    }
    *request_.mutable_settings() = MergeSettings({}, {});
    request_.mutable_settings()->set_bits(10);
    request_.mutable_settings()->set_passes(2);
  }

  std::vector<InputPath> Rows() const {
    Targets targets;
    targets.labels = labels_;
    return {MatrixInput({kRows, kColumns, values_.data()}, targets)};
  }

  absl::Status RunLoop(RecordingListener& listener) {
    const TrainOptions options;
    start_ = FindStartingPoint(request_, Rows(), nullptr, environment_).value();
    TrainingRun run(request_, options, environment_);
    EXPECT_TRUE(run.OpenStream(Rows(), start_).ok());
    TrainingLoop loop(run, start_, {}, nullptr);
    loop.AddListener(listener);
    return loop.Run();
  }

  static uint64_t FingerprintOf(const Model& model) {
    return DescribeModel(model, 1)->fingerprint();
  }

  std::vector<float> values_;
  std::vector<float> labels_;
  TrainRequest request_;
  Observer quiet_;
  StopFlag stop_ = false;
  const Environment environment_ = {quiet_, stop_};
  StartingPoint start_;
};

TEST_F(TrainingLoopTest, ListenersSeeEachRowAndPassAndDoNotChangeTheModel) {
  RecordingListener listener;
  ASSERT_TRUE(RunLoop(listener).ok());
  EXPECT_THAT(listener.item_ends, testing::ElementsAre(70, 100, 140, 200));
  EXPECT_THAT(listener.pass_ends, testing::ElementsAre(100, 200));
  // A row is scored before it is learned.
  EXPECT_EQ(listener.margins.front(), 0);
  EXPECT_NE(listener.margins.back(), 0);
  EXPECT_EQ(TrainOn(request_, Rows(), environment_)->summary.fingerprint,
            FingerprintOf(*start_.model));
}

TEST_F(TrainingLoopTest, AListenerCanEndTheRunOrFailIt) {
  RecordingListener ending;
  ending.max_passes = 1;
  EXPECT_TRUE(RunLoop(ending).ok());
  EXPECT_EQ(start_.model->rows_learned, kRows);

  RecordingListener failing;
  failing.status = absl::DataLossError("the disk is full");
  EXPECT_EQ(RunLoop(failing), failing.status);
  EXPECT_EQ(start_.model->rows_learned, 70);
}

TEST_F(TrainingLoopTest, AnUpdateContinuesAModelAndCanBeUndone) {
  request_.mutable_settings()->set_passes(1);
  const std::shared_ptr<Model> model =
      TrainOn(request_, Rows(), environment_)->model;
  const uint64_t before = FingerprintOf(*model);
  const std::vector<InputPath> twice = {Rows()[0], Rows()[0]};
  const uint64_t expected =
      FingerprintOf(*TrainOn(request_, twice, environment_)->model);

  Rollback rollback(*model);
  const SharedSchema schema(model->schema);
  EXPECT_EQ(UpdateOn(request_, {model, schema, rollback}, Rows(), environment_)
                ->model,
            model);
  EXPECT_EQ(FingerprintOf(*model), expected);
  rollback.Restore();
  EXPECT_EQ(FingerprintOf(*model), before);
}

}  // namespace
}  // namespace ftrl
