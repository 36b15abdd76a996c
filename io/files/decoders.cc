#include "io/files/decoders.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <new>

#include "io/base/status_macros.h"
#include "io/files/compress.h"

namespace ftrl {
namespace {

// Tape and block devices pad a file with zeros.
bool AnotherStreamFollows(absl::string_view& in) {
  in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
  return !in.empty();
}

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
    // Twice in a row, having nothing to do would be an error.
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

}  // namespace

std::unique_ptr<Decoder> MakeZstdDecoder() {
  return std::make_unique<ZstdDecoder>();
}

std::unique_ptr<Decoder> MakeGzipDecoder() {
  return std::make_unique<GzipDecoder>();
}

std::unique_ptr<Decoder> MakeXzDecoder() {
  return std::make_unique<XzDecoder>();
}

std::unique_ptr<Decoder> MakeBzip2Decoder() {
  return std::make_unique<Bzip2Decoder>();
}

}  // namespace ftrl
