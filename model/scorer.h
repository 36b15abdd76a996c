// The one predictor: every command, validation and the libraries score through
// it. It comes from a model, a checkpoint or an export. A model and its export
// give the same bits.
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
#include "model/export.pb.h"
#include "model/files/export_file.h"
#include "model/files/model_file.h"
#include "model/learning/model.h"
#include "model/margin.h"

namespace ftrl {

class ByteSink;
class ByteSource;
class SharedSchema;
class TableParts;
class Weights;
struct FactorOptions;
struct Factors;
struct FeatureRows;
struct PlacedRows;
struct Row;
struct SlotRows;

// Any number of threads may use one at once. Copies share the weights.
class Scorer {
 public:
  static absl::StatusOr<Scorer> Read(
      ByteSource& source, int threads,
      ModelNeeds needs = ModelNeeds::kStateIfItFits);
  // The same, with the path in errors.
  static absl::StatusOr<Scorer> Load(
      const std::string& path, int threads,
      ModelNeeds needs = ModelNeeds::kStateIfItFits);

  // `model` has no pending rows, and must not change while the scorer is used.
  Scorer(std::shared_ptr<const Model> model, const ModelFooter& footer);
  // It shares `earlier` if the model has that schema. Of a table in several
  // `parts`, every process makes a scorer and scores the same rows.
  Scorer(std::shared_ptr<const Model> model, const ModelFooter& footer,
         const SharedSchema& earlier, TableParts& parts);

  const ExportHeader& header() const { return *header_; }
  const Schema& schema() const { return header_->schema(); }
  const SharedSchema& shared_schema() const { return *schema_; }
  const Weights& weights() const { return *weights_; }

  const Factors& factors() const { return *factors_; }
  // For finding the features of rows that take part in factors. A field that
  // the model has never learned takes none.
  const FactorOptions& factor_options() const { return *factor_options_; }
  // Rows that were found so.
  PlacedRows Placed(const SlotRows& features) const;

  // Null for an export, or if only the weights were loaded.
  const Model* model() const { return model_.get(); }
  const std::shared_ptr<const Model>& shared_model() const { return model_; }
  bool is_export() const { return !model_ && no_room_.ok(); }

  // If model() is null, an error that says why `who` cannot have it.
  absl::Status CheckHasState(absl::string_view who) const;

  // Rows need slots of this many bits, after Renumber.
  uint32_t bits() const;
  // Rewrites the hashes if the table has more slots than one process can
  // number.
  void Renumber(FeatureRows& features) const;

  float Weight(uint64_t hash) const;
  // Starts to fetch a weight that is about to be needed.
  void Prefetch(uint64_t hash) const;

  // Sets `margins` to those of all the rows, which must be sealed.
  void Score(const Row* rows, const SlotRows& features, Buffer<Margin>& margins,
             Buffer<float>& scratch) const;
  // The same for rows whose fields another roster has numbered.
  void Score(const Row* rows, const SlotRows& features, PlacedRows placed,
             Buffer<Margin>& margins, Buffer<float>& scratch) const;

  // From the sum of the terms of its features and pairs.
  Margin ScoreOfTerms(MarginSum terms, const Row& row) const;
  // What the row would get if none of its features had a weight.
  Margin ScoreWithoutFeatures(const Row& row) const;

  // A scorer of the same weights, with `map` in place of any calibration that
  // this has, and a fingerprint of its own. A map with no points is none.
  Scorer WithCalibration(Calibration map) const;
  // The same weights, with that Schema::classes. Any model() stays as it is.
  Scorer WithClasses(const std::string& classes) const;
  // Gives the footer of what it has written. Weights that are rounded to halves
  // score differently, so they get a fingerprint of their own.
  absl::StatusOr<ModelFooter> Export(ExportStyle style, ByteSink& sink) const;

 private:
  Scorer(ExportHeader header, std::shared_ptr<const Weights> weights,
         Factors factors, absl::Status no_room);

  std::shared_ptr<const ExportHeader> header_;
  std::shared_ptr<const SharedSchema> schema_;
  std::shared_ptr<const Weights> weights_;
  std::shared_ptr<const Factors> factors_;
  std::shared_ptr<const FactorOptions> factor_options_;
  std::shared_ptr<const Model> model_;
  absl::Status no_room_;  // Why only the weights of a model were loaded.
};

}  // namespace ftrl

#endif  // FTRL_MODEL_SCORER_H_
