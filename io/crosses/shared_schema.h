// A schema that no longer changes, so that lanes, scorers and one call after
// another can share it, with the work of planning its crosses.

#ifndef FTRL_IO_CROSSES_SHARED_SCHEMA_H_
#define FTRL_IO_CROSSES_SHARED_SCHEMA_H_

#include <memory>

#include "absl/status/statusor.h"
#include "io/input.pb.h"

namespace ftrl {

class CrossPlan;

// Cheap to copy. Any number of threads may use one.
class SharedSchema {
 public:
  explicit SharedSchema(Schema schema = {});

  const Schema& operator*() const { return *schema_; }
  const Schema* operator->() const { return schema_; }

  // This one, if `schema` is the same, and otherwise a new one.
  SharedSchema Becoming(Schema schema) const;
  bool Equals(const Schema& schema) const;

  // Made by the first call.
  absl::StatusOr<std::shared_ptr<const CrossPlan>> cross_plan() const;

 private:
  struct State;

  std::shared_ptr<State> state_;
  const Schema* schema_;
};

}  // namespace ftrl

#endif  // FTRL_IO_CROSSES_SHARED_SCHEMA_H_
