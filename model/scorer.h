// Scorer turns rows into margins. Every command, validation and the libraries
// score through it. It can be loaded from a model, a checkpoint or an export,
// and a model and its export give identical results.
//
//   FTRL_ASSIGN_OR_RETURN(Scorer scorer, Scorer::Load("model.ftrl", threads));
//   scorer.Score(rows, features, margins, scratch);

#ifndef FTRL_MODEL_SCORER_H_
#define FTRL_MODEL_SCORER_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/base/buffer.h"
#include "io/base/team.h"
#include "io/rows/row_batch.h"
#include "model/export.pb.h"
#include "model/factors/factors.h"
#include "model/files/export_file.h"
#include "model/files/model_file.h"
#include "model/learning/model.h"
#include "model/margin.h"

namespace ftrl {

class SharedSchema;
class Weights;

// Safe for concurrent use. Copies are cheap, and share the weights.
class Scorer {
 public:
  // Reads a model, a checkpoint or an export, detecting which from its bytes.
  static absl::StatusOr<Scorer> Read(
      ByteSource& source, int threads,
      ModelNeeds needs = ModelNeeds::kStateIfItFits);
  // Like Read, but opens `path` and names it in errors.
  static absl::StatusOr<Scorer> Load(
      const std::string& path, int threads,
      ModelNeeds needs = ModelNeeds::kStateIfItFits);

  // `model` must have no pending rows, and must not change while the scorer is
  // in use.
  Scorer(std::shared_ptr<const Model> model, const ModelFooter& footer);
  // As above, but reuses `earlier` if it equals the model's schema. If the
  // table is split into several `team`, every process must create a scorer and
  // score the same rows.
  Scorer(std::shared_ptr<const Model> model, const ModelFooter& footer,
         const SharedSchema& earlier, Team* team);

  const ExportHeader& header() const { return *header_; }
  const Schema& schema() const { return header_->schema(); }
  const SharedSchema& shared_schema() const { return *schema_; }
  const Weights& weights() const { return *weights_; }

  const Factors& factors() const { return *factors_; }
  // Returns the options for a FactorFinder that feeds this scorer. Fields that
  // the model has never learned are left out of the factors.
  const FactorOptions& factor_options() const { return *factor_options_; }
  // Returns the factor features of rows that were built with factor_options().
  PlacedRows Placed(const SlotRows& features) const;

  // Returns null unless the schema has history.
  const std::shared_ptr<const History>& history() const { return history_; }

  // Returns null for an export, or if only the weights were loaded.
  const Model* model() const { return model_.get(); }
  const std::shared_ptr<const Model>& shared_model() const { return model_; }
  bool is_export() const { return !model_ && no_room_.ok(); }

  // Returns OK if model() is available, and otherwise an error that explains
  // why `who`, a command or flag, cannot have it.
  absl::Status CheckHasState(absl::string_view who) const;

  // Returns the number of bits that the slots of rows must have, after
  // Renumber.
  uint32_t bits() const;
  // Rewrites the hashes if the table has more than 2^kMaxLocalBits slots. Call
  // it before finding the slots.
  void Renumber(FeatureRows& features) const;

  float Weight(uint64_t hash) const;
  // Prefetches a weight that will be needed soon.
  void Prefetch(uint64_t hash) const;

  // Sets `margins` to the margin of each row. `features` must be sealed.
  void Score(const Row* rows, const SlotRows& features, Buffer<Margin>& margins,
             Buffer<float>& scratch) const;
  // As above, for rows whose fields were numbered by another field registry.
  void Score(const Row* rows, const SlotRows& features, PlacedRows placed,
             Buffer<Margin>& margins, Buffer<float>& scratch) const;

  // Returns a row's margin, given the sum of its feature and pair terms. It
  // adds the bias and the base margin, and applies any calibration.
  Margin ScoreOfTerms(MarginSum terms, const Row& row) const;
  // Returns the margin that the row would get if all its weights were zero.
  Margin ScoreWithoutFeatures(const Row& row) const;

  // Returns a copy whose calibration is `map`, with a fingerprint to match. A
  // map with no points removes the calibration.
  Scorer WithCalibration(Calibration map) const;
  // Returns a copy with Schema::classes set. Its model() is not changed.
  Scorer WithClasses(const std::string& classes) const;
  // Writes an export and returns its footer. Rounding the weights to 16 bits
  // changes the scores, so such an export gets its own fingerprint.
  absl::StatusOr<ModelFooter> Export(ExportStyle style, ByteSink& sink) const;

 private:
  Scorer(ExportHeader header, std::shared_ptr<const Weights> weights,
         Factors factors, std::shared_ptr<const History> history,
         absl::Status no_room);

  std::shared_ptr<const ExportHeader> header_;
  std::shared_ptr<const SharedSchema> schema_;
  std::shared_ptr<const Weights> weights_;
  std::shared_ptr<const Factors> factors_;
  std::shared_ptr<const FactorOptions> factor_options_;
  std::shared_ptr<const History> history_;
  std::shared_ptr<const Model> model_;
  absl::Status no_room_;  // Why only the weights of a model were loaded.
};

}  // namespace ftrl

#endif  // FTRL_MODEL_SCORER_H_
