#include "io/memory/matrix_rows.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/rows/feature_hash.h"
#include "io/rows/numbers.h"

namespace ftrl {
namespace {

size_t RowStart(const Matrix& matrix, size_t row) {
  return matrix.offsets != nullptr ? matrix.offsets[row] : row * matrix.columns;
}

class MatrixParser final : public MemoryParser {
 public:
  MatrixParser(const FileLayout& layout, ParseOptions options,
               FieldTable& fields)
      : needs_label_(layout.needs_label),
        names_(options.names),
        field_(fields.Find("")) {}

  absl::Status Start(const Block& block) override {
    Begin(block);
    return needs_label_ && slice_.labels == nullptr
               ? UsageError("it has no labels. Pass one for each row")
               : absl::OkStatus();
  }

  void Parse(size_t max_rows, RowBatch& batch, FeatureRows& features) override {
    for (size_t i = 0; i < max_rows && !done(); ++i, ++line_) {
      Row row = {.line = line_};
      std::optional<BadRow> fault = ReadTargets(row, batch);
      if (!fault && !field_.ignored) fault = AddFeatures(features);
      if (fault) {
        AddBadRow(*std::move(fault), batch, features);
        continue;
      }
      batch.rows.Add(row);
      features.EndRow();
    }
  }

 private:
  std::optional<BadRow> AddFeatures(FeatureRows& features) const {
    const auto& matrix = *static_cast<const Matrix*>(slice_.chunk.get());
    const size_t begin = RowStart(matrix, slice_.begin + line_);
    const size_t end = RowStart(matrix, slice_.begin + line_ + 1);
    for (size_t i = begin; i < end; ++i) {
      const float value = matrix.values[i];
      if (value == 0 || std::isnan(value)) continue;
      const int64_t index =
          matrix.offsets == nullptr   ? static_cast<int64_t>(i - begin)
          : matrix.indices != nullptr ? matrix.indices[i]
                                      : matrix.wide_indices[i];
      if (std::abs(value) > kMaxValue || index < 0) {
        return BadRow{absl::StrCat("index ", index),
                      index < 0 ? "an index cannot be negative"
                                : WhyNotValue(absl::StrCat(value))};
      }
      if (features.open_row_size() >= kMaxRowFeatures)
        return BadRow{"", TooManyFeatures()};
      // This is larger than an index needs, so that no branch of the inlined
      // hash seems to the compiler to read past it.
      std::array<char, 256> digits;
      const absl::string_view name(
          digits.data(),
          std::to_chars(digits.data(), &digits.back(), index).ptr -
              digits.data());
      if (names_) features.names.Set(features.hashes.size(), name);
      features.Add(field_.index, HashFeature(field_.seed, name), value);
    }
    return std::nullopt;
  }

  const bool needs_label_;
  const bool names_;
  const FieldTable::Field& field_;
};

class MatrixSplitter final : public MemorySplitter {
 public:
  MatrixSplitter(const Matrix& matrix, Targets targets, LayoutBinder& binder)
      : MemorySplitter(targets, kNominalSize),
        matrix_(std::make_shared<Matrix>(matrix)),
        binder_(binder) {}

  absl::StatusOr<Flow> ReadHead() override {
    if (layout_) return Flow::kData;
    const int64_t* const offsets = matrix_->offsets;
    total_rows_ = matrix_->rows;
    if (offsets != nullptr &&
        (offsets[0] < 0 ||
         !std::is_sorted(offsets, offsets + total_rows_ + 1))) {
      return DataError("its row offsets must not be negative or decrease");
    }
    constexpr size_t kBlockValues = size_t{64} << 10;
    block_rows_ = std::clamp<size_t>(
        kBlockValues * total_rows_ / (RowStart(*matrix_, total_rows_) + 1), 1,
        block_rows_);
    FTRL_ASSIGN_OR_RETURN(FileLayout layout, binder_.BindMemory(Shape()));
    layout.make_parser = [](const FileLayout& bound, ParseOptions options,
                            FieldTable& fields) -> std::unique_ptr<Parser> {
      return std::make_unique<MatrixParser>(bound, options, fields);
    };
    layout_ = std::make_shared<FileLayout>(std::move(layout));
    return Flow::kData;
  }

 private:
  absl::Status NextChunk(MemorySlice& rest) override {
    rest = matrix_ ? MemorySlice{std::move(matrix_), 0, total_rows_}
                   : MemorySlice();
    return absl::OkStatus();
  }

  std::shared_ptr<const Matrix> matrix_;  // Null after the first NextChunk.
  LayoutBinder& binder_;
};

class MatrixSource final : public RowSource {
 public:
  MatrixSource(const Matrix& matrix, Targets targets)
      : matrix_(matrix), targets_(targets) {}

  std::unique_ptr<BlockSplitter> Open(LayoutBinder& binder) override {
    return std::make_unique<MatrixSplitter>(matrix_, targets_, binder);
  }

 private:
  const Matrix matrix_;
  const Targets targets_;
};

}  // namespace

InputPath MatrixInput(const Matrix& matrix, Targets targets) {
  return {"the matrix", kNominalSize,
          std::make_shared<MatrixSource>(matrix, targets)};
}

}  // namespace ftrl
