#include "trainer/stream/stream_pace.h"

#include <chrono>
#include <string>
#include <thread>

#include "absl/strings/match.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using StreamPaceTest = CommandTest;

TEST_F(StreamPaceTest, AdvisesPackingOnlyForInputThatIsNotPacked) {
  WriteFile("t.vw", "1 |a b\n0 |a c\n");
  Ok("pack t.vw -o t.pack");
  for (const std::string name : {"t.vw", "t.pack"})
    WriteFile(name + ".gz", Gzip(ReadFile(name)));

  constexpr double kLongTime = 1e6;
  for (const std::string name : {"t.vw", "t.vw.gz", "t.pack", "t.pack.gz"}) {
    Observer silent;
    const auto reader =
        BlockReader::Open(ListInputs({name}).value(), {}, {}, silent, stop_);
    ASSERT_TRUE(reader.ok()) << reader.status();
    StreamPace pace(**reader, 1, 2);
    pace.AddWait(kLongTime);
    // A shorter run names no stage.
    std::this_thread::sleep_for(std::chrono::milliseconds(260));
    const char* const reading =
        name.ends_with(".gz") ? "decompression" : "input";
    for (const double seconds_reading : {0.0, kLongTime}) {
      Summary summary;
      pace.NameSlowestStage({}, seconds_reading, summary);
      EXPECT_EQ(summary.limited_by, seconds_reading > 0 ? reading : "parsing");
      EXPECT_EQ(absl::StrContains(summary.advice, "ftrl pack"),
                name.starts_with("t.vw"))
          << name << ": " << summary.advice;
    }
  }
}

}  // namespace
}  // namespace ftrl
