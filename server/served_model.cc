#include "server/served_model.h"

#include <sys/stat.h>

#include <new>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "server/inference_protocol.h"
#include "server/request_scorer.h"

namespace ftrl {
namespace {

std::string InputsOf(const ModelEdition& edition) {
  const Schema& schema = edition.scorer.schema();
  const Format format = schema.dialect().format();
  return IsTable(format) ? ModelMetadata("", schema)
                         : std::string(FormatName(format));
}

}  // namespace

std::shared_ptr<const ModelEdition> ServedModel::edition() const {
  const std::lock_guard lock(mutex_);
  return edition_;
}

ServedModel::Stamp ServedModel::StampNow() const {
  struct stat info = {};
  if (stat(path_.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) return {};
  const auto nanoseconds = [](timespec time) {
    return absl::ToUnixNanos(absl::TimeFromTimespec(time));
  };
  return {static_cast<int64_t>(info.st_dev), static_cast<int64_t>(info.st_ino),
          info.st_size, nanoseconds(info.st_mtim), nanoseconds(info.st_ctim)};
}

absl::Status ServedModel::Load(int threads) {
  tried_ = StampNow();
  if (tried_ == Stamp())
    return absl::NotFoundError(absl::StrCat("cannot load ", Printable(path_),
                                            ": there is no such regular file"));
  FTRL_ASSIGN_OR_RETURN(Scorer scorer,
                        Scorer::Load(path_, threads, ModelNeeds::kWeights));
  FTRL_RETURN_IF_ERROR(Located("cannot serve " + Printable(path_),
                               RequestScorer::Create(scorer).status()));
  const std::string fingerprint =
      absl::StrFormat("%016x", scorer.header().footer().fingerprint());
  const std::shared_ptr<const ModelEdition> old = edition();
  const auto loaded = std::make_shared<ModelEdition>(
      ModelEdition{std::move(scorer), fingerprint,
                   absl::FromUnixNanos(tried_[3]), old ? old->reloads + 1 : 0});
  const std::lock_guard lock(mutex_);
  edition_ = loaded;
  return absl::OkStatus();
}

void ServedModel::Follow(bool forced, Observer& observer) {
  if (!forced && StampNow() == tried_) return;
  const std::shared_ptr<const ModelEdition> old = edition();
  absl::Status status;
  try {
    // The other cores are serving.
    status = Load(1);
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("out of memory");
  }
  if (status.ok() && InputsOf(*old) != InputsOf(*edition()))
    observer.Warn("the new " + name_ +
                  " takes other columns or another format, so its clients may "
                  "need to change");
  if (status.ok())
    return observer.Note(absl::StrCat("reloaded ", name_, ": fingerprint ",
                                      edition()->fingerprint));
  ++failed_reloads_;
  observer.Warn(absl::StrCat("the reload of ", name_, " failed, so ",
                             edition()->fingerprint,
                             " is still served: ", status.message()));
}

}  // namespace ftrl
