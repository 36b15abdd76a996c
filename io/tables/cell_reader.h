// What the text of a table's cell means under its column's role, whether it
// came from a file or from memory.

#ifndef FTRL_IO_TABLES_CELL_READER_H_
#define FTRL_IO_TABLES_CELL_READER_H_

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "io/base/text.h"
#include "io/rows/block.h"
#include "io/rows/numbers.h"
#include "io/rows/parser.h"
#include "io/tables/bucket_hasher.h"

namespace ftrl {

// Methods that return false have set fault(). One thread at a time.
class CellReader {
 public:
  struct FeatureColumn {
    Column::Role role = Column::IGNORED;
    uint32_t field = 0;
    uint64_t seed = 0;
    const BucketHasher* buckets = nullptr;  // For that role.
  };

  // `layout` must outlive the reader.
  CellReader(const FileLayout& layout, ParseOptions options,
             FieldTable& fields);

  const FeatureColumn& column(uint32_t cell) const { return columns_[cell]; }
  const std::optional<uint32_t>& label() const { return label_; }
  // If ids are wanted.
  const std::optional<uint32_t>& id() const { return id_; }
  // Whether rows have a label, and no counts, weight or id.
  bool reads_only_labels() const {
    return label_ && !impressions_ && !weight_ && !id_;
  }
  const BadRow& fault() const { return fault_; }

  // `cells[i]` gives the text of cell i. The label includes any counts.
  template <typename Cells>
  bool ReadLabel(Cells& cells, Row& row) {
    if (!label_) return true;
    const absl::string_view text = Trim(cells[*label_]);
    if (impressions_) {
      const std::optional<double> clicks = ReadCount(*label_, text);
      return clicks && SetCounts(*clicks, Trim(cells[*impressions_]), row);
    }
    const std::optional<float> label = ParseLabel(text);
    if (label) row.label = *label;
    return label || (!layout_.needs_label && IsMissing(text)) ||
           Fail(*label_, WhyNotLabel(text));
  }
  template <typename Cells>
  bool ReadWeight(Cells& cells, Row& row) {
    return !weight_ || SetWeight(Trim(cells[*weight_]), row);
  }

  // Adds the features of a cell, or one item of a list, to the open row.
  bool AddCell(uint32_t cell, absl::string_view text, FeatureRows& features);
  bool AddItem(uint32_t cell, absl::string_view text, FeatureRows& features);
  // Sets key `k` of the row that `batch` gets next.
  void SetKey(size_t k, absl::string_view text, RowBatch& batch) const;

 private:
  std::optional<double> ReadCount(uint32_t cell, absl::string_view text);
  bool SetCounts(double clicks, absl::string_view shown, Row& row);
  bool SetWeight(absl::string_view text, Row& row);
  bool AddNumber(uint32_t cell, absl::string_view text, FeatureRows& features);
  bool Fail(size_t cell, std::string cause);

  const FileLayout& layout_;
  const bool names_;
  std::optional<uint32_t> label_, impressions_, weight_, id_;
  std::vector<FeatureColumn> columns_;  // By cell.
  std::deque<BucketHasher> buckets_;
  BadRow fault_;
};

}  // namespace ftrl

#endif  // FTRL_IO_TABLES_CELL_READER_H_
