#include "io/files/compress.h"

#include <isa-l/igzip_lib.h>
#include <zstd_errors.h>

#include <cstdint>
#include <vector>

#include "absl/strings/match.h"
#include "io/base/status_macros.h"

namespace ftrl {

absl::Status ZstdDecodingError(size_t code) {
  if (ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation)
    return absl::ResourceExhaustedError(
        "there is not enough memory to decompress the zstd data");
  return DataError("the zstd data is damaged: ", ZSTD_getErrorName(code));
}

FrameCompressor::FrameCompressor(Tuning tuning)
    : context_(Allocated(ZSTD_createCCtx()), ZSTD_freeCCtx) {
  if (tuning == Tuning::kText) {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  } else if (tuning == Tuning::kStored) {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel,
                           ZSTD_minCLevel());
  } else {
    // Short matches save little in columns of numbers, and are slow to decode.
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_minMatch, 7);
  }
}

absl::Status FrameCompressor::Compress(std::span<const absl::string_view> parts,
                                       std::string& out) {
  size_t size = 0;
  size_t bound = ZSTD_compressBound(0);
  for (const absl::string_view part : parts) {
    size += part.size();
    bound += ZSTD_compressBound(part.size());
  }
  ZSTD_CCtx_reset(context_.get(), ZSTD_reset_session_only);
  ZSTD_CCtx_setPledgedSrcSize(context_.get(), size);
  const size_t start = out.size();
  out.resize(start + bound);
  ZSTD_outBuffer to = {out.data(), out.size(), start};
  for (const absl::string_view& part : parts) {
    ZSTD_inBuffer from = {part.data(), part.size(), 0};
    const size_t left = ZSTD_compressStream2(
        context_.get(), &to, &from,
        &part == &parts.back() ? ZSTD_e_end : ZSTD_e_flush);
    if (left != 0) {
      return absl::InternalError(
          absl::StrCat("zstd failed: ", ZSTD_getErrorName(left)));
    }
  }
  out.resize(to.pos);
  return absl::OkStatus();
}

absl::Status FrameDecompressor::Decompress(absl::string_view frames,
                                           size_t limit, Buffer<char>& out) {
  out.Clear();
  do {
    // The codes for an unknown size and for an error are both above any limit.
    const uint64_t size =
        ZSTD_getFrameContentSize(frames.data(), frames.size());
    if (size > limit - out.size())
      return DataError("a zstd frame has a missing or excessive size");
    const size_t bytes =
        ZSTD_findFrameCompressedSize(frames.data(), frames.size());
    if (ZSTD_isError(bytes)) return ZstdDecodingError(bytes);
    const size_t result = ZSTD_decompressDCtx(context_.get(), out.Room(size),
                                              size, frames.data(), bytes);
    if (ZSTD_isError(result)) return ZstdDecodingError(result);
    if (result != size) return DataError("a zstd frame is damaged");
    out.Keep(size);
    frames.remove_prefix(bytes);
  } while (!frames.empty());
  return absl::OkStatus();
}

absl::Status AppendGzipMember(absl::string_view text, std::string& out) {
  std::vector<uint8_t> work_space(ISAL_DEF_LVL1_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  const size_t start = out.size();
  out.resize(start + text.size() + text.size() / 8 + 1024);
  stream->level = 1;
  stream->level_buf = work_space.data();
  stream->level_buf_size = static_cast<uint32_t>(work_space.size());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  stream->avail_in = static_cast<uint32_t>(text.size());
  stream->next_out = reinterpret_cast<uint8_t*>(out.data() + start);
  stream->avail_out = static_cast<uint32_t>(out.size() - start);
  if (isal_deflate_stateless(stream.get()) != COMP_OK) {
    return absl::InternalError("gzip compression failed");
  }
  out.resize(start + stream->total_out);
  return absl::OkStatus();
}

absl::Status AppendAsNamed(absl::string_view path, absl::string_view text,
                           std::string& out) {
  const auto named = [&](const char* suffix) {
    return absl::EndsWithIgnoreCase(path, suffix);
  };
  if (named(".gz") || named(".gzip")) return AppendGzipMember(text, out);
  if (named(".zst") || named(".zstd")) {
    return FrameCompressor(FrameCompressor::Tuning::kText)
        .Compress({&text, 1}, out);
  }
  out.append(text.data(), text.size());
  return absl::OkStatus();
}

}  // namespace ftrl
