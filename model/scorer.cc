#include "model/scorer.h"

#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/crosses/shared_schema.h"
#include "io/files/records.h"
#include "io/rows/feature_hash.h"
#include "model/factors/pair_sums.h"
#include "model/files/calibration.h"
#include "model/learning/kernels.h"
#include "model/weights/weights.h"

namespace ftrl {
namespace {

ExportHeader HeaderOf(const Model& model, const ModelFooter& footer,
                      Team* team) {
  const float own_bias =
      model.holds_bias ? BiasWeight(model, model.rows_learned) + model.shift
                       : 0;
  // Only one process holds the bias, so a sum of the bits broadcasts it.
  int64_t bias_bits = std::bit_cast<uint32_t>(own_bias);
  SumEachOver(team, {&bias_bits, 1});

  ExportHeader header;
  header.set_hash_rule(kHashRule);
  *header.mutable_settings() = model.settings;
  *header.mutable_schema() = model.schema;
  header.set_bias(std::bit_cast<float>(static_cast<uint32_t>(bias_bits)));
  header.set_rows_learned(model.rows_learned);
  *header.mutable_footer() = footer;
  header.mutable_paired_fields()->Add(model.factors.fields.begin(),
                                      model.factors.fields.end());
  if (!model.minutes.rows().empty()) *header.mutable_minutes() = model.minutes;
  if (model.counts.ByteSizeLong() > 0) *header.mutable_counts() = model.counts;
  return header;
}

std::shared_ptr<const FactorOptions> ScoringOptions(const ExportHeader& header,
                                                    const Factors& factors) {
  return std::make_shared<FactorOptions>(factors.OptionsFor(
      header.settings(), header.schema(), FieldRegistry::NewFields::kExclude));
}

uint64_t UncalibratedFingerprint(const ExportHeader& header) {
  return header.has_calibration() ? header.calibration().model_fingerprint()
                                  : header.footer().fingerprint();
}

// Sets the calibration of `header` to `map`, or clears it if `map` has no
// points. Then sets the footer's fingerprint, from the calibration and from
// `fingerprint`, which is that of the weights.
void SetFingerprint(uint64_t fingerprint, Calibration map,
                    ExportHeader& header) {
  header.clear_calibration();
  if (!map.margins().empty()) {
    map.set_model_fingerprint(fingerprint);
    std::string points;
    for (int k = 0; k < map.margins_size(); ++k)
      AppendBytes(std::array{map.margins(k), map.calibrated(k)}, points);
    fingerprint = Checksum(points, fingerprint);
    *header.mutable_calibration() = std::move(map);
  }
  header.mutable_footer()->set_fingerprint(fingerprint);
}

// A scorer's own field registry numbers the fields in the model's order.
constexpr auto kIdentityPlaces = [] {
  std::array<uint16_t, kMaxFactorFields> places = {};
  std::iota(places.begin(), places.end(), 0);
  return places;
}();

}  // namespace

absl::StatusOr<Scorer> Scorer::Read(ByteSource& source, int threads,
                                    ModelNeeds needs) {
  ByteWindow window(source);
  FTRL_RETURN_IF_ERROR(window.Await(kPreambleBytes));
  ExportFile listed;
  absl::Status no_room;
  if (IsExport(window.bytes())) {
    FTRL_ASSIGN_OR_RETURN(listed, ReadExport(window));
  } else {
    FTRL_ASSIGN_OR_RETURN(ModelFile file,
                          ReadModelToScore(window, threads, needs));
    if (!file.weights)
      return Scorer(std::make_shared<Model>(std::move(file.model)),
                    file.footer);
    listed = {HeaderOf(file.model, file.footer, nullptr),
              *std::move(file.weights), std::move(file.model.factors),
              file.model.history};
    no_room = file.no_room;
  }
  FTRL_ASSIGN_OR_RETURN(
      auto weights,
      WeightsOfList(listed.weights, listed.header.settings().bits()));
  return Scorer(std::move(listed.header), std::move(weights),
                std::move(listed.factors), listed.history, no_room);
}

absl::StatusOr<Scorer> Scorer::Load(const std::string& path, int threads,
                                    ModelNeeds needs) {
  return ReadPath<Scorer>(
      path, [&](ByteSource& source) { return Read(source, threads, needs); });
}

Scorer::Scorer(std::shared_ptr<const Model> model, const ModelFooter& footer)
    : Scorer(std::move(model), footer, SharedSchema(), nullptr) {}

Scorer::Scorer(std::shared_ptr<const Model> model, const ModelFooter& footer,
               const SharedSchema& earlier, Team* team)
    : header_(std::make_shared<ExportHeader>(HeaderOf(*model, footer, team))),
      schema_(std::make_shared<SharedSchema>(
          earlier.Equals(model->schema) ? earlier
                                        : SharedSchema(model->schema))),
      weights_(WeightsOfTable(model, team)),
      factors_(model, &model->factors),
      factor_options_(ScoringOptions(*header_, *factors_)),
      history_(model->history),
      model_(std::move(model)) {}

Scorer::Scorer(ExportHeader header, std::shared_ptr<const Weights> weights,
               Factors factors, std::shared_ptr<const History> history,
               absl::Status no_room)
    : header_(std::make_shared<ExportHeader>(std::move(header))),
      schema_(std::make_shared<SharedSchema>(header_->schema())),
      weights_(std::move(weights)),
      factors_(std::make_shared<Factors>(std::move(factors))),
      factor_options_(ScoringOptions(*header_, *factors_)),
      history_(std::move(history)),
      no_room_(std::move(no_room)) {}

absl::Status Scorer::CheckHasState(absl::string_view who) const {
  if (model_) return absl::OkStatus();
  if (is_export()) {
    return UsageError(who,
                      " needs the model's learning state, which an export "
                      "leaves out. An export can only make predictions, so use "
                      "the model that it was exported from");
  }
  // The text after the semicolon is advice on training, which does not apply.
  const absl::string_view cause = no_room_.message();
  return absl::ResourceExhaustedError(absl::StrCat(
      who,
      " needs the model's learning state, and only its weights were loaded: ",
      cause.substr(0, cause.find(';'))));
}

uint32_t Scorer::bits() const { return weights_->bits(); }
void Scorer::Renumber(FeatureRows& features) const {
  weights_->Renumber(features);
}
float Scorer::Weight(uint64_t hash) const { return weights_->Of(hash); }
void Scorer::Prefetch(uint64_t hash) const { weights_->Prefetch(hash); }

PlacedRows Scorer::Placed(const SlotRows& features) const {
  return {features.factors, kIdentityPlaces.data()};
}

void Scorer::Score(const Row* rows, const SlotRows& features,
                   Buffer<Margin>& margins, Buffer<float>& scratch) const {
  Score(rows, features, Placed(features), margins, scratch);
}

void Scorer::Score(const Row* rows, const SlotRows& features, PlacedRows placed,
                   Buffer<Margin>& margins, Buffer<float>& scratch) const {
  const bool has_factors = !factors_->empty();
  margins.Resize(features.rows());
  weights_->SumTerms(features, scratch,
                     [&](RowRange range, const MarginSum* sums) {
                       for (size_t r = range.begin; r < range.end; ++r) {
                         const MarginSum pairs =
                             has_factors ? SumPairs(*factors_, placed, r) : 0;
                         margins[r] = ScoreOfTerms(*sums++ + pairs, rows[r]);
                       }
                     });
}

Margin Scorer::ScoreOfTerms(MarginSum terms, const Row& row) const {
  const Margin margin =
      MarginOf(terms, OffsetOf(header_->bias(), row.base_margin));
  return header_->has_calibration() ? Calibrated(header_->calibration(), margin)
                                    : margin;
}

Margin Scorer::ScoreWithoutFeatures(const Row& row) const {
  return ScoreOfTerms(0, row);
}

Scorer Scorer::WithCalibration(Calibration map) const {
  ExportHeader header = *header_;
  SetFingerprint(UncalibratedFingerprint(header), std::move(map), header);
  Scorer copy = *this;
  copy.header_ = std::make_shared<ExportHeader>(std::move(header));
  return copy;
}

absl::StatusOr<ModelFooter> Scorer::Export(ExportStyle style,
                                           ByteSink& sink) const {
  ExportHeader header = *header_;
  if (style.half && !header.half()) {
    header.set_half(true);
    SetFingerprint(Checksum("half", UncalibratedFingerprint(header)),
                   header.calibration(), header);
  }
  if (history_)
    *header.mutable_history_clock() =
        history_->SaveClock(History::Step::kClosed);
  FTRL_RETURN_IF_ERROR(WriteExport(
      header,
      [&](absl::FunctionRef<void(WeightAt)> take) { weights_->ForEach(take); },
      *factors_, history_.get(), style, sink));
  return header.footer();
}

Scorer Scorer::WithClasses(const std::string& classes) const {
  ExportHeader header = *header_;
  header.mutable_schema()->set_classes(classes);
  Scorer copy = *this;
  copy.schema_ = std::make_shared<SharedSchema>(header.schema());
  copy.header_ = std::make_shared<ExportHeader>(std::move(header));
  return copy;
}

}  // namespace ftrl
