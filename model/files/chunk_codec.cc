#include "model/files/chunk_codec.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "io/base/bytes.h"
#include "io/base/parallel.h"
#include "io/base/status_macros.h"
#include "io/files/records.h"
#include "model/files/history_records.h"
#include "model/files/touched_slots.h"
#include "model/learning/kernels.h"
#include "model/learning/scalar_kernels.h"
#include "model/rules/rule_table.h"
#include "model/rules/settings.h"

namespace ftrl {
namespace {

// Slots are handled as words of eight bytes, the first of which is two floats.
size_t SlotWords(const Model& model) {
  return SlotBytes(model.settings) / sizeof(uint64_t);
}

uint64_t FirstLocalSlot(const Model& model, uint64_t chunk) {
  return chunk * kChunkSlots - model.first_slot;
}

size_t PlaneCount(size_t words) {
  return sizeof(uint16_t) + words * sizeof(uint64_t);
}

template <typename T>
absl::string_view BytesOf(const Buffer<T>& items) {
  return {reinterpret_cast<const char*>(items.data()),
          items.size() * sizeof(T)};
}

// Plane k holds byte k of every item. This groups the exponents, which compress
// well, apart from the noisy low bytes, which zstd quickly stores as they are.
template <typename T>
void SplitPlanes(const T* __restrict items, size_t count,
                 char* __restrict out) {
  for (size_t k = 0; k < sizeof(T); ++k, out += count) {
    for (size_t i = 0; i < count; ++i) {
      out[i] = static_cast<char>(items[i] >> (8 * k));
    }
  }
}

template <typename T>
void JoinPlanes(const char* __restrict in, size_t count, T* __restrict items) {
  for (size_t i = 0; i < count; ++i) {
    T item = 0;
    for (size_t k = 0; k < sizeof(T); ++k) {
      item |= static_cast<T>(static_cast<uint8_t>(in[k * count + i]))
              << (8 * k);
    }
    items[i] = item;
  }
}

}  // namespace

void SlotTally::Add(const SlotTally& other) {
  touched += other.touched;
  nonzero += other.nonzero;
  checksum += other.checksum;
}

ModelFooter FooterOf(const Model& model, const std::vector<ChunkCodec>& codecs,
                     const FactorTally& factors, Team* team) {
  SlotTally tally;
  for (const ChunkCodec& codec : codecs) tally.Add(codec.tally());
  auto totals = std::bit_cast<std::array<int64_t, 3>>(tally);
  SumEachOver(team, totals);
  tally = std::bit_cast<SlotTally>(totals);

  const LearningSettings& s = model.settings;
  std::string bytes;
  for (const double real : {s.alpha(), s.beta(), s.l1(), s.l2()}) {
    AppendBytes(real, bytes);
  }
  for (const uint64_t integer : std::initializer_list<uint64_t>{
           s.bits(), s.passes(), s.delay(), s.seed(), model.rows_learned,
           std::bit_cast<uint64_t>(model.bias), tally.checksum}) {
    AppendBytes(integer, bytes);
  }
  if (!IsDefaultRule(s)) {
    AppendBytes(std::array<uint64_t, 2>{static_cast<uint64_t>(s.algorithm()),
                                        static_cast<uint64_t>(s.rate())},
                bytes);
    AppendBytes(std::array{s.max_weight(), model.squared_gradients,
                           model.penalty_clock},
                bytes);
  }
  if (s.has_sample_negatives()) AppendBytes(s.sample_negatives(), bytes);
  ModelFooter footer;
  if (s.has_factors()) {
    AppendBytes(
        std::array<uint64_t, 4>{s.factors(), s.factor_bits(),
                                std::bit_cast<uint64_t>(s.factor_rate()),
                                factors.ChecksumWith(model.factors.fields)},
        bytes);
    footer.set_factor_vectors(factors.vectors());
  }
  if (s.has_half_life()) AppendBytes(s.half_life(), bytes);
  if (s.has_half_life_seconds())
    AppendBytes(
        std::array{s.half_life_seconds(),
                   Checksum(model.forgetting_clock.SerializeAsString())},
        bytes);
  if (model.history) AppendBytes(ChecksumOf(*model.history), bytes);
  if (model.shift != 0) AppendBytes(model.shift, bytes);
  footer.set_fingerprint(Checksum(bytes));
  footer.set_touched_slots(tally.touched);
  footer.set_nonzero_weights(tally.nonzero +
                             (BiasWeight(model, model.rows_learned) != 0));
  return footer;
}

std::vector<ChunkCodec> CodecsFor(const Model& model, int threads) {
  return std::vector<ChunkCodec>(
      std::clamp<uint64_t>(ChunkCount(model), 1, threads));
}

absl::Status EncodeChunks(
    const Model& model, uint64_t first, uint64_t count,
    std::vector<ChunkCodec>& codecs,
    const std::function<absl::Status(const std::string&)>& take) {
  const auto make = [&](size_t i, int worker, std::string& piece) {
    return codecs[worker].Encode(model, first + i, take ? &piece : nullptr);
  };
  return MakeInOrder(count, static_cast<int>(codecs.size()), make,
                     [&](size_t, const std::string& piece) {
                       return piece.empty() ? absl::OkStatus() : take(piece);
                     });
}

void ChunkCodec::Count(const Model& model, uint64_t index) {
  const LearningSettings& s = model.settings;
  const auto l1 = static_cast<float>(s.l1());
  const bool damped = static_cast<float>(s.beta() + s.alpha() * s.l2()) > 0;
  uint32_t nonzero = 0;
  if (IsDefaultRule(s)) {
    for (const uint64_t state : states_) {
      const auto slot = std::bit_cast<FtrlSlot>(state);
      nonzero += (std::abs(slot.z) > l1) & (damped | (slot.n > 0));
    }
  } else {
    for (const uint16_t place : places_) {
      nonzero +=
          scalar::SlotWeight(model, FirstLocalSlot(model, index) + place) != 0;
    }
  }
  tally_.Add({places_.size(), nonzero,
              Checksum(BytesOf(states_), Checksum(BytesOf(places_), index))});
}

absl::Status ChunkCodec::Encode(const Model& model, uint64_t index,
                                std::string* payload) {
  const size_t words = SlotWords(model);
  const size_t stride = words * sizeof(uint64_t);
  const char* const slots =
      model.table.slots<char>() + FirstLocalSlot(model, index) * stride;
  const size_t size = std::min(kChunkSlots, model.table.size());
  places_.Clear();
  uint16_t* const places = places_.Room(size);
  const size_t count =
      FindTouched(slots, size, std::countr_zero(words), places);
  if (count == 0) return absl::OkStatus();
  places_.Keep(count);
  states_.Resize(words * count);
  for (size_t word = 0; word < words; ++word) {
    uint64_t* const states = &states_[word * count];
    for (size_t i = 0; i < count; ++i) {
      states[i] = LoadBytes<uint64_t>(slots + places[i] * stride +
                                      word * sizeof(uint64_t));
    }
  }
  Count(model, index);
  if (payload == nullptr) return absl::OkStatus();

  for (size_t i = count - 1; i > 0; --i) places[i] -= places[i - 1];
  planes_.Resize(PlaneCount(words) * count);
  SplitPlanes(places, count, planes_.data());
  for (size_t word = 0; word < words; ++word) {
    SplitPlanes(&states_[word * count], count,
                &planes_[PlaneCount(word) * count]);
  }
  std::vector<absl::string_view> parts(PlaneCount(words));
  for (size_t k = 0; k < parts.size(); ++k)
    parts[k] = {&planes_[k * count], count};
  AppendBytes(index * kChunkSlots, *payload);
  return compressor_.Compress(parts, *payload);
}

absl::StatusOr<uint64_t> ChunkCodec::IndexOf(absl::string_view payload) {
  if (payload.size() < sizeof(uint64_t) ||
      LoadBytes<uint64_t>(payload.data()) % kChunkSlots != 0) {
    return DamagedError("a chunk lies outside the table");
  }
  return LoadBytes<uint64_t>(payload.data()) / kChunkSlots;
}

absl::Status ChunkCodec::Decode(absl::string_view payload, Model& model) {
  const auto invalid = [] { return DamagedError("a chunk is invalid"); };
  FTRL_ASSIGN_OR_RETURN(const uint64_t index, IndexOf(payload));
  const size_t size = std::min(kChunkSlots, model.table.size());
  const size_t words = SlotWords(model);
  FTRL_RETURN_IF_ERROR(decompressor_.Decompress(
      payload.substr(sizeof(uint64_t)), PlaneCount(words) * size, planes_));
  const size_t count = planes_.size() / PlaneCount(words);
  if (FirstLocalSlot(model, index) >= model.table.size() ||
      planes_.size() % PlaneCount(words) != 0) {
    return invalid();
  }
  places_.Resize(count);
  states_.Resize(words * count);
  JoinPlanes(planes_.data(), count, places_.data());
  for (size_t word = 0; word < words; ++word) {
    JoinPlanes(&planes_[PlaneCount(word) * count], count,
               &states_[word * count]);
  }
  char* const slots = model.table.slots<char>() +
                      FirstLocalSlot(model, index) * words * sizeof(uint64_t);
  constexpr float kLargest = std::numeric_limits<float>::max();
  size_t place = 0;
  for (size_t i = 0; i < count; ++i) {
    place += places_[i];
    const auto slot = std::bit_cast<FtrlSlot>(states_[i]);
    if (place >= size || (i > 0 && places_[i] == 0) ||
        !(std::abs(slot.z) <= kLargest && slot.n >= 0 && slot.n <= kLargest)) {
      return invalid();
    }
    places_[i] = static_cast<uint16_t>(place);
    for (size_t word = 0; word < words; ++word) {
      std::memcpy(slots + (place * words + word) * sizeof(uint64_t),
                  &states_[word * count + i], sizeof(uint64_t));
    }
  }
  Count(model, index);
  return absl::OkStatus();
}

}  // namespace ftrl
