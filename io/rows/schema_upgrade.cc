#include "io/rows/schema_upgrade.h"

namespace ftrl {

void UpgradeSchema(uint32_t version, Schema& schema) {
  if (version >= 4) return;
  const bool is_table = !schema.columns().empty();
  const bool second_rule = schema.reading_rule() == 2;
  if (is_table && second_rule) schema.set_float32_exponents(true);
  if (!is_table && !second_rule) schema.set_sums_unnamed_values(true);
  schema.clear_reading_rule();
  schema.mutable_dialect()->clear_encoding();
}

void UpgradePackedSchema(uint32_t version, Schema& schema) {
  if (version >= 4) return;
  // Only the blocks said which rule they needed, but version 2 always had
  // rule 2.
  schema.set_reading_rule(version == 1 ? 1 : 2);
  UpgradeSchema(version, schema);
}

}  // namespace ftrl
