// Anything that can score rows: a model, a checkpoint or an export. A model and
// its export give the same bits.
//
//   FTRL_ASSIGN_OR_RETURN(Scorer scorer, Scorer::Load("model.ftrl", threads));
//   scorer.Score(rows, features, margins, scratch);

#ifndef FTRL_MODEL_SCORER_H_
#define FTRL_MODEL_SCORER_H_

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "io/row_batch.h"
#include "io/shared_schema.h"
#include "model/export_file.h"
#include "model/margin.h"
#include "model/model_file.h"
#include "model/slot_rows.h"
#include "model/sparse_weights.h"

namespace ftrl {

// Any number of threads may use one at once. Copies share the weights.
class Scorer {
 public:
  static absl::StatusOr<Scorer> Read(ByteSource& source, int threads);
  // The same, with the path in errors.
  static absl::StatusOr<Scorer> Load(const std::string& path, int threads);

  // `model` has no pending rows, and must not change while the scorer is used.
  // It shares `earlier` if the model has that schema.
  Scorer(std::shared_ptr<const Model> model, const ModelFooter& footer,
         const SharedSchema& earlier = SharedSchema());

  const ExportHeader& header() const { return *header_; }
  const Schema& schema() const { return *schema_; }
  const SharedSchema& shared_schema() const { return schema_; }
  // Rows need slots of this many bits, after Renumber.
  uint32_t bits() const {
    return std::min(header_->settings().bits(), kMostLocalBits);
  }
  // Rewrites the hashes if the table has more slots than one process can
  // number.
  void Renumber(FeatureRows& features) const;
  // Null for an export, or a table too large for this process.
  const Model* model() const { return model_.get(); }
  const std::shared_ptr<const Model>& shared_model() const { return model_; }

  bool is_export() const { return !model_ && no_room_.ok(); }

  // If model() is null, an error that says why `who` cannot have it.
  absl::Status CheckHasState(absl::string_view who) const;

  float Weight(uint64_t hash) const;
  // Starts to fetch a weight that is about to be needed.
  void Prefetch(uint64_t hash) const {
    const auto slot = static_cast<uint32_t>(hash >> (64 - bits()));
    model_
        ? __builtin_prefetch(model_->table.slots<char>() + slot * slot_bytes_)
        : weights_->Prefetch(slot);
  }
  // Sets `margins` to those of all the rows, which must be sealed.
  void Score(const Row* rows, const SlotRows& features, Buffer<Margin>& margins,
             Buffer<float>& scratch) const;

  absl::Status Export(ExportStyle style, ByteSink& sink) const;

 private:
  // The slots of a wide table that have a weight, numbered in order.
  struct WideSlots {
    std::vector<uint64_t> slots;
    absl::flat_hash_map<uint64_t, uint32_t> numbers;
  };

  static constexpr uint32_t kMostWideWeights = uint32_t{1} << 31;

  static absl::StatusOr<Scorer> Of(ExportFile file);
  explicit Scorer(ExportFile file);
  uint32_t LocalSlot(uint64_t hash) const;

  std::shared_ptr<const ExportHeader> header_;
  SharedSchema schema_;
  absl::Status no_room_;  // Why only the weights of a model were loaded.
  std::shared_ptr<const WideSlots> wide_;
  std::shared_ptr<const Model> model_;
  size_t slot_bytes_ = 0;
  std::shared_ptr<const SparseWeights> weights_;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_SCORER_H_
