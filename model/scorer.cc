#include "model/scorer.h"

#include <utility>

#include "io/feature_hash.h"
#include "io/input_file.h"
#include "io/read_ahead.h"
#include "io/status_macros.h"
#include "model/kernels.h"

namespace ftrl {

absl::StatusOr<Scorer> Scorer::Read(ByteSource& source, int threads) {
  ByteWindow window(source);
  FTRL_RETURN_IF_ERROR(window.Await(kPreambleBytes));
  if (IsExport(window.bytes())) {
    FTRL_ASSIGN_OR_RETURN(ExportFile exported, ReadExport(window));
    return Of(std::move(exported));
  }
  FTRL_ASSIGN_OR_RETURN(ModelFile file, ReadModelToScore(window, threads));
  const Scorer whole(std::make_shared<Model>(std::move(file.model)),
                     file.footer);
  if (!file.weights) return whole;
  FTRL_ASSIGN_OR_RETURN(Scorer weights_only,
                        Of({whole.header(), *std::move(file.weights)}));
  weights_only.no_room_ = file.no_room;
  return weights_only;
}

absl::StatusOr<Scorer> Scorer::Load(const std::string& path, int threads) {
  return ReadPath<Scorer>(
      path, [&](ByteSource& source) { return Read(source, threads); });
}

Scorer::Scorer(std::shared_ptr<const Model> model, const ModelFooter& footer,
               const SharedSchema& earlier)
    : schema_(earlier.Equals(model->schema) ? earlier
                                            : SharedSchema(model->schema)),
      model_(std::move(model)),
      slot_bytes_(SlotBytes(model_->settings)) {
  auto header = std::make_shared<ExportHeader>();
  header->set_hash_rule(kHashRule);
  *header->mutable_settings() = model_->settings;
  *header->mutable_schema() = model_->schema;
  header->set_bias(BiasWeight(*model_, model_->rows_learned));
  header->set_rows_learned(model_->rows_learned);
  *header->mutable_footer() = footer;
  header_ = std::move(header);
}

absl::Status Scorer::CheckHasState(absl::string_view who) const {
  if (model_) return absl::OkStatus();
  if (is_export()) {
    return UsageError(
        who,
        " needs the model's learning state, which an export leaves out; "
        "an export can only score, so use the model that it came from");
  }
  // Advice on training does not belong here.
  const absl::string_view cause = no_room_.message();
  return absl::ResourceExhaustedError(absl::StrCat(
      who,
      " needs the model's learning state, and only its weights were loaded: ",
      cause.substr(0, cause.find(';'))));
}

absl::StatusOr<Scorer> Scorer::Of(ExportFile file) {
  if (file.header.settings().bits() > kMostLocalBits &&
      file.weights.size() > kMostWideWeights) {
    return DataError(
        "it is past the limit of 2^31 nonzero weights for scoring; train with "
        "a larger --l1");
  }
  return Scorer(std::move(file));
}

Scorer::Scorer(ExportFile file)
    : header_(std::make_shared<ExportHeader>(std::move(file.header))),
      schema_(header_->schema()) {
  if (header_->settings().bits() > kMostLocalBits) {
    auto wide = std::make_shared<WideSlots>();
    for (WeightAt& entry : file.weights) {
      wide->numbers[entry.slot] = static_cast<uint32_t>(wide->slots.size());
      wide->slots.push_back(std::exchange(entry.slot, wide->slots.size()));
    }
    wide_ = std::move(wide);
  }
  weights_ = std::make_shared<SparseWeights>(file.weights);
}

uint32_t Scorer::LocalSlot(uint64_t hash) const {
  const uint64_t slot = hash >> (64 - header_->settings().bits());
  if (!wide_) return static_cast<uint32_t>(slot);
  // Slots with no weight get numbers above all that have one.
  const auto found = wide_->numbers.find(slot);
  return found != wide_->numbers.end()
             ? found->second
             : static_cast<uint32_t>(slot) | kMostWideWeights;
}

void Scorer::Renumber(FeatureRows& features) const {
  if (!wide_) return;
  for (uint64_t& hash : features.hashes)
    hash = uint64_t{LocalSlot(hash)} << (64 - kMostLocalBits);
}

float Scorer::Weight(uint64_t hash) const {
  return model_ ? SlotWeight(*model_, LocalSlot(hash))
                : (*weights_)[LocalSlot(hash)];
}

void Scorer::Score(const Row* rows, const SlotRows& features,
                   Buffer<Margin>& margins, Buffer<float>& scratch) const {
  if (model_)
    return ScoreRows(*model_, header_->bias(), rows, features, margins,
                     scratch);
  constexpr size_t kAhead = 32;
  const SparseWeights& weights = *weights_;
  const Buffer<uint32_t>& slots = features.slots;
  for (size_t i = 0; i < std::min(kAhead, slots.size()); ++i)
    weights.Prefetch(slots[i]);
  margins.Clear();
  for (size_t r = 0; r < features.rows(); ++r) {
    MarginSum sum = ToTerm(header_->bias()) + ToTerm(rows[r].base_margin);
    for (size_t i = features.offsets[r]; i < features.offsets[r + 1]; ++i) {
      if (i + kAhead < slots.size()) weights.Prefetch(slots[i + kAhead]);
      const float weight = weights[slots[i]];
      sum += ToTerm(features.values.empty() ? weight
                                            : weight * features.values[i]);
    }
    margins.Add(ClampMargin(sum));
  }
}

absl::Status Scorer::Export(ExportStyle style, ByteSink& sink) const {
  const auto each_weight = [&](absl::FunctionRef<void(WeightAt)> take) {
    if (weights_) {
      for (const WeightAt entry : weights_->Sorted())
        take({wide_ ? wide_->slots[entry.slot] : entry.slot, entry.weight});
      return;
    }
    for (uint64_t slot = 0; slot < model_->table.size(); ++slot) {
      if (LoadBytes<uint64_t>(model_->table.slots<char>() +
                              slot * slot_bytes_) != 0)
        take({slot, SlotWeight(*model_, slot)});
    }
  };
  return WriteExport(*header_, each_weight, style, sink);
}

}  // namespace ftrl
