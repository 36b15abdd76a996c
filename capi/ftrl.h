// The C interface of ftrl. docs/c-api.md is its guide, and examples/score.c a
// whole program.
//
// The library keeps no global state, installs no signal handler, and prints
// only in ftrl_main. Each function that can fail returns a status, and leaves a
// message in its context; what it was to fill in or change is then as before.

#ifndef FTRL_CAPI_FTRL_H_
#define FTRL_CAPI_FTRL_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(readability-identifier-naming, performance-enum-size): this is C.

// Later releases may add failures.
typedef enum ftrl_status {
  FTRL_OK = 0,
  FTRL_ERROR_USAGE = 1,      // An argument or option is wrong.
  FTRL_ERROR_DATA = 2,       // Rows or a model do not hold what they should.
  FTRL_ERROR_TYPE = 3,       // A column has a type that cannot be read.
  FTRL_ERROR_NOT_FOUND = 4,  // A file is not there.
  FTRL_ERROR_SYSTEM = 5,     // Any other refusal by the operating system.
  FTRL_ERROR_MEMORY = 6,
  FTRL_STOPPED = 7,
} ftrl_status;

// Such as "0.1.0".
const char* ftrl_version(void);

// Contexts. One thread at a time may use one, but to stop or reload. What a
// context gives out lasts until its next call that returns a status.

typedef struct ftrl_context ftrl_context;

// Null if memory has run out. Every `free` function accepts null.
ftrl_context* ftrl_context_new(void);
void ftrl_context_free(ftrl_context* context);

// Why the last call failed; empty if it did not.
const char* ftrl_context_message(const ftrl_context* context);
// What `--json` would print for the last call; empty if it has no such result.
const char* ftrl_context_result(const ftrl_context* context);

// Makes the running call, or else the next one that reads rows, end soon with
// FTRL_STOPPED. Any thread or signal handler may call it.
void ftrl_context_stop(ftrl_context* context);
// Makes a `serve` under ftrl_main load its models again. Likewise from
// anywhere.
void ftrl_context_reload(ftrl_context* context);

typedef enum ftrl_event_kind {
  FTRL_NOTE = 0,
  FTRL_WARNING = 1,
  FTRL_PROGRESS = 2,
} ftrl_event_kind;

typedef struct ftrl_event {
  ftrl_event_kind kind;
  const char* message;
  // Of progress; the last two are NaN where unknown.
  uint64_t rows;
  double log_loss;
  double fraction;
} ftrl_event;

// It is called on the thread of the call, and must not use the call's model.
typedef void (*ftrl_listener)(void* data, const ftrl_event* event);
void ftrl_context_listen(ftrl_context* context, ftrl_listener listener,
                         void* data);

struct ArrowArrayStream;

// Fills `stream` with the record batches of the table `name`, from its first
// row, sets `rows` if it knows them, and returns 0. Any thread may call it, and
// the stream.
typedef int (*ftrl_arrow_opener)(void* data, const char* name,
                                 struct ArrowArrayStream* stream,
                                 int64_t* rows);

// Makes Parquet files readable: `open` is given the path of each.
void ftrl_context_read_parquet(ftrl_context* context, ftrl_arrow_opener open,
                               void* data);

// Sets `files` to the real paths of the live files of the table in `folder`,
// the oldest first, and returns 0. `kind` is "Delta" or "Iceberg". The list
// ends with a null, and must last until the next call.
typedef int (*ftrl_table_lister)(void* data, const char* kind,
                                 const char* folder, const char* const** files);

// Makes the folders of such tables readable. Without it they are refused.
void ftrl_context_list_tables(ftrl_context* context, ftrl_table_lister list,
                              void* data);

// Rows. Arrays are not copied, and must last as long as the handle.

typedef struct ftrl_rows ftrl_rows;

// Files, folders or pipes. The list ends with a null.
ftrl_status ftrl_rows_from_files(ftrl_context* context,
                                 const char* const* paths, ftrl_rows** rows);

// Compressed sparse rows: row r has the entries from offsets[r] up to
// offsets[r + 1]. `index_bits` is 32 or 64, for int32_t or int64_t indices. The
// features are those of LIBSVM text with the same indices. NaN is missing.
ftrl_status ftrl_rows_from_sparse(ftrl_context* context, size_t row_count,
                                  const int64_t* offsets, const void* indices,
                                  int index_bits, const float* values,
                                  ftrl_rows** rows);
// The same, for values that lie row after row.
ftrl_status ftrl_rows_from_dense(ftrl_context* context, size_t row_count,
                                 size_t column_count, const float* values,
                                 ftrl_rows** rows);

// A table that can be read once. On success it has taken over `stream`.
ftrl_status ftrl_rows_from_arrow(ftrl_context* context,
                                 struct ArrowArrayStream* stream,
                                 ftrl_rows** rows);
// A table that `open` starts afresh for each pass.
ftrl_status ftrl_rows_from_arrow_opener(ftrl_context* context,
                                        ftrl_arrow_opener open, void* data,
                                        ftrl_rows** rows);

// Gives a matrix or table a label (1, or 0 or -1) and an importance for each of
// its `count` rows. Either array may be null.
ftrl_status ftrl_rows_set_labels(ftrl_context* context, ftrl_rows* rows,
                                 const float* labels, const float* weights,
                                 size_t count);

// The same for log-odds to add. A model that learns on top of those refuses
// rows that have none.
ftrl_status ftrl_rows_set_base_margins(ftrl_context* context, ftrl_rows* rows,
                                       const float* margins, size_t count);

// The same for the group of each row, which `--group=qid` then refers to.
ftrl_status ftrl_rows_set_groups(ftrl_context* context, ftrl_rows* rows,
                                 const int64_t* groups, size_t count);

void ftrl_rows_free(ftrl_rows* rows);

// In the context's later calls, an option such as `--validation`, `--reference`
// or `--calibrate` may give `name` in place of a path. The rows are a matrix or
// a table. The handle may be freed, but its arrays must last for those calls.
ftrl_status ftrl_context_name_rows(ftrl_context* context, const char* name,
                                   const ftrl_rows* rows);

// Models. Any number of threads may use one at once; ftrl_update waits for the
// calls that came before it, and later ones wait for it.
//
// `options` are the flags of the command of the same name, such as
// {"--alpha=0.05", "--bucket=price", NULL}. It may be null.

typedef struct ftrl_model ftrl_model;

ftrl_status ftrl_train(ftrl_context* context, const ftrl_rows* rows,
                       const char* const* options, ftrl_model** model);
ftrl_status ftrl_tune(ftrl_context* context, const ftrl_rows* rows,
                      const char* const* options, ftrl_model** model);
// As `train --init`, in place. To be able to take back a failure, a long update
// copies the table. The result has no fingerprint; ftrl_inspect gives that.
ftrl_status ftrl_update(ftrl_context* context, ftrl_model* model,
                        const ftrl_rows* rows, const char* const* options);

// Gives each row's probability, or with `--margin` its log-odds, and after it
// any `--contributions`. With
// `--output`, it writes the command's text there and gives none.
ftrl_status ftrl_predict(ftrl_context* context, const ftrl_model* model,
                         const ftrl_rows* rows, const char* const* options,
                         const double** scores, size_t* count);
// A release gate that says no is not a failure; see the result.
ftrl_status ftrl_eval(ftrl_context* context, const ftrl_model* model,
                      const ftrl_rows* rows, const char* const* options);
// Nor is drift. The options must have `--reference`.
ftrl_status ftrl_check(ftrl_context* context, const ftrl_model* model,
                       const ftrl_rows* rows, const char* const* options);

// As ftrl_context_name_rows, for `--baseline`. It takes a copy of the weights.
ftrl_status ftrl_context_name_model(ftrl_context* context, const char* name,
                                    const ftrl_model* model);

// `rows`, which may be null, stands for `--data`.
ftrl_status ftrl_inspect(ftrl_context* context, const ftrl_model* model,
                         const ftrl_rows* rows, const char* const* options);
ftrl_status ftrl_export(ftrl_context* context, const ftrl_model* model,
                        const char* path, const char* const* options);
ftrl_status ftrl_pack(ftrl_context* context, const ftrl_rows* rows,
                      const char* path, const char* const* options);

// These take a model, a checkpoint or an export. Of a table that does not fit
// in memory they keep the weights, with a warning; ftrl_save and ftrl_update
// then fail with FTRL_ERROR_MEMORY.
ftrl_status ftrl_load(ftrl_context* context, const char* path,
                      ftrl_model** model);
ftrl_status ftrl_load_bytes(ftrl_context* context, const void* bytes,
                            size_t size, ftrl_model** model);
// Stores what the labels 0 and 1 are called, as a JSON list. The model's files
// keep it, and ftrl_inspect gives it back. Do not call it on a model that has
// scorers.
ftrl_status ftrl_set_classes(ftrl_context* context, ftrl_model* model,
                             const char* classes);

// The file appears whole or not at all. An export is saved as an export. It
// refuses to replace a file of another kind.
ftrl_status ftrl_save(ftrl_context* context, const ftrl_model* model,
                      const char* path);
ftrl_status ftrl_save_bytes(ftrl_context* context, const ftrl_model* model,
                            const void** bytes, size_t* size);

void ftrl_model_free(ftrl_model* model);

// Scoring one row. Give each thread its own scorer; they share the model's
// weights, and keep them alive. Do not update a model that has scorers.

typedef struct ftrl_scorer ftrl_scorer;

// A category or an item of a list has a name, and usually the value 1. A
// numeric or bucketed column has an empty name, and its number as the value,
// and so has a base margin. An element of a list of numbers has a name such as
// `[3]`. A time is the name, written as in the model's files, or a Unix time is
// the value.
typedef struct ftrl_feature {
  const char* field;
  size_t field_size;
  const char* name;
  size_t name_size;
  double value;
} ftrl_feature;

ftrl_status ftrl_scorer_new(ftrl_context* context, const ftrl_model* model,
                            ftrl_scorer** scorer);
// Gives the bits that `predict` does; either output may be null. It takes no
// lock, and allocates only for an error, a row larger than any before, or a
// namespace that the scorer has not met lately.
ftrl_status ftrl_score(ftrl_context* context, ftrl_scorer* scorer,
                       const ftrl_feature* features, size_t count,
                       float* probability, double* margin);
// Scores many rows that all have the `shared` features too, with the bits of
// ftrl_score, but hashes those and looks up their weights only once. Row r has
// `features` from offsets[r] up to offsets[r + 1], and no column that `shared`
// has. Each output has room for `row_count` numbers, or is null.
ftrl_status ftrl_score_candidates(ftrl_context* context, ftrl_scorer* scorer,
                                  const ftrl_feature* shared,
                                  size_t shared_count,
                                  const ftrl_feature* features,
                                  const size_t* offsets, size_t row_count,
                                  float* probabilities, double* margins);

void ftrl_scorer_free(ftrl_scorer* scorer);

// Runs a command line, printing as the program does, and returns its exit
// status; 128 if it was stopped. `arguments` ends with a null, and leaves out
// the program's name.
int ftrl_main(ftrl_context* context, const char* const* arguments);

// NOLINTEND(readability-identifier-naming, performance-enum-size)

#ifdef __cplusplus
}
#endif

#endif  // FTRL_CAPI_FTRL_H_
