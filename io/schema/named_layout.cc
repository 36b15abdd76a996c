#include "io/schema/named_layout.h"

#include <algorithm>
#include <memory>

#include "io/schema/dialects.h"
#include "io/schema/open_schema.h"

namespace ftrl {

absl::Status LayOutNamedRows(const Schema& schema, FileLayout& layout) {
  if (schema.needs_base_margins() &&
      std::ranges::count(schema.columns(), Column::BASE_MARGIN,
                         &Column::role) == 0) {
    return UsageError(
        "the model learned on top of an array of base margins, which single "
        "rows cannot bring; train it with the base margins as a column");
  }
  layout.sums_unnamed_values = schema.sums_unnamed_values();
  layout.float32_exponents = schema.float32_exponents();
  layout.columns = {schema.columns().begin(), schema.columns().end()};
  const auto parts = std::stable_partition(
      layout.columns.begin(), layout.columns.end(), [](const Column& column) {
        return column.source() != Column::TIME_PART;
      });
  layout.cells = parts - layout.columns.begin();
  layout.names_columns = schema.open() || !schema.role_globs().empty();
  layout.late_roles = RolesOfUnlisted(schema);
  layout.is_request = true;
  return ApplyDialect(schema.dialect(), layout);
}

}  // namespace ftrl
