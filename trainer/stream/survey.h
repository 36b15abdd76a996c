// Looks at the first rows for the mistakes that give a bad model in silence.

#ifndef FTRL_TRAINER_STREAM_SURVEY_H_
#define FTRL_TRAINER_STREAM_SURVEY_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/base/hash_tables.h"
#include "io/observer.h"
#include "io/reader/parser_cache.h"
#include "trainer/stream/column_look.h"

namespace ftrl {

class Survey {
 public:
  // `schema` must outlive the survey. `stored`, which may be null, is that of a
  // model, whose features keep their roles.
  Survey(const Schema& schema, const Schema* stored,
         const InputOptions& options, uint32_t passes);

  // Takes in each block until it has seen enough, and marks that last one. The
  // sample depends on the rows alone. Another thread may call Report once the
  // mark has reached it.
  void Look(Block& block);

  void Report(Observer& observer) const;

 private:
  struct FieldSample {
    void AddFeature(bool label, uint64_t hash, absl::string_view name,
                    float value);
    uint64_t filled() const { return filled_rows[0] + filled_rows[1]; }

    std::array<uint64_t, 2> filled_rows = {};  // By label.
    uint64_t last_row = ~uint64_t{0};
    uint64_t features = 0;
    uint64_t large_values = 0;
    uint64_t spoilt_numbers = 0;
    bool is_list = false;
    uint64_t bracketed_items = 0;
    bool has_hive_null = false;
    bool has_hive_list = false;
    std::array<std::optional<uint64_t>, 2> last_hashes;  // By label.
    bool varies = false;                                 // Within a class.
    // For category columns, in the first rows.
    bool is_category = false;
    ColumnLook look;
  };

  bool WantsMore() const;
  void AddRow(const Row& row);
  bool Leaks(const FieldSample& field) const;
  bool CopiesLabel(const FieldSample& field) const;
  Column::Role RoleOf(size_t field) const;
  void ReportUnseenFields(Observer& observer) const;

  const Schema& schema_;
  const uint32_t passes_;
  const LateRoles roles_;
  const GlobList stated_categories_;
  HashSet<absl::string_view> derived_;  // Columns that are no cells.
  HashSet<std::string> fixed_roles_;
  ParserCache parsers_;
  RowBatch batch_;
  FeatureRows features_;
  std::vector<FieldSample> samples_;   // By field.
  std::array<uint64_t, 2> rows_ = {};  // By label.
  uint64_t feature_count_ = 0;
  uint64_t heavy_rows_ = 0;
  uint64_t aggregated_rows_ = 0;
  bool done_ = false;
};

}  // namespace ftrl

#endif  // FTRL_TRAINER_STREAM_SURVEY_H_
