// Tests compression, folders, packed files and size limits.

#include <map>

#include "absl/strings/str_cat.h"
#include "io/base/limits.h"
#include "io/files/decompress.h"
#include "io/files/memory_io.h"
#include "io/reader/file_splitter.h"
#include "tests/support/command_test.h"
#include "tests/support/reference.h"

namespace ftrl {
namespace {

using std::string_literals::operator""s;  // NOLINT(misc-unused-using-decls)
using testing::HasSubstr;
using FilesTest = CommandTest;

absl::StatusOr<std::string> Decoded(const std::string& bytes, size_t step) {
  const auto source = Decompress(std::make_unique<StringSource>(bytes, step));
  Buffer<char> out;
  while (true) {
    const absl::StatusOr<Flow> flow = source->Read(step + 5, out);
    if (!flow.ok()) return flow.status();
    if (*flow == Flow::kEnd) return std::string(View(out));
  }
}

// Compresses `text` as the gzip program does, with a file name in the header.
std::string NamedGzip(const std::string& text) {
  std::string member = Gzip(text);
  member[3] = 8;
  return member.insert(10, "rows.csv\0"s);
}

TEST(DecompressTest, ReadsJoinedDataInPiecesOfAnySize) {
  const std::string text = RandomRows(20, 8, 1).text;
  const std::string skippable = "\x50\x2A\x4D\x18\4\0\0\0abcd"s;
  // A frame that asks for the window of `zstd --long=31`, with one raw block.
  const std::string long_window = "\x28\xB5\x2F\xFD\0\xA8\x09\0\0x"s;
  for (const size_t step : {1, 2, 7, 100000}) {
    EXPECT_EQ(
        Decoded(NamedGzip(text) + Gzip("") + NamedGzip("x"), step).value(),
        text + "x");
    EXPECT_EQ(
        Decoded(absl::StrCat(skippable, Zstd(text), skippable, Zstd("x")), step)
            .value(),
        text + "x");
    EXPECT_EQ(Decoded(text, step).value(), text);
  }
  EXPECT_EQ(Decoded(long_window, 100).value(), "x");
}

TEST(DecompressTest, RefusesDataCutAnywhereOrWithAWrongChecksum) {
  const std::string text = RandomRows(6, 8, 1).text;
  for (std::string whole : {NamedGzip(text), Zstd(text)}) {
    for (size_t size = 4; size < whole.size(); ++size) {
      EXPECT_FALSE(Decoded(whole.substr(0, size), 64).ok()) << size;
    }
    EXPECT_FALSE(Decoded(whole + "junk after the end", 64).ok());
    whole[whole.size() - 2] ^= 1;
    EXPECT_FALSE(Decoded(whole, 64).ok());
  }
}

TEST_F(FilesTest, SmallFramesDecodeApartAndACutOneGivesNoModel) {
  Ok("generate --rows 50000 -o t.txt.zst");
  EXPECT_TRUE(EndOfSmallFrames(*InputFile::Open("t.txt.zst").value(), 0));
  EXPECT_EQ(Trained("t.txt.zst t.txt.zst --allow-overlap --threads 4"),
            Trained("t.txt.zst t.txt.zst --allow-overlap --threads 1"));
  const std::string whole = ReadFile("t.txt.zst");
  WriteFile("t.txt.zst", whole.substr(0, whole.size() - 1));
  for (const std::string threads : {"1", "4"}) {
    EXPECT_THAT(Error("train t.txt.zst -o m --threads " + threads),
                HasSubstr("cut short"));
  }
  EXPECT_THAT(ListFiles(), testing::ElementsAre("t.txt.zst"));
}

TEST_F(FilesTest, WhatIsNotTextIsNamed) {
  for (const auto& [bytes, name] :
       std::map<std::string, std::string>{{"\xFF\xFEy\0,\0"s, "UTF-16"},
                                          {"y\0,\0a\0\n\0"s, "UTF-16"},

                                          {"PK\3\4..", "zip"},
                                          {"PAR1\x15\4", "Parquet"},
                                          {"\x93\xC7,\xF1\n1,2\n", "UTF-8"},
                                          {Gzip(Zstd("y,a\n")), "twice"}}) {
    WriteFile("t.csv", bytes);
    EXPECT_THAT(Error("train t.csv"), HasSubstr(name));
  }
}

TEST_F(FilesTest, AFolderReadsAsOneFileInNaturalOrder) {
  WriteFile("logs/day_10.csv.gz", Gzip("b,y,a\nz,1,x\n"));
  WriteFile("logs/day_2/part-0", Zstd("y,a,b\n0,x,w\n"));
  WriteFile("logs/day_1.csv", "y,a,b\n1,v,z");
  WriteFile("logs/day_3.csv", "");
  WriteFile("logs/_SUCCESS", "done");
  WriteFile("logs/.hidden.crc", "junk");
  EXPECT_EQ(Trained("logs"),
            Fingerprint("t.csv", "y,a,b\n1,v,z\n0,x,w\n1,x,z\n"));
  EXPECT_THAT(UsageErrorOf("train logs -o m --checkpoint logs/c"),
              HasSubstr("input folder"));
  WriteFile("logs/day_11.csv", "y,a,b,c\n");
  EXPECT_THAT(Error("train logs"),
              HasSubstr("day_11.csv: the column 'c' is new"));
}

TEST_F(FilesTest, ARowOfAMillionFeaturesWorks) {
  std::string row = "1 |";
  for (int i = 0; i < 1000000; ++i) absl::StrAppend(&row, " ", i);
  WriteFile("t.vw", row);
  const Summary summary = Ok("train t.vw --bits 22 --l1 0").summary;
  EXPECT_NEAR(static_cast<double>(*summary.nonzero_weights), 889000, 3000);
  EXPECT_THAT(Error("train t.vw --cross *:*"), HasSubstr("4,194,304 features"));
}

class EndlessLine : public ByteSource {
 public:
  explicit EndlessLine(std::string start) : start_(std::move(start)) {}

  absl::StatusOr<Flow> Read(size_t most, Buffer<char>& out) override {
    if (given_ == 0) out.Append(start_);
    out.Fill(out.size() + most, 'a');
    given_ += most;
    return Flow::kData;
  }
  uint64_t file_offset() const override { return given_; }

 private:
  std::string start_;
  uint64_t given_ = 0;
};

TEST(LimitsTest, AnEndlessRowIsRefusedAfterTheLimit) {
  for (const char* start : {"y,", "y,a\n1,", "y,a\n1,\"\n"}) {
    EndlessLine source(start);
    LayoutBinder binder({});
    FileSplitter reader("t.csv", source, binder);
    absl::StatusOr<Flow> flow;
    Block block;
    do {
      flow = reader.ReadHead();
      if (flow.value_or(Flow::kIdle) == Flow::kData)
        flow = reader.Next(4096, block);
    } while (flow.ok());
    EXPECT_THAT(std::string(flow.status().message()),
                HasSubstr("exceeds the limit of 64 MiB"));
    EXPECT_LE(source.file_offset(), kMaxRowBytes + 100);
  }
}

TEST_F(FilesTest, APackedFileServesAnyBitsCrossOrIgnore) {
  Ok("generate --rows 9000 -o t.txt");
  WriteFile("t.vw", RandomRows(9000, 16, 3).text);
  for (const auto& [text, flags] : std::map<std::string, std::string>{
           {"t.txt", "--bits 12 --ignore c2* --cross i1:c*"},
           {"t.vw", "--bits 18"}}) {
    Ok("pack -o a.pack --threads 1 " + text);
    block_bytes_ = 5000;
    Ok("pack -o b.pack --threads 3 " + text);
    EXPECT_TRUE(ReadFile("a.pack") == ReadFile("b.pack"));
    Ok(absl::StrCat("train -o text.ftrl ", text, " ", flags));
    ForEachSimdTarget([&, flags = flags] {
      Ok("train a.pack -o packed.ftrl " + flags);
      EXPECT_TRUE(ReadFile("packed.ftrl") == ReadFile("text.ftrl"));
    });
  }
}

TEST_F(FilesTest, APackedFileKeepsIdsWeightsAndRoles) {
  const std::string rows = root_ + "/tests/golden/rows.csv";
  const std::string roles =
      " --id id --bucket price --numeric score --multi tags --weight w";
  Ok("pack -o t.pack --names " + rows + roles);
  Ok("pack t.pack -o again.pack --names");
  EXPECT_THAT(UsageErrorOf("train t.pack --numeric price"),
              HasSubstr("roles in a model cannot change"));
  EXPECT_EQ(Trained("again.pack -o m"), Trained(rows + roles));
  Ok("predict m t.pack -o packed");
  Ok("predict m -o text " + rows);
  EXPECT_EQ(ReadFile("packed"), ReadFile("text"));
  Ok("pack -o bare.pack --id id " + rows);
  EXPECT_THAT(Error("eval m bare.pack"), HasSubstr("was packed as category"));
  EXPECT_THAT(Error("pack bare.pack -o x --names"),
              HasSubstr("Pack it again with --names"));
}

TEST_F(FilesTest, APackedRowWithNoLabelIsForPredictOnly) {
  Fingerprint("a.vw", "1 | s\n-1 | t\n", "-o m");
  WriteFile("b.vw", "1 | s\n| t\n");
  Ok("pack b.vw -o b.pack");
  EXPECT_EQ(Ok("predict m b.pack -o p").summary.rows, 2);
  EXPECT_THAT(Error("train b.pack"), HasSubstr("the row has no label"));
}

TEST_F(FilesTest, APackedFileThatIsCutOrFlippedAnywhereIsRefused) {
  WriteFile("t.csv", "y,a\n1,b\n0,c\n");
  Ok("pack t.csv -o t.pack");
  const std::string whole = ReadFile("t.pack");
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string flipped = whole;
    flipped[i] ^= static_cast<char>(1 << i % 8);
    for (const std::string& bytes :
         {whole.substr(0, i), flipped, whole + whole}) {
      WriteFile("t.pack", bytes);
      Error("train t.pack --bits 4 --threads 1");
    }
  }
}

}  // namespace
}  // namespace ftrl
