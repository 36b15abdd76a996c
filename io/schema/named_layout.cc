#include "io/schema/named_layout.h"

#include <algorithm>
#include <memory>

#include "io/schema/dialects.h"
#include "io/schema/open_schema.h"

namespace ftrl {

absl::Status LayOutNamedRows(const Schema& schema, FileLayout& layout) {
  layout.reading_rule = schema.reading_rule();
  layout.columns = {schema.columns().begin(), schema.columns().end()};
  const auto parts = std::stable_partition(
      layout.columns.begin(), layout.columns.end(), [](const Column& column) {
        return column.source() != Column::TIME_PART;
      });
  layout.cells = parts - layout.columns.begin();
  layout.names_columns = schema.open() || !schema.role_globs().empty();
  layout.late_roles = RolesOfUnlisted(schema);
  layout.awaited = std::make_shared<AwaitedNames>();
  return ApplyDialect(schema.dialect(), layout);
}

}  // namespace ftrl
