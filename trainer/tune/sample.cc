#include "trainer/tune/sample.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "io/formats/format_table.h"

namespace ftrl {
namespace {

// Beyond these, a value that is not yet known counts as new each time.
constexpr size_t kMostCountedValues = size_t{3} << 20;

class Profiler {
 public:
  explicit Profiler(Sample& sample) : sample_(sample) {}

  // Returns false once the sample has its features.
  bool Add(const Batch& batch, RowRange range);
  void Finish();

 private:
  struct Field {
    FieldProfile* profile;
    uint64_t last_row = ~uint64_t{0};
  };
  struct Value {
    Field* field;
    uint32_t first_row;
    std::array<uint32_t, 2> uses;
  };

  void AddFeature(uint64_t hash, Field& field, bool label);

  Sample& sample_;
  std::map<std::string, Field> fields_;
  HashMap<uint64_t, Value> values_;
  uint64_t features_ = 0;
  std::vector<uint32_t> distinct_after_;  // By row.
};

void Profiler::AddFeature(uint64_t hash, Field& field, bool label) {
  const auto row = static_cast<uint32_t>(sample_.rows);
  FieldProfile& profile = *field.profile;
  ++profile.uses;
  profile.filled[label] += std::exchange(field.last_row, row) != row;
  auto found = values_.find(hash);
  if (found == values_.end()) {
    ++profile.distinct;
    ++sample_.distinct;
    if (values_.size() == kMostCountedValues) return;
    found = values_.try_emplace(hash, {&field, row, {}}).first;
  }
  ++found->second.uses[label];
  profile.returns += found->second.first_row < row - row / 10;
}

bool Profiler::Add(const Batch& batch, RowRange range) {
  const FeatureRows& features = batch.features.rows;
  std::vector<Field*> known(batch.features.field_names.size());
  for (size_t r = range.begin; r < range.end; ++r) {
    if (features_ >= Sample::kMostFeatures) return false;
    const bool label = batch.rows.rows[r].label > 0;
    for (size_t i = features.offsets[r]; i < features.offsets[r + 1];
         ++i, ++features_) {
      Field*& field = known[features.fields[i]];
      if (field == nullptr) {
        const std::string& name =
            batch.features.field_names[features.fields[i]];
        field = &fields_.try_emplace(name, Field{&sample_.fields[name]})
                     .first->second;
      }
      AddFeature(features.hashes[i], *field, label);
    }
    ++sample_.classes[label];
    ++sample_.rows;
    distinct_after_.push_back(static_cast<uint32_t>(sample_.distinct));
  }
  return true;
}

void Profiler::Finish() {
  for (const auto& [hash, value] : values_) {
    ClassCounts& most = value.field->profile->commonest;
    const ClassCounts own = {value.uses[0], value.uses[1]};
    if (std::pair(own[0] + own[1], own) > std::pair(most[0] + most[1], most))
      most = own;
  }
  if (sample_.distinct == 0) return;
  sample_.growth = static_cast<double>(sample_.distinct) /
                   std::max(distinct_after_[sample_.rows / 2], 1U);
}

void LookAtCells(const Batch& batch, RowRange range, Sample& sample) {
  const FeatureRows& features = batch.features.rows;
  for (size_t i = features.offsets[range.begin];
       i < features.offsets[range.end]; ++i) {
    FieldProfile& field =
        sample.fields[batch.features.field_names[features.fields[i]]];
    field.look.Add(features.hashes[i], features.names[i]);
    ++field.cells;
    for (const char separator : kListSeparators)
      field.cells_with[separator] +=
          absl::StrContains(features.names[i], separator);
  }
}

}  // namespace

absl::Status ReadRows(RowStream& stream, uint64_t rows, const StopFlag& stop,
                      absl::FunctionRef<bool(const Batch&, RowRange)> take) {
  while (rows > 0) {
    FTRL_ASSIGN_OR_RETURN(const Piece piece, stream.Next(rows));
    if (stop) return absl::CancelledError("stopped; no model was saved");
    if (piece.kind == Piece::Kind::kEnd) break;
    if (piece.kind != Piece::Kind::kRows) continue;
    if (!take(*piece.batch, piece.range)) break;
    rows -= piece.range.size();
  }
  return absl::OkStatus();
}

absl::StatusOr<Sample> Sample::Take(const TuneRequest& request,
                                    const Ancestor& ancestor,
                                    std::vector<InputPath> inputs,
                                    const Environment& environment) {
  // The run that learns all the rows gives the warnings.
  Observer silent;
  StreamOptions options = ancestor.StreamOptionsFor(request);
  FTRL_ASSIGN_OR_RETURN(
      auto stream, RowStream::Open(inputs, options, silent, environment.stop));
  Sample sample;
  sample.ancestor = ancestor;
  sample.schema = stream->reader().schema();
  Profiler profiler(sample);
  uint32_t last_file = 0;
  FTRL_RETURN_IF_ERROR(ReadRows(*stream, kMostRows, environment.stop,
                                [&](const Batch& batch, RowRange range) {
                                  last_file = batch.part.place.file;
                                  return sample.is_whole =
                                             profiler.Add(batch, range);
                                }));
  if (sample.rows == 0) return stream->NoRowsTo("learn");
  profiler.Finish();
  sample.is_whole &= sample.rows < kMostRows;
  sample.skipped_rows = stream->skipped_rows();
  inputs.resize(last_file + 1);
  sample.inputs = std::move(inputs);
  // The roles in a packed file are fixed.
  if (stream->reader().packed() || !IsTable(sample.schema.dialect().format()))
    return sample;

  options.lane.parse.names = true;
  stream.reset();
  FTRL_ASSIGN_OR_RETURN(stream, RowStream::Open(sample.inputs, options, silent,
                                                environment.stop));
  FTRL_RETURN_IF_ERROR(
      ReadRows(*stream, std::min(ColumnLook::kRows, sample.rows),
               environment.stop, [&](const Batch& batch, RowRange range) {
                 LookAtCells(batch, range, sample);
                 return true;
               }));
  return sample;
}

}  // namespace ftrl
