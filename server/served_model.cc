#include "server/served_model.h"

#include <sys/stat.h>

#include <algorithm>
#include <new>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "server/inference_protocol.h"
#include "server/request_scorer.h"

namespace ftrl {
namespace {

// Returns text that differs between two versions if their inputs differ.
std::string DescribeInputs(const ModelVersion& version) {
  const Schema& schema = version.scorer.schema();
  const Format format = schema.dialect().format();
  return IsTable(format) ? ModelMetadata("", schema)
                         : std::string(FormatName(format));
}

// Returns `schema` with the columns that only `earlier` has added as ignored
// columns.
Schema WithDroppedColumns(const Schema& earlier, Schema schema) {
  // An open schema already accepts any key, and a token format has no columns.
  if (schema.open() || schema.columns().empty()) return schema;
  const auto add_missing = [](const auto& from, auto& to) {
    HashSet<std::string> names;
    for (const Column& column : to) names.insert(column.name());
    for (const Column& column : from) {
      if (column.source() == Column::TIME_PART ||
          !names.insert(column.name()).second)
        continue;
      Column& ignored = *to.Add();
      ignored.set_name(column.name());
      ignored.set_role(Column::IGNORED);
    }
  };
  auto globs = earlier.role_globs();
  if (earlier.open()) globs.Add()->set_name("*");
  add_missing(earlier.columns(), *schema.mutable_columns());
  add_missing(globs, *schema.mutable_role_globs());
  return schema;
}

}  // namespace

std::shared_ptr<const ModelVersion> ServedModel::version() const {
  const std::lock_guard lock(mutex_);
  return version_;
}

ServedModel::FileStamp ServedModel::ReadStamp() const {
  struct stat info = {};
  if (stat(path_.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) return {};
  return {info.st_dev, info.st_ino, info.st_size,
          absl::TimeFromTimespec(info.st_mtim),
          absl::TimeFromTimespec(info.st_ctim)};
}

absl::Status ServedModel::Load(int threads) {
  last_tried_ = ReadStamp();
  if (last_tried_ == FileStamp())
    return absl::NotFoundError(absl::StrCat("cannot load ", Printable(path_),
                                            ": there is no such regular file"));
  FTRL_ASSIGN_OR_RETURN(Scorer scorer,
                        Scorer::Load(path_, threads, ModelNeeds::kWeights));
  const std::shared_ptr<const ModelVersion> old = version();
  Schema request_schema =
      WithDroppedColumns(old ? old->request_schema : Schema(), scorer.schema());
  CountedColumns columns(scorer);
  FTRL_RETURN_IF_ERROR(WithContext(
      "cannot serve " + Printable(path_),
      RequestScorer::Create(scorer, request_schema, columns, Effort::kQuick)
          .status()));
  const std::string fingerprint =
      absl::StrFormat("%016x", scorer.header().footer().fingerprint());
  const auto loaded = std::make_shared<ModelVersion>(ModelVersion{
      std::move(scorer), std::move(request_schema), std::move(columns),
      fingerprint, last_tried_.modified, old ? old->reloads + 1 : 0});
  const std::lock_guard lock(mutex_);
  version_ = loaded;
  return absl::OkStatus();
}

void ServedModel::ReloadIfChanged(bool forced, Observer& observer) {
  const bool is_retry = !forced && ReadStamp() == last_tried_;
  const absl::Time start = absl::Now();
  if (is_retry && start < retry_at_) return;
  retry_at_ = absl::InfiniteFuture();
  const std::shared_ptr<const ModelVersion> old = version();
  absl::Status status;
  try {
    // Use one thread, because the other cores are serving requests.
    status = Load(1);
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    status = absl::InternalError(error.what());
  }
  if (status.ok()) {
    if (DescribeInputs(*old) != DescribeInputs(*version()))
      observer.Warn("the new " + name_ +
                    " takes different columns or a different format, so its "
                    "clients may need to change");
    return observer.Note(absl::StrCat("reloaded ", name_, ": fingerprint ",
                                      version()->fingerprint));
  }
  // Back off so that retrying a bad file takes at most a twentieth of a core.
  retry_at_ =
      absl::Now() + std::max(absl::Seconds(1), 20 * (absl::Now() - start));
  if (is_retry) return;
  ++failed_reloads_;
  observer.Warn(absl::StrCat("the reload of ", name_, " failed, so ",
                             version()->fingerprint,
                             " is still served: ", status.message()));
}

}  // namespace ftrl
