#include "io/files/encoding.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/records.h"

namespace ftrl {
namespace {

using Converter = std::unique_ptr<void, decltype(&iconv_close)>;

// Python's `latin-1` and `utf-16-le` are iconv's `latin1` and `utf16le`.
std::string WithoutDashes(const std::string& name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(name),
                             {{"-", ""}, {"_", ""}});
}

bool IsUtf8(const std::string& name) {
  const std::string plain = WithoutDashes(name);
  return plain == "utf8" || plain == "utf8sig";
}

Converter OpenConverter(const std::string& name) {
  for (const std::string& spelling : {name, WithoutDashes(name)}) {
    // iconv takes an empty name as the locale's encoding, and a suffix such as
    // `//IGNORE` would silently drop bytes.
    if (spelling.empty() || absl::StrContains(spelling, '/')) break;
    iconv_t converter = iconv_open("UTF-8", spelling.c_str());
    if (reinterpret_cast<intptr_t>(converter) != -1)
      return {converter, iconv_close};
  }
  return {nullptr, iconv_close};
}

class ConvertingSource final : public ByteSource {
 public:
  ConvertingSource(ByteSource& source, const std::string& encoding)
      : source_(source),
        encoding_(encoding),
        converter_(OpenConverter(encoding)) {}

  absl::StatusOr<Flow> Read(size_t max_bytes, Buffer<char>& out) override {
    while (unread_.empty()) {
      FTRL_RETURN_IF_ERROR(error_);
      if (ended_) return Flow::kEnd;
      FTRL_ASSIGN_OR_RETURN(const Flow flow, source_.Read(max_bytes, raw_));
      if (flow == Flow::kIdle) return flow;
      ended_ = flow == Flow::kEnd;
      error_ = Convert();
    }
    MoveBytes(unread_, max_bytes, out);
    return Flow::kData;
  }

  Origin origin() const override { return source_.origin(); }
  uint64_t file_offset() const override { return source_.file_offset(); }

 private:
  // Converts the complete characters in `raw_`, and points `unread_` at them.
  absl::Status Convert() {
    if (converted_ == 0 && !packed_) {
      packed_ = absl::StartsWith(View(raw_), kPackedFile.magic);
      if (!packed_ && !ended_ &&
          absl::StartsWith(kPackedFile.magic, View(raw_)))
        return absl::OkStatus();
    }
    text_.Clear();
    if (packed_) {
      std::swap(raw_, text_);
      unread_ = View(text_);
      return absl::OkStatus();
    }
    if (!converter_) return CheckEncoding(encoding_);
    constexpr size_t kMaxGrowth = 12;
    char* from = raw_.data();
    size_t left = raw_.size();
    size_t room = kMaxGrowth * (left + 1);
    char* to = text_.Room(room);
    const bool invalid =
        iconv(converter_.get(), &from, &left, &to, &room) == SIZE_MAX &&
        errno != EINVAL;
    if (ended_) iconv(converter_.get(), nullptr, nullptr, &to, &room);
    text_.Keep(to - text_.data());
    unread_ = View(text_);
    converted_ += raw_.size() - left;
    raw_.DropFront(raw_.size() - left);
    if (!invalid && (left == 0 || !ended_)) return absl::OkStatus();
    return DataError("byte ", WithCommas(converted_ + 1), " is not valid ",
                     Printable(encoding_), " text. Give another --encoding");
  }

  ByteSource& source_;
  const std::string encoding_;
  const Converter converter_;
  Buffer<char> raw_;
  Buffer<char> text_;
  absl::string_view unread_;  // The unconsumed suffix of `text_`.
  absl::Status error_;        // Returned once `unread_` is consumed.
  uint64_t converted_ = 0;
  bool packed_ = false;
  bool ended_ = false;
};

}  // namespace

absl::Status CheckEncoding(const std::string& name) {
  if (IsUtf8(name) || OpenConverter(name)) return absl::OkStatus();
  return UsageError("--encoding ", Quoted(name),
                    " is unknown. Try utf-16, latin1 or cp1252, or run iconv "
                    "-l for a full list");
}

std::unique_ptr<ByteSource> AsUtf8(ByteSource& source,
                                   const std::string& encoding) {
  if (IsUtf8(encoding)) return nullptr;
  return std::make_unique<ConvertingSource>(source, encoding);
}

}  // namespace ftrl
