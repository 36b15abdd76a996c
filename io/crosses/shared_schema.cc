#include "io/crosses/shared_schema.h"

#include <mutex>
#include <utility>

#include "io/base/status_macros.h"
#include "io/crosses/cross_plan.h"

namespace ftrl {

struct SharedSchema::State {
  Schema schema;
  std::mutex mutex;  // Guards `cross_plan`.
  std::shared_ptr<const CrossPlan> cross_plan;
};

SharedSchema::SharedSchema(Schema schema)
    : state_(std::make_shared<State>()), schema_(&state_->schema) {
  state_->schema = std::move(schema);
}

SharedSchema SharedSchema::ChangedTo(Schema schema) const {
  return Equals(schema) ? *this : SharedSchema(std::move(schema));
}

bool SharedSchema::Equals(const Schema& schema) const {
  return &schema == schema_ ||
         schema.SerializeAsString() == schema_->SerializeAsString();
}

absl::StatusOr<std::shared_ptr<const CrossPlan>> SharedSchema::cross_plan()
    const {
  const std::lock_guard lock(state_->mutex);
  if (!state_->cross_plan) {
    FTRL_ASSIGN_OR_RETURN(state_->cross_plan, CrossPlan::Of(*schema_));
  }
  return state_->cross_plan;
}

}  // namespace ftrl
