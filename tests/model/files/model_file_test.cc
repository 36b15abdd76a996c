// Tests that damaged model files are rejected and that released formats load.

#include "model/files/model_file.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"
#include "io/files/memory_io.h"
#include "io/files/records.h"
#include "tests/support/command_test.h"

namespace ftrl {
namespace {

using testing::HasSubstr;

class ModelFileTest : public CommandTest {
 protected:
  std::string Golden(const std::string& name) {
    return root_ + "/tests/golden/" + name;
  }
};

absl::StatusOr<ModelFile> Read(const std::string& bytes, int threads = 1) {
  StringSource source(bytes);
  return ReadModel(source, threads);
}

TEST_F(ModelFileTest, HoldsEverySlotWhateverTheThreads) {
  LearningSettings settings;
  settings.set_bits(19);
  Model model = Model::Create(settings).value();
  // This produces full, sparse and empty chunks.
  for (uint64_t i = 0; i < model.table.size(); ++i) {
    const bool touched = i < 65536 || (i > 200000 && MixBits(i) % 50 == 0) ||
                         i + 1 == model.table.size();
    if (touched)
      model.slots()[i] = {static_cast<float>(i % 9) - 4,
                          static_cast<float>(i + 1)};
  }
  StringSink one;
  StringSink many;
  ASSERT_TRUE(WriteModel(model, "state", 1, one).ok());
  ASSERT_TRUE(WriteModel(model, "state", 5, many).ok());
  EXPECT_TRUE(one.bytes == many.bytes);
  const ModelFile file = Read(one.bytes, 3).value();
  EXPECT_EQ(file.run_state, "state");
  EXPECT_TRUE(absl::string_view(reinterpret_cast<const char*>(model.slots()),
                                8 << 19) ==
              absl::string_view(
                  reinterpret_cast<const char*>(file.model.slots()), 8 << 19));
}

TEST_F(ModelFileTest, EveryCutAndEveryFlippedBitIsRefused) {
  for (const char* name :
       {"v1-model.ftrl", "v1-checkpoint.ftrl", "v3-model.ftrl"}) {
    const ModelFile old = Read(ReadFile(Golden(name))).value();
    StringSink sink;
    ASSERT_TRUE(WriteModel(old.model, old.run_state, 1, sink).ok());
    const std::string& whole = sink.bytes;
    ASSERT_TRUE(Read(whole).ok());
    EXPECT_FALSE(Read(whole + "x").ok());
    for (size_t i = 0; i < whole.size(); ++i) {
      EXPECT_FALSE(Read(whole.substr(0, i)).ok()) << i;
      for (const int bits : {1 << i % 8, 0xFF}) {
        std::string flipped = whole;
        flipped[i] ^= static_cast<char>(bits);
        EXPECT_FALSE(Read(flipped).ok()) << i;
      }
    }
  }
}

TEST_F(ModelFileTest, OtherFilesAreNamed) {
  const std::string rows = absl::StrCat(" ", Golden("rows.csv"));
  std::string newer = ReadFile(Golden("v1-model.ftrl"));
  newer[8] = kModelFile.version + 1;
  WriteFile("newer", newer);
  EXPECT_THAT(Error("eval newer" + rows), HasSubstr("Upgrade ftrl"));
  StringSink unknown_field;
  ASSERT_TRUE(RecordWriter(kModelFile, unknown_field)
                  .Write(RecordKind::kHeader, "\x78\1")
                  .ok());
  WriteFile("newer", unknown_field.bytes);
  EXPECT_THAT(Error("eval newer" + rows), HasSubstr("Upgrade ftrl"));
  EXPECT_THAT(Error("eval" + rows + rows), HasSubstr("not an ftrl model"));
}

TEST(SlotTableTest, OneThatCannotFitIsRefused) {
  EXPECT_THAT(
      std::string(
          SlotTable::Create(uint64_t{1} << 32, 1 << 20).status().message()),
      HasSubstr("needs 4 PiB of memory"));
}

// Converted factors round differently from those of the release.
constexpr double kConversionError = 2e-6;
// The progressive loss of release 60a0b0d's run with factors on rows.jsonl. A
// converted checkpoint learns by another rule, so it ends only near that.
constexpr double kLossOfDailyRun = 0.68318;

// Compares the predictions in the file `p` with those of another file.
void ExpectPredictionsNear(const std::string& path,
                           double tolerance = kConversionError) {
  const std::vector<std::string> lines = ReadLines("p");
  const std::vector<std::string> expected = ReadLines(path);
  const auto number_of = [](const std::string& line) {
    return std::stod(line.substr(line.rfind('\t') + 1));
  };
  ASSERT_EQ(lines.size(), expected.size());
  for (size_t r = 0; r < lines.size(); ++r)
    ASSERT_NEAR(number_of(lines[r]), number_of(expected[r]), tolerance)
        << path << r;
}

TEST_F(ModelFileTest, GoldenFilesGiveTheirPredictions) {
  for (const std::string name : {"v1-model", "v1-checkpoint", "v1-ogd-model",
                                 "v1-export", "v1-half-export"}) {
    for (const char* rows : {"rows.csv", "v1.pack"}) {
      Ok("predict -o p " + Golden(name + ".ftrl") + " " + Golden(rows));
      EXPECT_EQ(ReadFile("p"), ReadFile(Golden(name + ".predictions")));
    }
  }
}

TEST_F(ModelFileTest, GoldenFilesOfJsonAndTimesGiveTheirPredictions) {
  for (const char* name :
       {"v2-json-model.ftrl", "v2-json-export.ftrl", "v2-json-export.txt"}) {
    for (const char* rows : {"rows.jsonl", "v2-json.pack"}) {
      Ok("predict --since 2024-03-31 -o p " + Golden(name) + " " +
         Golden(rows));
      EXPECT_EQ(ReadFile("p"), ReadFile(Golden("v2-json-model.predictions")));
    }
  }
}

TEST_F(ModelFileTest, GoldenFilesWithFactorsGiveTheirPredictions) {
  const std::string rows = " " + Golden("rows.csv");
  for (const char* name :
       {"v3-model.ftrl", "v3-export.ftrl", "v3-export.txt"}) {
    Ok("predict -o p " + Golden(name) + rows);
    ExpectPredictionsNear(Golden("v3-model.predictions"));
  }
  for (const char* name : {"model.ftrl", "export.ftrl", "export.txt"}) {
    Ok("predict -o p " + Golden("v4-factors-") + name + rows);
    EXPECT_EQ(ReadFile("p"), ReadFile(Golden("v4-factors-model.predictions")));
  }
}

TEST_F(ModelFileTest, GoldenFilesWithAHistoryGiveTheirPredictions) {
  const std::string rows = " " + Golden("rows.jsonl");
  std::filesystem::create_directory("logs");
  WriteFile("c", ReadFile(Golden("v4-live-checkpoint.ftrl")));
  Ok("train logs --bits 10 --follow --exit-when-idle --checkpoint c --resume "
     "-o m");
  for (const std::string& model :
       {Golden("v4-live-model.ftrl"), Golden("v4-live-export.ftrl"),
        Golden("v4-live-export.txt"), std::string("m")}) {
    Ok(absl::StrCat("predict -o p ", model, rows));
    EXPECT_EQ(ReadFile("p"), ReadFile(Golden("v4-live-model.predictions")));
  }
}

TEST_F(ModelFileTest, ConvertedFactorsCanBeExportedAndGoOnLearning) {
  const std::string old = Golden("60a0b0d/v3-wide.ftrl");
  const std::string rows = Golden("rows.csv");
  Ok("export --text -o e " + old);
  for (const std::string& model : {old, std::string("e")}) {
    Ok(absl::StrCat("predict -o p ", model, " ", rows));
    ExpectPredictionsNear(old + ".predictions");
  }
  Ok(absl::StrCat("train --bits 10 -o m --init ", old, " ", rows));
  EXPECT_LT(QualityOn("m", rows).log_loss, QualityOn(old, rows).log_loss);
}

TEST_F(ModelFileTest, GoldenFilesOfADailyJobGiveTheirPredictions) {
  const std::string rows = " " + Golden("rows.jsonl");
  WriteFile("c", ReadFile(Golden("v3-daily-checkpoint.ftrl")));
  EXPECT_NEAR(*Ok("train -o m --bits 10 --checkpoint c --resume" + rows)
                   .summary.quality->log_loss,
              kLossOfDailyRun, 1e-3);
  for (const auto& [model, predictions] :
       {std::pair("v3-daily-model.ftrl", "v3-daily-model.predictions"),
        {"v3-calibrated-export.ftrl", "v3-calibrated-export.predictions"},
        {"v3-calibrated-export.txt", "v3-calibrated-export.predictions"}}) {
    Ok("predict -o p " + Golden(model) + rows);
    ExpectPredictionsNear(Golden(predictions));
  }
  EXPECT_THAT(
      Error("train -o m --init " + Golden("v3-daily-model.ftrl") + rows),
      HasSubstr("already learned"));
}

TEST_F(ModelFileTest, TheGoldenTextExportGivesItsPredictions) {
  for (const char* name : {"v1-export.txt", "v1-checked-export.txt"}) {
    Ok("predict -o p " + Golden(name) + " " + Golden("rows.csv"));
    EXPECT_EQ(ReadFile("p"), ReadFile(Golden("v1-export.predictions"))) << name;
  }
}

TEST_F(ModelFileTest, TheGoldenRowsStillGiveTheGoldenModel) {
  has_fixed_defaults_ = true;
  EXPECT_EQ(Trained(Golden("v1.pack") +
                    " --bits 10 --l1 0.1 --alpha 0.5 --cross site:tags"),
            0xADA4590289D5BCB5U);
  EXPECT_EQ(LoadModel(Golden("v1-model.ftrl"), 1).value().footer.fingerprint(),
            0xADA4590289D5BCB5U);
}

TEST_F(ModelFileTest, TheGoldenCheckpointResumes) {
  WriteFile("c", ReadFile(Golden("v1-checkpoint.ftrl")));
  const Outcome outcome =
      Ok("train --bits 10 --checkpoint c --resume -o m " + Golden("rows.csv"));
  EXPECT_EQ(outcome.summary.rows_read, 300);
  EXPECT_EQ(outcome.summary.fingerprint, 0x9BD06E17E34405A2U);
}

TEST_F(ModelFileTest, EveryKindOfFileOfTheLastReleaseScoresAsItDid) {
  for (const auto& [name, format] :
       std::vector<std::pair<std::string, std::string>>{
           {"60a0b0d/v2", ".vw"}, {"60a0b0d/v3", ".jsonl"}}) {
    const std::string stem = Golden(name);
    const bool has_factors = format == ".jsonl";
    const auto expect = [&, rows = Golden("rows" + format)](
                            const std::string& model, const char* as) {
      Ok(absl::StrCat("predict -o p ", model, " ", rows));
      ExpectPredictionsNear(stem + as + ".predictions",
                            has_factors ? kConversionError : 0);
    };
    for (const char* kind : {".ftrl", ".export", ".txt"})
      expect(stem + kind, ".ftrl");
    for (const char* kind : {".half", ".ckpt"}) expect(stem + kind, kind);
    WriteFile("c", ReadFile(stem + ".ckpt"));
    const Outcome resumed = Ok(absl::StrCat(
        "train --bits 10 --checkpoint c --resume --max-bad-rows 1 -o m ", stem,
        "-rows", format, ".gz"));
    if (has_factors) {
      EXPECT_NEAR(*resumed.summary.quality->log_loss, kLossOfDailyRun, 1e-3);
    } else {
      expect("m", ".ftrl");
    }
  }
}

TEST_F(ModelFileTest, GoldenFilesOfVersion4GiveTheirPredictions) {
  has_fixed_defaults_ = true;
  const std::string rows = " " + Golden("rows.csv");
  const std::string expected = ReadFile(Golden("v4-model.predictions"));
  Ok("train -o m --bits 10 --l1 0.1 --alpha 0.5 --cross site:tags " +
     Golden("v4.pack"));
  EXPECT_EQ(Trained(Golden("v4-frames.pack")), Trained(Golden("v4.pack")));
  EXPECT_EQ(Trained(Golden("v4-narrow.pack")), Trained(Golden("v4.pack")));
  WriteFile("c", ReadFile(Golden("v4-checkpoint.ftrl")));
  WriteFile("rows.csv.gz", ReadFile(Golden("v4-rows.csv.gz")));
  Ok("train rows.csv.gz -o resumed --bits 10 --checkpoint c --resume "
     "--max-bad-rows 1");
  for (const std::string& model :
       {Golden("v4-model.ftrl"), Golden("v4-export.ftrl"),
        Golden("v4-export.txt"), std::string("m"), std::string("resumed")}) {
    Ok(absl::StrCat("predict -o p ", model, rows));
    EXPECT_EQ(ReadFile("p"), expected) << model;
  }
}

TEST_F(ModelFileTest, TheEncodingOfAnOlderModelIsDropped) {
  WriteFile("t.csv", "site\ncaf\u00E9\nunseen\n");
  Ok("predict -o p " + Golden("60a0b0d/v2-latin1.ftrl") + " t.csv");
  EXPECT_GT(std::stod(ReadLines("p")[0]), std::stod(ReadLines("p")[1]));
}

}  // namespace
}  // namespace ftrl
