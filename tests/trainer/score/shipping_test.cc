// Tests exports, explanations and model inspection.

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/files/byte_window.h"
#include "io/files/decompress.h"
#include "io/files/memory_io.h"
#include "io/files/read_ahead.h"
#include "model/scorer.h"
#include "tests/support/command_test.h"
#include "tests/support/reference.h"
#include "trainer/commands.h"
#include "trainer/report/summary_tables.h"

namespace ftrl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using ShippingTest = CommandTest;

TEST_F(ShippingTest, TheWeightsAloneGiveTheBitsOfTheTable) {
  WriteFile("t.vw", RandomRows(600, 16, 1).text);
  for (const std::string flags :
       {"--bits 4", "--bits 8 --cross *:*", "--bits 20 --l1 0"}) {
    Ok("train t.vw -o m " + flags);
    // Uncertainty needs the full table, and is printed after each margin.
    Ok("predict m t.vw --margin --uncertainty -o whole");
    std::vector<std::string> expected = ReadLines("whole");
    for (std::string& line : expected) line.resize(line.find('\t'));
    ForEachSimdTarget([&] {
      Ok("predict m t.vw --margin -o p");
      EXPECT_TRUE(ReadLines("p") == expected) << flags;
    });
  }
}

TEST_F(ShippingTest, AnExportPredictsTheSameBitsUnderEveryRule) {
  WriteFile("t.vw", RandomRows(2000, 16, 1).text);
  for (const std::string flags :
       {"", "--cross *:* --bits 8", "--rate global",
        "--algorithm dual-averaging --rate inverse-sqrt",
        "--algorithm ogd --l1 0.0001 --l2 0.001", "--max-weight 0.1"}) {
    SCOPED_TRACE(flags);
    Ok("train t.vw -o m " + flags);
    Ok("predict m t.vw --margin -o expected");
    Ok("export m -o binary");
    Ok("export m --text -o text");
    for (const std::string file : {"binary", "text"}) {
      Ok("predict --margin -o p " + file + " t.vw");
      EXPECT_TRUE(ReadFile("p") == ReadFile("expected"));
    }
    Ok("export text -o again");
    EXPECT_TRUE(ReadFile("again") == ReadFile("binary"));
  }
  EXPECT_THAT(Error("train t.vw --init binary"),
              HasSubstr("can only make predictions"));
  EXPECT_THAT(Error("predict binary t.vw --uncertainty"),
              HasSubstr("an export leaves out"));
}

TEST_F(ShippingTest, ExportsAreSmallAndHalvesCostLittle) {
  Ok("generate --rows 8000 -o t.criteo");
  const uint64_t weights = Ok("train t.criteo --l1 0 --bits 22 -o m")
                               .summary.nonzero_weights.value();
  ASSERT_GT(weights, 20000);
  Ok("export m -o full");
  Ok("export m --half -o half");
  EXPECT_LT(std::filesystem::file_size("full"), 7 * weights);
  EXPECT_LT(std::filesystem::file_size("half"), 5 * weights);
  EXPECT_NEAR(*Ok("eval half t.criteo").summary.quality->log_loss,
              *Ok("eval m t.criteo").summary.quality->log_loss, 0.0001);
  EXPECT_EQ(Scorer::Load("full", 1).value().model(), nullptr);
}

TEST_F(ShippingTest, ACutOrDamagedExportIsRefused) {
  // Loads an export and writes it again. Returns nullopt if it is rejected.
  const auto content =
      [](const std::string& bytes) -> std::optional<std::string> {
    StringSource source(bytes);
    const absl::StatusOr<Scorer> scorer = Scorer::Read(source, 1);
    StringSink sink;
    if (!scorer.ok() || !scorer->Export({}, sink).ok()) return std::nullopt;
    return sink.bytes;
  };
  for (const auto& [name, flag] :
       std::vector<std::pair<std::string, std::string>>{
           {"whole", ""}, {"half", " --half"}, {"e.txt", " --text"}}) {
    Ok(absl::StrCat("export ", root_, "/tests/golden/v1-model.ftrl -o ", name,
                    flag));
    const std::string whole = ReadFile(name);
    // Changed text may still mean the same, such as a number with a capital E.
    const auto allowed = testing::AnyOf(
        std::nullopt, name.ends_with(".txt") ? content(whole) : std::nullopt);
    ASSERT_TRUE(content(whole));
    for (size_t i = 0; i + 1 < whole.size(); ++i) {
      EXPECT_FALSE(content(whole.substr(0, i))) << name << i;
      std::string flipped = whole;
      flipped[i] ^= static_cast<char>(1 << i % 8);
      EXPECT_THAT(content(flipped), allowed) << name << i;
    }
  }
}

TEST_F(ShippingTest, ATextExportSurvivesOtherLineEndsButNotLostLines) {
  const std::string golden = root_ + "/tests/golden/";
  const std::vector<std::string> lines = ReadLines(golden + "v1-export.txt");
  for (const char* end : {"\r\n", "\r"}) {
    WriteFile("text", absl::StrJoin(lines, end));
    Ok("predict text -o p " + golden + "rows.csv");
    EXPECT_EQ(ReadFile("p"), ReadFile(golden + "v1-export.predictions"));
  }
  for (size_t lost = 3; lost < lines.size(); ++lost) {
    std::vector<std::string> rest = lines;
    rest.erase(rest.begin() + static_cast<int>(lost));
    WriteFile("text", absl::StrJoin(rest, "\n"));
    EXPECT_THAT(Error("inspect text"), HasSubstr("damaged"));
  }
}

TEST_F(ShippingTest, NoChangedDigitOfATextExportChangesItInSilence) {
  const std::string golden = root_ + "/tests/golden/";
  Ok("export " + golden + "v1-model.ftrl --text -o text");
  const std::string whole = ReadFile("text");
  const auto reexported =
      [](const std::string& text) -> std::optional<std::string> {
    StringSource source(text);
    const absl::StatusOr<Scorer> scorer = Scorer::Read(source, 1);
    StringSink sink;
    if (!scorer.ok() || !scorer->Export({.text = true}, sink).ok())
      return std::nullopt;
    return sink.bytes;
  };
  for (const char* line_end : {"\n", "\r\n", "\r", " \n"})
    EXPECT_EQ(reexported(absl::StrReplaceAll(whole, {{"\n", line_end}})),
              whole);

  size_t refusals = 0;
  for (size_t i = 0; i < whole.size(); ++i) {
    if (!absl::ascii_isdigit(whole[i])) continue;
    std::string changed = whole;
    changed[i] = static_cast<char>('0' + (whole[i] - '0' + 1) % 10);
    // A last digit may be too small to change its float.
    const std::optional<std::string> loaded = reexported(changed);
    EXPECT_EQ(loaded.value_or(whole), whole) << i;
    refusals += !loaded;
  }
  EXPECT_GT(refusals, 300);
}

TEST_F(ShippingTest, NamesStayTextInASpreadsheetAndOnATerminal) {
  const std::string huge(1 << 20, 'x');
  WriteFile("t.vw", absl::StrCat("1 | =cmd() +1 -a @b\n0 |", huge, " \33[2J",
                                 huge, "\n"));
  Ok("train t.vw --l1 0 -o m");
  Ok("predict m t.vw --explain --header p -o p");
  for (const char* cell :
       {",'=cmd(),", ",'+1,", ",'-a,", ",'@b,", "xxx...,-0."})
    EXPECT_THAT(ReadFile("p"), HasSubstr(cell));
  for (const std::string& text :
       {ReadFile("p"), SummaryText(Ok("inspect m --data t.vw").summary),
        SummaryText(Ok("eval m t.vw --by " + huge).summary)}) {
    EXPECT_LT(text.size(), 4000);
    EXPECT_THAT(text, testing::Not(HasSubstr("\33")));
  }

  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(terminal >= 0 && unlockpt(terminal) == 0);
  const int screen = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
  WriteFile("tagged.vw", "'\33[2J| a\n");
  Ok(absl::StrCat("predict m tagged.vw -o /dev/fd/", screen));
  std::string shown(64, '\0');
  EXPECT_GT(read(terminal, shown.data(), shown.size()), 0);
  EXPECT_THAT(shown, testing::StartsWith("\\x1b[2J"));
  close(screen);
  close(terminal);
}

TEST_F(ShippingTest, OutputsAreCompressedAsTheirNamesSay) {
  WriteFile("t.vw", RandomRows(8000, 16, 1).text);
  WriteFile("empty.vw", "");
  Ok("train t.vw -o m");
  for (const std::string line :
       {"predict m t.vw -o ", "predict m empty.vw -o ", "export m --text -o ",
        "train t.vw -o n --checkpoint c --checkpoint-rows 3000 "
        "--predictions "}) {
    Ok(line + "plain --force");
    for (const std::string name : {"out.gz", "out.zst"}) {
      Ok(line + name + " --force");
      EXPECT_EQ(CompressionOf(ReadFile(name)),
                name == "out.gz" ? Compression::kGzip : Compression::kZstd)
          << line;
      const auto source = OpenPlainBytes(name).value();
      ByteWindow window(*source);
      ASSERT_TRUE(window.Await(~size_t{0}).ok());
      EXPECT_TRUE(window.bytes() == ReadFile("plain")) << line << name;
    }
  }
}

TEST_F(ShippingTest, ContributionsAddUpToTheMargin) {
  WriteFile("t.vw", RandomRows(200, 16, 1).text);
  Ok("train t.vw --l1 0 --cross k:k -o m");
  Ok("predict m t.vw --margin --explain --top 3000 -o p");
  for (const std::string& line : ReadLines("p")) {
    const std::vector<std::string> cells =
        absl::StrSplit(line, '\t', absl::SkipEmpty());
    double sum = 0;
    for (size_t i = 2; i < cells.size(); i += 2) {
      sum += std::stod(cells[i]);
      if (i > 2) {
        EXPECT_LE(std::abs(std::stod(cells[i])),
                  std::abs(std::stod(cells[i - 2])));
      }
    }
    EXPECT_NEAR(sum, std::stod(cells[0]), 1e-4);
  }
}

TEST_F(ShippingTest, UncertaintyIsTheSumOfLearningRates) {
  has_fixed_defaults_ = true;
  WriteFile("t.vw", "1 |k seen\n");
  WriteFile("new.vw", "|k seen:-2 new\n");
  Ok("train t.vw --alpha 0.6 -o m");
  Ok("predict m new.vw --uncertainty -o p");
  const std::vector<std::string> cells = absl::StrSplit(ReadFile("p"), '\t');
  // The bias and `seen` have n = 0.25.
  EXPECT_NEAR(std::stod(cells.at(1)), 3 * 0.6 / 1.5 + 0.6, 1e-6);
}

TEST_F(ShippingTest, InspectNamesCrossesAndSharedSlots) {
  std::string text = "y,a,b,c\n";
  for (int r = 0; r < 800; ++r)
    absl::StrAppend(&text, r % 4 == 0 || r % 4 == 3, ",", r % 2, ",", r / 2 % 2,
                    ",k\n");
  WriteFile("t.csv", text);
  Ok("train t.csv --cross a:b -o m");
  const Inspection inspection =
      Ok("inspect m --top 4 --data t.csv").summary.inspection.value();
  EXPECT_EQ(inspection.model.rows_learned(), 800);
  EXPECT_EQ(inspection.estimated_features, 9);
  EXPECT_EQ(inspection.fields.at(0).field, "a:b");
  std::vector<std::string> signed_names;
  for (const NamedWeight& named : inspection.weights) {
    EXPECT_EQ(named.rows, 200);
    signed_names.push_back((named.weight > 0 ? "+" : "-") + named.names.at(0));
  }
  EXPECT_THAT(signed_names,
              testing::UnorderedElementsAre("+a=0 & b=0", "+a=1 & b=1",
                                            "-a=0 & b=1", "-a=1 & b=0"));

  Ok("train t.csv --bits 1 --l1 0 -o m");
  std::vector<std::string> names;
  const Inspection crowded =
      Ok("inspect m --data t.csv").summary.inspection.value();
  for (const NamedWeight& named : crowded.weights)
    names.insert(names.end(), named.names.begin(), named.names.end());
  std::sort(names.begin(), names.end());
  EXPECT_THAT(names, ElementsAre("a=0", "a=1", "b=0", "b=1", "c=k"));
}

}  // namespace
}  // namespace ftrl
