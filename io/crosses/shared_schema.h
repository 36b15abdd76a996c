// SharedSchema is an immutable schema. Parse workers, scorers and successive
// calls share it, so that its crosses are planned only once.

#ifndef FTRL_IO_CROSSES_SHARED_SCHEMA_H_
#define FTRL_IO_CROSSES_SHARED_SCHEMA_H_

#include <memory>

#include "absl/status/statusor.h"
#include "io/input.pb.h"

namespace ftrl {

class CrossPlan;

// Thread-safe and cheap to copy.
class SharedSchema {
 public:
  explicit SharedSchema(Schema schema = {});

  const Schema& operator*() const { return *schema_; }
  const Schema* operator->() const { return schema_; }

  // Returns a copy of this object if `schema` equals it, which keeps the cross
  // plan. Otherwise returns a new SharedSchema.
  SharedSchema ChangedTo(Schema schema) const;
  bool Equals(const Schema& schema) const;

  // Returns the plan of the schema's crosses, which the first call builds.
  absl::StatusOr<std::shared_ptr<const CrossPlan>> cross_plan() const;

 private:
  struct State;

  std::shared_ptr<State> state_;
  const Schema* schema_;
};

}  // namespace ftrl

#endif  // FTRL_IO_CROSSES_SHARED_SCHEMA_H_
