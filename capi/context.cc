// The C functions for contexts and rows.

#include <cmath>
#include <utility>

#include "capi/handles.h"
#include "io/base/text.h"
#include "io/base/version.h"
#include "io/memory/arrow_rows.h"
#include "io/memory/matrix_rows.h"

namespace ftrl {
namespace {

void Notify(const ftrl_context& context, ftrl_event_kind kind,
            const std::string& text, const Progress& progress = {}) {
  const ftrl_event event = {kind, text.c_str(), progress.rows,
                            progress.log_loss.value_or(NAN),
                            progress.fraction.value_or(NAN)};
  if (context.listener != nullptr)
    context.listener(context.listener_data, &event);
}

// The Python package looks for this text to raise its callback's exception.
constexpr absl::string_view kCallbackFailed = " cannot be opened as a table";

// Adapts a C callback. Returns null if `open` is null.
ArrowOpener WrapOpener(ftrl_arrow_opener open, void* data) {
  if (open == nullptr) return nullptr;
  return [=](const std::string& name, ArrowArrayStream& stream, int64_t& rows) {
    return open(data, name.c_str(), &stream, &rows) == 0
               ? absl::OkStatus()
               : DataError("it", kCallbackFailed);
  };
}

// Creates a handle, and stores it in `rows` if `fill` succeeds on it.
template <typename Fill>
ftrl_status MakeRows(ftrl_context* context,
                     std::initializer_list<const void*> needed,
                     ftrl_rows** rows, const Fill& fill) {
  return Guarded(context, needed, [&] {
    if (rows == nullptr) return UsageError("an argument is null");
    auto made = std::make_unique<ftrl_rows>();
    FTRL_RETURN_IF_ERROR(fill(*made));
    *rows = made.release();
    return absl::OkStatus();
  });
}

}  // namespace

ftrl_status Fail(ftrl_context& context, const absl::Status& status) noexcept {
  try {
    context.message = std::string(status.message());
  } catch (const std::bad_alloc&) {
    return FTRL_ERROR_MEMORY;
  }
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return FTRL_ERROR_USAGE;
    case absl::StatusCode::kUnimplemented:
      return FTRL_ERROR_TYPE;
    case absl::StatusCode::kNotFound:
      return FTRL_ERROR_NOT_FOUND;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kAborted:
      return FTRL_ERROR_SYSTEM;
    case absl::StatusCode::kResourceExhausted:
      return FTRL_ERROR_MEMORY;
    case absl::StatusCode::kCancelled:
      context.stop = false;
      return FTRL_STOPPED;
    default:
      return FTRL_ERROR_DATA;
  }
}

std::vector<std::string> Words(const char* const* list) {
  std::vector<std::string> words;
  while (list != nullptr && *list != nullptr) words.emplace_back(*list++);
  return words;
}

InputPath InputOf(const ftrl_rows& rows) {
  if (rows.matrix) return MatrixInput(*rows.matrix, rows.targets);
  return ArrowInput(
      {"the table", rows.reopens ? std::optional(kNominalSize) : std::nullopt},
      rows.table, rows.targets);
}

}  // namespace ftrl

void ftrl_context::Note(absl::string_view text) {
  ftrl::Notify(*this, FTRL_NOTE, std::string(text));
}

void ftrl_context::Warn(absl::string_view text) {
  ftrl::Notify(*this, FTRL_WARNING, std::string(text));
}

void ftrl_context::Advance(const ftrl::Progress& progress) {
  ftrl::Notify(*this, FTRL_PROGRESS, "", progress);
}

const char* ftrl_version() { return ftrl::kVersion; }

ftrl_context* ftrl_context_new() { return new (std::nothrow) ftrl_context(); }

void ftrl_context_free(ftrl_context* context) { delete context; }

const char* ftrl_context_message(const ftrl_context* context) {
  return context != nullptr ? context->message.c_str() : "the context is null";
}

const char* ftrl_context_result(const ftrl_context* context) {
  return context != nullptr ? context->result.c_str() : "";
}

void ftrl_context_stop(ftrl_context* context) {
  if (context != nullptr) context->stop = true;
}

void ftrl_context_reload(ftrl_context* context) {
  if (context != nullptr) context->reload = true;
}

void ftrl_context_listen(ftrl_context* context, ftrl_listener listener,
                         void* data) {
  if (context == nullptr) return;
  context->listener = listener;
  context->listener_data = data;
}

void ftrl_context_read_parquet(ftrl_context* context, ftrl_arrow_opener open,
                               void* data) {
  if (context != nullptr)
    context->catalog.open_parquet = ftrl::WrapOpener(open, data);
}

void ftrl_context_list_tables(ftrl_context* context, ftrl_table_lister list,
                              void* data) {
  if (context == nullptr) return;
  context->catalog.list_table = nullptr;
  if (list == nullptr) return;
  context->catalog.list_table = [=](const std::string& kind,
                                    const std::string& folder)
      -> absl::StatusOr<std::vector<std::string>> {
    const char* const* files = nullptr;
    if (list(data, kind.c_str(), folder.c_str(), &files) == 0)
      return ftrl::Words(files);
    return ftrl::DataError(ftrl::Printable(folder), ftrl::kCallbackFailed);
  };
}

ftrl_status ftrl_rows_from_files(ftrl_context* context,
                                 const char* const* paths, ftrl_rows** rows) {
  return ftrl::MakeRows(context, {paths}, rows, [&](ftrl_rows& made) {
    made.files = ftrl::Words(paths);
    return made.files.empty() ? ftrl::UsageError("no input file was named")
                              : absl::OkStatus();
  });
}

ftrl_status ftrl_rows_from_sparse(ftrl_context* context, size_t row_count,
                                  const int64_t* offsets, const void* indices,
                                  int index_bits, const float* values,
                                  ftrl_rows** rows) {
  return ftrl::MakeRows(
      context, {offsets, indices, values}, rows, [&](ftrl_rows& made) {
        made.matrix = {row_count, 0, values, offsets};
        if (index_bits == 32) {
          made.matrix->indices = static_cast<const int32_t*>(indices);
        } else if (index_bits == 64) {
          made.matrix->wide_indices = static_cast<const int64_t*>(indices);
        } else {
          return ftrl::UsageError("index_bits must be 32 or 64");
        }
        return absl::OkStatus();
      });
}

ftrl_status ftrl_rows_from_dense(ftrl_context* context, size_t row_count,
                                 size_t column_count, const float* values,
                                 ftrl_rows** rows) {
  return ftrl::MakeRows(context, {values}, rows, [&](ftrl_rows& made) {
    made.matrix = {row_count, column_count, values};
    return absl::OkStatus();
  });
}

ftrl_status ftrl_rows_from_arrow(ftrl_context* context,
                                 ArrowArrayStream* stream, ftrl_rows** rows) {
  return ftrl::MakeRows(context, {stream}, rows, [&](ftrl_rows& made) {
    const auto held = std::make_shared<ftrl::Owned<ArrowArrayStream>>();
    made.table = [held](const std::string&, ArrowArrayStream& out, int64_t&) {
      out = std::exchange<ArrowArrayStream>(*held, {});
      return absl::OkStatus();
    };
    std::swap<ArrowArrayStream>(*held, *stream);
    return absl::OkStatus();
  });
}

ftrl_status ftrl_rows_from_arrow_opener(ftrl_context* context,
                                        ftrl_arrow_opener open, void* data,
                                        ftrl_rows** rows) {
  return ftrl::MakeRows(context, {reinterpret_cast<const void*>(open)}, rows,
                        [&](ftrl_rows& made) {
                          made.table = ftrl::WrapOpener(open, data);
                          made.reopens = true;
                          return absl::OkStatus();
                        });
}

ftrl_status ftrl_rows_set_labels(ftrl_context* context, ftrl_rows* rows,
                                 const float* labels, const float* weights,
                                 size_t count) {
  return ftrl::Guarded(context, {rows}, [&] {
    if (!rows->files.empty())
      return ftrl::UsageError(
          "labels and weights cannot be passed separately for files. Name "
          "their columns with --label and --weight");
    rows->targets.labels = rows->targets.weights = std::nullopt;
    if (labels != nullptr) rows->targets.labels.emplace(labels, count);
    if (weights != nullptr) rows->targets.weights.emplace(weights, count);
    return absl::OkStatus();
  });
}

ftrl_status ftrl_rows_set_base_margins(ftrl_context* context, ftrl_rows* rows,
                                       const float* margins, size_t count) {
  return ftrl::Guarded(context, {rows, margins}, [&] {
    if (!rows->files.empty())
      return ftrl::UsageError(
          "base margins cannot be passed separately for files. Name their "
          "column with --base-margin");
    rows->targets.base_margins.emplace(margins, count);
    return absl::OkStatus();
  });
}

ftrl_status ftrl_rows_set_groups(ftrl_context* context, ftrl_rows* rows,
                                 const int64_t* groups, size_t count) {
  return ftrl::Guarded(context, {rows, groups}, [&] {
    if (!rows->files.empty())
      return ftrl::UsageError(
          "groups cannot be passed separately for files. Name their column "
          "with --group");
    rows->targets.groups.emplace(groups, count);
    return absl::OkStatus();
  });
}

ftrl_status ftrl_context_name_rows(ftrl_context* context, const char* name,
                                   const ftrl_rows* rows) {
  return ftrl::Guarded(context, {name, rows}, [&] {
    if (!rows->files.empty())
      return ftrl::UsageError(
          "only rows in memory can be given a name, because files are named by "
          "their paths");
    context->catalog.named_rows.insert_or_assign(name, ftrl::InputOf(*rows));
    return absl::OkStatus();
  });
}

void ftrl_rows_free(ftrl_rows* rows) { delete rows; }
