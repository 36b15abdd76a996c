// Migrates the schemas of files that earlier releases wrote.

#ifndef FTRL_IO_ROWS_SCHEMA_UPGRADE_H_
#define FTRL_IO_ROWS_SCHEMA_UPGRADE_H_

#include <cstdint>

#include "io/input.pb.h"

namespace ftrl {

// Converts `schema`, from a model or an export of format `version`, to the
// current version. The result reads rows exactly as the original did.
void UpgradeSchema(uint32_t version, Schema& schema);

// Does the same for the schema of a packed file.
void UpgradePackedSchema(uint32_t version, Schema& schema);

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_SCHEMA_UPGRADE_H_
