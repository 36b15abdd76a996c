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
  // These files recorded the reading rule only in their blocks, but version 2
  // always used rule 2.
  schema.set_reading_rule(version == 1 ? 1 : 2);
  UpgradeSchema(version, schema);
}

}  // namespace ftrl
