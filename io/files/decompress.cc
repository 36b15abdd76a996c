#include "io/files/decompress.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <new>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/files/compress.h"

namespace ftrl {
namespace {

constexpr size_t kMagicBytes = 10;
constexpr size_t kInputBytes = size_t{256} << 10;

// A streaming decoder for one kind of compression. It reads concatenated
// frames, members or streams as one, and must not be used after an error.
class Decoder {
 public:
  virtual ~Decoder() = default;
  // Consumes bytes from the front of `in`, and returns how many it wrote to
  // `out`.
  virtual absl::StatusOr<size_t> Decode(absl::string_view& in,
                                        std::span<char> out) = 0;
  // Returns whether the input could validly end here.
  virtual bool complete() const = 0;
};

// Skips the zeros with which tape and block devices pad a file, and returns
// whether any input remains.
bool AnotherStreamFollows(absl::string_view& in) {
  in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
  return !in.empty();
}

// Keeps a few small zstd contexts for reuse. Creating one queries the CPU's
// features, which in a virtual machine takes as long as decoding a small file.
class ContextCache {
 public:
  static ZSTD_DCtx* Acquire() {
    for (std::atomic<ZSTD_DCtx*>& spare : spares_) {
      if (ZSTD_DCtx* const context = spare.exchange(nullptr)) return context;
    }
    return Allocated(ZSTD_createDCtx());
  }

  static void Release(ZSTD_DCtx* context) {
    constexpr size_t kMaxBytes = size_t{3} << 20;
    ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
    for (std::atomic<ZSTD_DCtx*>& spare : spares_) {
      if (context != nullptr && ZSTD_sizeof_DCtx(context) <= kMaxBytes)
        context = spare.exchange(context);
    }
    ZSTD_freeDCtx(context);
  }

 private:
  static inline std::array<std::atomic<ZSTD_DCtx*>, 4> spares_ = {};
};

class ZstdDecoder : public Decoder {
 public:
  ZstdDecoder() {
    // Files from `zstd --long=31` need more than the default window.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, 31);
  }

  absl::StatusOr<size_t> Decode(absl::string_view& in,
                                std::span<char> out) override {
    ZSTD_inBuffer from = {in.data(), in.size(), 0};
    ZSTD_outBuffer to = {out.data(), out.size(), 0};
    const size_t result = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_isError(result)) return ZstdDecodingError(result);
    if (from.pos > 0 || to.pos > 0) complete_ = result == 0;
    in.remove_prefix(from.pos);
    return to.pos;
  }

  bool complete() const override { return complete_; }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ContextCache::Release)> context_{
      ContextCache::Acquire(), ContextCache::Release};
  bool complete_ = false;
};

class GzipDecoder : public Decoder {
 public:
  GzipDecoder() { StartMember(); }

  absl::StatusOr<size_t> Decode(absl::string_view& in,
                                std::span<char> out) override {
    if (complete()) {
      if (!AnotherStreamFollows(in)) return 0;
      StartMember();
    }
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(in.data()));
    state_.avail_in = static_cast<uint32_t>(in.size());
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = static_cast<uint32_t>(out.size());
    int result = ISAL_DECOMP_OK;
    if (in_header_) {
      result = isal_read_gzip_header(&state_, &header_);
      in_header_ = result == ISAL_END_INPUT;
      if (in_header_) result = ISAL_DECOMP_OK;
    }
    if (!in_header_ && result == ISAL_DECOMP_OK) result = isal_inflate(&state_);
    if (result != ISAL_DECOMP_OK) return DataError("the gzip data is damaged");
    in.remove_prefix(in.size() - state_.avail_in);
    return out.size() - state_.avail_out;
  }

  bool complete() const override {
    return state_.block_state == ISAL_BLOCK_FINISH;
  }

 private:
  // We parse the header separately because isal_inflate loses the header's
  // flags if it arrives in pieces.
  void StartMember() {
    isal_inflate_init(&state_);
    isal_gzip_header_init(&header_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    in_header_ = true;
  }

  inflate_state state_ = {};
  isal_gzip_header header_ = {};
  bool in_header_ = true;
};

class XzDecoder : public Decoder {
 public:
  XzDecoder() { StartStream(); }
  XzDecoder(const XzDecoder&) = delete;
  XzDecoder& operator=(const XzDecoder&) = delete;
  ~XzDecoder() override { lzma_end(&stream_); }

  absl::StatusOr<size_t> Decode(absl::string_view& in,
                                std::span<char> out) override {
    if (complete_) {
      if (!AnotherStreamFollows(in)) return 0;
      StartStream();
    }
    // liblzma reports an error if two calls in a row make no progress.
    if (in.empty() && stream_.avail_out > 0) return 0;
    stream_.next_in = reinterpret_cast<const uint8_t*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<uint8_t*>(out.data());
    stream_.avail_out = out.size();
    const lzma_ret result = lzma_code(&stream_, LZMA_RUN);
    if (result == LZMA_MEM_ERROR) throw std::bad_alloc();
    complete_ = result == LZMA_STREAM_END;
    if (!complete_ && result != LZMA_OK)
      return DataError("the xz data is damaged");
    in.remove_prefix(in.size() - stream_.avail_in);
    return out.size() - stream_.avail_out;
  }

  bool complete() const override { return complete_; }

 private:
  void StartStream() {
    constexpr uint64_t kMaxBytes = uint64_t{2} << 30;  // Above any xz setting.
    if (lzma_stream_decoder(&stream_, kMaxBytes, 0) != LZMA_OK)
      throw std::bad_alloc();
    complete_ = false;
  }

  lzma_stream stream_ = {};
  bool complete_ = false;
};

class Bzip2Decoder : public Decoder {
 public:
  Bzip2Decoder() { StartStream(); }
  Bzip2Decoder(const Bzip2Decoder&) = delete;
  Bzip2Decoder& operator=(const Bzip2Decoder&) = delete;
  ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

  absl::StatusOr<size_t> Decode(absl::string_view& in,
                                std::span<char> out) override {
    if (complete_) {
      if (!AnotherStreamFollows(in)) return 0;
      BZ2_bzDecompressEnd(&stream_);
      StartStream();
    }
    stream_.next_in = const_cast<char*>(in.data());
    stream_.avail_in = static_cast<unsigned>(in.size());
    stream_.next_out = out.data();
    stream_.avail_out = static_cast<unsigned>(out.size());
    const int result = BZ2_bzDecompress(&stream_);
    if (result == BZ_MEM_ERROR) throw std::bad_alloc();
    complete_ = result == BZ_STREAM_END;
    if (!complete_ && result != BZ_OK)
      return DataError("the bzip2 data is damaged");
    in.remove_prefix(in.size() - stream_.avail_in);
    return out.size() - stream_.avail_out;
  }

  bool complete() const override { return complete_; }

 private:
  void StartStream() {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
    complete_ = false;
  }

  bz_stream stream_ = {};
  bool complete_ = false;
};

class DecompressingSource : public ByteSource {
 public:
  DecompressingSource(std::unique_ptr<ByteSource> raw, std::string path)
      : raw_(std::move(raw)), path_(std::move(path)) {}

  absl::StatusOr<Flow> Read(size_t max_bytes, Buffer<char>& out) override {
    while (!sniffed_) {
      FTRL_ASSIGN_OR_RETURN(const Flow flow, Sniff());
      if (flow == Flow::kIdle) return flow;
    }
    if (decoder_ != nullptr) {
      // A decoder that has failed must not be used again.
      if (decoded_.ok()) decoded_ = Decode(max_bytes, out);
      return decoded_;
    }
    if (unread_.empty()) return raw_->Read(max_bytes, out);
    MoveBytes(unread_, max_bytes, out);
    return Flow::kData;
  }

  bool Seek(uint64_t offset) override {
    if (!sniffed_ || decoder_ != nullptr || !raw_->Seek(offset)) return false;
    unread_ = "";
    return true;
  }

  Origin origin() const override {
    return decoder_ != nullptr ? Origin::kCompressed : raw_->origin();
  }

  uint64_t file_offset() const override {
    return raw_->file_offset() - unread_.size();
  }

 private:
  absl::StatusOr<Flow> Sniff() {
    FTRL_ASSIGN_OR_RETURN(const Flow flow, raw_->Read(kMagicBytes, input_));
    // Stop at a newline, which no magic contains: the writer of a short row may
    // be waiting for its prediction.
    if (flow != Flow::kEnd && input_.size() < kMagicBytes &&
        !absl::StrContains(View(input_), '\n'))
      return flow;
    sniffed_ = true;
    unread_ = View(input_);
    switch (CompressionOf(unread_)) {
      case Compression::kNone:
        break;
      case Compression::kZstd:
        decoder_ = std::make_unique<ZstdDecoder>();
        break;
      case Compression::kGzip:
        decoder_ = std::make_unique<GzipDecoder>();
        break;
      case Compression::kXz:
        decoder_ = std::make_unique<XzDecoder>();
        break;
      case Compression::kBzip2:
        decoder_ = std::make_unique<Bzip2Decoder>();
        break;
      case Compression::kZip:
        if (path_.empty()) break;
        raw_ = ReadZipFile(path_);
        unread_ = "";
    }
    return Flow::kData;
  }

  absl::StatusOr<Flow> Decode(size_t max_bytes, Buffer<char>& out) {
    while (true) {
      FTRL_ASSIGN_OR_RETURN(
          const size_t count,
          decoder_->Decode(unread_, {out.Room(max_bytes), max_bytes}));
      out.Keep(count);
      if (count > 0) return Flow::kData;
      if (!unread_.empty()) continue;
      input_.Clear();
      FTRL_ASSIGN_OR_RETURN(const Flow flow, raw_->Read(kInputBytes, input_));
      unread_ = View(input_);
      if (flow == Flow::kEnd && !decoder_->complete()) {
        return DataError("the compressed data is cut short");
      }
      if (flow != Flow::kData) return flow;
    }
  }

  std::unique_ptr<ByteSource> raw_;
  const std::string path_;
  std::unique_ptr<Decoder> decoder_;  // Null for uncompressed input.
  absl::StatusOr<Flow> decoded_ = Flow::kData;
  bool sniffed_ = false;
  Buffer<char> input_;
  absl::string_view unread_;  // The unconsumed suffix of `input_`.
};

constexpr uint64_t kMinSegmentBytes = uint64_t{1} << 20;
constexpr uint64_t kMaxSegmentBytes = uint64_t{16} << 20;
constexpr int kMaxHeaders = 4096;

// Finds where zstd frames end from their headers alone (RFC 8878, section 3.1).
class FrameWalker {
 public:
  FrameWalker(const InputFile& file, uint64_t offset)
      : file_(file), offset_(offset), limit_(offset + kMaxSegmentBytes) {}

  uint64_t offset() const { return offset_; }

  bool AtFrame() {
    return Peek(8) && CompressionOf(View(bytes_)) == Compression::kZstd;
  }

  // Moves past the frame that AtFrame just found. Returns false if a block
  // header is unreadable or beyond the limits.
  bool SkipFrame() {
    if (LoadBytes<uint32_t>(bytes_.data()) != ZSTD_MAGICNUMBER) {
      offset_ += uint64_t{8} + LoadBytes<uint32_t>(bytes_.data() + 4);
      return true;
    }
    const auto descriptor = static_cast<uint8_t>(bytes_[4]);
    const bool has_window = (descriptor & 0x20) == 0;
    const std::array<int, 4> size_bytes = {has_window ? 0 : 1, 2, 4, 8};
    constexpr std::array<int, 4> kDictionaryBytes = {0, 1, 2, 4};
    offset_ += 5 + has_window + kDictionaryBytes[descriptor & 3] +
               size_bytes[descriptor >> 6];
    for (bool last = false; !last;) {
      if (!Peek(4)) return false;
      const uint32_t header = LoadBytes<uint32_t>(bytes_.data()) & 0xFFFFFF;
      const bool repeats_one_byte = (header >> 1 & 3) == 1;
      offset_ += 3 + (repeats_one_byte ? 1 : header >> 3);
      last = (header & 1) != 0;
    }
    offset_ += (descriptor & 4) != 0 ? 4 : 0;  // The checksum.
    return true;
  }

 private:
  bool Peek(size_t count) {
    return offset_ < limit_ && ++headers_ <= kMaxHeaders &&
           file_.ReadAt(offset_, count, bytes_).ok() && bytes_.size() == count;
  }

  const InputFile& file_;
  uint64_t offset_;
  uint64_t limit_;
  int headers_ = 0;
  Buffer<char> bytes_;
};

}  // namespace

Compression CompressionOf(absl::string_view head) {
  if (absl::StartsWith(head, "\x1f\x8b")) return Compression::kGzip;
  if (absl::StartsWith(head, {"\3757zXZ\0", 6})) return Compression::kXz;
  if (absl::StartsWith(head, "PK\3\4")) return Compression::kZip;
  // A CSV header could start with "BZh", so also require the magic of bzip2's
  // first block or of its end of stream.
  if (absl::StartsWith(head, "BZh") && head.size() >= kMagicBytes &&
      (head.substr(4, 6) == "1AY&SY" || head.substr(4, 6) == "\027rE8P\220"))
    return Compression::kBzip2;
  if (head.size() < sizeof(uint32_t)) return Compression::kNone;
  const auto magic = LoadBytes<uint32_t>(head.data());
  const bool skippable =
      (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
  return magic == ZSTD_MAGICNUMBER || skippable ? Compression::kZstd
                                                : Compression::kNone;
}

std::unique_ptr<ByteSource> Decompress(std::unique_ptr<ByteSource> raw,
                                       std::string path) {
  return std::make_unique<DecompressingSource>(std::move(raw), std::move(path));
}

std::optional<uint64_t> EndOfSmallFrames(const InputFile& file,
                                         uint64_t begin) {
  std::optional<uint64_t> end;
  if (file.size() < kMinSegmentBytes) return end;
  FrameWalker walker(file, begin);
  while (walker.AtFrame()) {
    if (walker.offset() > begin) end = walker.offset();
    if (walker.offset() - begin >= kMinSegmentBytes || !walker.SkipFrame())
      break;
  }
  return end;
}

}  // namespace ftrl
