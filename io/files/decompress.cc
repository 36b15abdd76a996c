#include "io/files/decompress.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/files/compress.h"

namespace ftrl {
namespace {

constexpr size_t kMagicBytes = 4;
constexpr size_t kInputBytes = size_t{256} << 10;

class Decoder {
 public:
  virtual ~Decoder() = default;
  // Takes bytes off the front of `in`, and returns how many it put in `out`.
  virtual absl::StatusOr<size_t> Decode(absl::string_view& in,
                                        std::span<char> out) = 0;
  // Whether the input could end here.
  virtual bool complete() const = 0;
};

// Making a context asks the CPU what it is, which in a virtual machine takes as
// long as decoding a small file. So a few small ones are kept.
class SpareContexts {
 public:
  static ZSTD_DCtx* Take() {
    for (std::atomic<ZSTD_DCtx*>& spare : spares_) {
      if (ZSTD_DCtx* const context = spare.exchange(nullptr)) return context;
    }
    return Allocated(ZSTD_createDCtx());
  }

  static void Give(ZSTD_DCtx* context) {
    constexpr size_t kMostBytes = size_t{3} << 20;
    ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
    for (std::atomic<ZSTD_DCtx*>& spare : spares_) {
      if (context != nullptr && ZSTD_sizeof_DCtx(context) <= kMostBytes)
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
  std::unique_ptr<ZSTD_DCtx, decltype(&SpareContexts::Give)> context_{
      SpareContexts::Take(), SpareContexts::Give};
  bool complete_ = false;
};

class GzipDecoder : public Decoder {
 public:
  GzipDecoder() { StartMember(); }

  absl::StatusOr<size_t> Decode(absl::string_view& in,
                                std::span<char> out) override {
    if (complete()) {
      // Tape and block devices pad a file with zeros, and gzip allows that.
      in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
      if (in.empty()) return 0;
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
  // The header is read apart because isal_inflate forgets its flags when it
  // arrives in pieces.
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

class DecompressingSource : public ByteSource {
 public:
  explicit DecompressingSource(std::unique_ptr<ByteSource> raw)
      : raw_(std::move(raw)) {}

  absl::StatusOr<Flow> Read(size_t most, Buffer<char>& out) override {
    while (!sniffed_) {
      FTRL_ASSIGN_OR_RETURN(const Flow flow, Sniff());
      if (flow == Flow::kIdle) return flow;
    }
    if (decoder_ != nullptr) {
      // A decoder that has failed must not be used again.
      if (decoded_.ok()) decoded_ = Decode(most, out);
      return decoded_;
    }
    if (unread_.empty()) return raw_->Read(most, out);
    const absl::string_view head = unread_.substr(0, most);
    out.Append(head);
    unread_.remove_prefix(head.size());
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
    // No magic has a line end, and a short row may be waiting for its answer.
    if (flow != Flow::kEnd && input_.size() < kMagicBytes &&
        !absl::StrContains(View(input_), '\n'))
      return flow;
    sniffed_ = true;
    unread_ = View(input_);
    const Compression compression = CompressionOf(unread_);
    if (compression == Compression::kZstd) {
      decoder_ = std::make_unique<ZstdDecoder>();
    } else if (compression == Compression::kGzip) {
      decoder_ = std::make_unique<GzipDecoder>();
    }
    return Flow::kData;
  }

  absl::StatusOr<Flow> Decode(size_t most, Buffer<char>& out) {
    while (true) {
      FTRL_ASSIGN_OR_RETURN(const size_t count,
                            decoder_->Decode(unread_, {out.Room(most), most}));
      out.Resize(out.size() + count);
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
  std::unique_ptr<Decoder> decoder_;  // Null for plain bytes.
  absl::StatusOr<Flow> decoded_ = Flow::kData;
  bool sniffed_ = false;
  Buffer<char> input_;
  absl::string_view unread_;  // The end of `input_`.
};

}  // namespace

Compression CompressionOf(absl::string_view head) {
  if (absl::StartsWith(head, "\x1f\x8b")) return Compression::kGzip;
  if (head.size() < kMagicBytes) return Compression::kNone;
  const auto magic = LoadBytes<uint32_t>(head.data());
  const bool skippable =
      (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
  return magic == ZSTD_MAGICNUMBER || skippable ? Compression::kZstd
                                                : Compression::kNone;
}

std::unique_ptr<ByteSource> Decompress(std::unique_ptr<ByteSource> raw) {
  return std::make_unique<DecompressingSource>(std::move(raw));
}

}  // namespace ftrl
