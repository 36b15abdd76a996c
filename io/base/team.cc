#include "io/base/team.h"

#include <algorithm>

namespace ftrl {

uint64_t SumOver(Team* team, uint64_t own) {
  auto sum = static_cast<int64_t>(own);
  if (team != nullptr) team->StartSum({&sum, 1})->Wait();
  return static_cast<uint64_t>(sum);
}

void GatherToLeader(Team& team, const Buffer<uint64_t>& own, RankBuffers& in) {
  RankBuffers out;
  out.words.Append(own);
  out.starts.assign(team.size() + 1, own.size());
  out.starts[0] = 0;
  team.StartExchange(out, in)->Wait();
}

void PutBytes(absl::string_view bytes, Buffer<uint64_t>& out) {
  const size_t words = (bytes.size() + 7) / 8;
  uint64_t* const first = out.Room(1 + words);
  first[words] = 0;
  first[0] = bytes.size();
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(first + 1));
  out.Keep(1 + words);
}

absl::string_view TakeBytes(std::span<const uint64_t>& words) {
  const absl::string_view bytes(reinterpret_cast<const char*>(words.data() + 1),
                                words[0]);
  words = words.subspan(1 + (bytes.size() + 7) / 8);
  return bytes;
}

}  // namespace ftrl
