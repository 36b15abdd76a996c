#include "io/formats/file_kinds.h"

#include "absl/strings/match.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/decompress.h"
#include "io/files/records.h"

namespace ftrl {

bool IsParquet(absl::string_view head) {
  return absl::StartsWith(head, "PAR1\x15");
}

absl::Status CheckLooksLikeText(absl::string_view head) {
  constexpr absl::string_view kPipeIt =
      "; decompress it into a pipe, and read -";
  const auto starts = [&](absl::string_view magic) {
    return absl::StartsWith(head, magic);
  };
  if (starts("\xFF\xFE") || starts("\xFE\xFF")) {
    return DataError("this is UTF-16 text; give --encoding utf-16");
  }
  constexpr size_t kTarMagicAt = 257;
  if (head.size() > kTarMagicAt && head[kTarMagicAt - 1] == '\0' &&
      absl::StartsWith(head.substr(kTarMagicAt), "ustar")) {
    return DataError(
        "this is a tar file; unpack it, or read the one file in it with: tar "
        "-xOf FILE | ftrl ... -");
  }
  if (starts("\x04\x22\x4D\x18"))
    return DataError("this is an lz4 file", kPipeIt);
  if (starts("PK\3\4")) {
    return DataError(
        "this is a zip file, which can be read only by its name on disk; or "
        "unzip it into the pipe");
  }
  if (IsParquet(head)) {
    return DataError(
        "this is a Parquet file. The ftrl command of the Python package reads "
        "those, as files on disk: install the package with its parquet extra, "
        "and run python -m ftrl");
  }
  if (starts(kModelFile.magic) || starts(kExportFile.magic)) {
    return DataError("this is an ftrl model, where rows were expected");
  }
  if (CompressionOf(head) != Compression::kNone) {
    return DataError("the file is compressed twice", kPipeIt);
  }
  // Its magic is too short to go by, unless the rest is binary.
  if (starts("BZh") && !IsUtf8Text(head.substr(0, head.find('\n', 64))))
    return DataError("the bzip2 data is damaged");
  if (absl::StrContains(head.substr(0, head.find('\n')), '\0')) {
    return DataError(
        "the first line has a NUL byte, so this is not UTF-8 text. It is "
        "binary, or UTF-16 with no mark, for which give --encoding utf-16le");
  }
  return absl::OkStatus();
}

}  // namespace ftrl
