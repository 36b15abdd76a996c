// The C interface of ftrl. See docs/c-api.md for a guide, and examples/score.c
// for a complete program.
//
// The library keeps no global state, installs no signal handler, and prints
// only in ftrl_main. Each function that can fail returns a status, and leaves a
// message in its context. After a failure, its outputs and the handles that it
// would have changed are as they were before.

#ifndef FTRL_CAPI_FTRL_H_
#define FTRL_CAPI_FTRL_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(readability-identifier-naming, performance-enum-size): this is C.

// Later releases may add error codes.
typedef enum ftrl_status {
  FTRL_OK = 0,
  FTRL_ERROR_USAGE = 1,      // An argument or option is wrong.
  FTRL_ERROR_DATA = 2,       // Rows or a model are invalid or unsuitable.
  FTRL_ERROR_TYPE = 3,       // A column has a type that cannot be read.
  FTRL_ERROR_NOT_FOUND = 4,  // A file does not exist.
  FTRL_ERROR_SYSTEM = 5,     // Any other error of the operating system.
  FTRL_ERROR_MEMORY = 6,
  FTRL_STOPPED = 7,
} ftrl_status;

// Returns the library's version, such as "0.2.0".
const char* ftrl_version(void);

// Contexts. A context holds the callbacks and the results of calls. Only one
// thread at a time may use it, except to stop or reload. Strings and arrays
// that it returns stay valid until its next call that returns a status.

typedef struct ftrl_context ftrl_context;

// Returns null if memory has run out. Every `free` function accepts null.
ftrl_context* ftrl_context_new(void);
void ftrl_context_free(ftrl_context* context);

// Returns why the last call failed, or an empty string if it succeeded.
const char* ftrl_context_message(const ftrl_context* context);
// Returns what `--json` would print for the last call, or an empty string if it
// has no such result.
const char* ftrl_context_result(const ftrl_context* context);

// Makes the running call, or else the next one that reads rows, end soon with
// FTRL_STOPPED. Any thread or signal handler may call it.
void ftrl_context_stop(ftrl_context* context);
// Makes a `serve` command under ftrl_main reload its models. Any thread or
// signal handler may call it.
void ftrl_context_reload(ftrl_context* context);

typedef enum ftrl_event_kind {
  FTRL_NOTE = 0,
  FTRL_WARNING = 1,
  FTRL_PROGRESS = 2,
} ftrl_event_kind;

typedef struct ftrl_event {
  ftrl_event_kind kind;
  const char* message;
  // These are for FTRL_PROGRESS. The last two are NaN if they are unknown.
  uint64_t rows;
  double log_loss;
  double fraction;
} ftrl_event;

// Receives notes, warnings and progress. It runs on the thread that made the
// call, and must not use that call's model.
typedef void (*ftrl_listener)(void* data, const ftrl_event* event);
void ftrl_context_listen(ftrl_context* context, ftrl_listener listener,
                         void* data);

struct ArrowArrayStream;

// Fills `stream` with the record batches of the table `name`, starting at its
// first row, sets `rows` if their number is known, and returns 0 on success.
// The library may call it, and read the stream, from any thread.
typedef int (*ftrl_arrow_opener)(void* data, const char* name,
                                 struct ArrowArrayStream* stream,
                                 int64_t* rows);

// Enables reading Parquet files. `open` is called with the path of each.
void ftrl_context_read_parquet(ftrl_context* context, ftrl_arrow_opener open,
                               void* data);

// Sets `files` to the real paths of the live files of the table in `folder`,
// oldest first, and returns 0 on success. `kind` is "Delta" or "Iceberg". The
// list must end with a null, and stay valid until the next call.
typedef int (*ftrl_table_lister)(void* data, const char* kind,
                                 const char* folder, const char* const** files);

// Enables reading Delta and Iceberg tables, which are otherwise refused.
void ftrl_context_list_tables(ftrl_context* context, ftrl_table_lister list,
                              void* data);

// Rows. The caller's arrays are not copied, and must outlive the handle.

typedef struct ftrl_rows ftrl_rows;

// Makes rows from files, folders or pipes. `paths` must end with a null.
ftrl_status ftrl_rows_from_files(ftrl_context* context,
                                 const char* const* paths, ftrl_rows** rows);

// Makes rows from a CSR matrix, in which row r has the entries from offsets[r]
// up to offsets[r + 1]. `index_bits` is 32 or 64, for int32_t or int64_t
// indices. The features are the same as for LIBSVM text with those indices. NaN
// means a missing value.
ftrl_status ftrl_rows_from_sparse(ftrl_context* context, size_t row_count,
                                  const int64_t* offsets, const void* indices,
                                  int index_bits, const float* values,
                                  ftrl_rows** rows);
// Does the same for a dense matrix in row-major order.
ftrl_status ftrl_rows_from_dense(ftrl_context* context, size_t row_count,
                                 size_t column_count, const float* values,
                                 ftrl_rows** rows);

// Makes rows from an Arrow stream, which can be read only once. On success the
// handle takes ownership of `stream`.
ftrl_status ftrl_rows_from_arrow(ftrl_context* context,
                                 struct ArrowArrayStream* stream,
                                 ftrl_rows** rows);
// Makes rows from an Arrow table that `open` opens again for each pass.
ftrl_status ftrl_rows_from_arrow_opener(ftrl_context* context,
                                        ftrl_arrow_opener open, void* data,
                                        ftrl_rows** rows);

// Sets the label (1 for a positive; 0 or -1 for a negative) and the weight of
// each of the `count` rows of a matrix or table. Either array may be null.
ftrl_status ftrl_rows_set_labels(ftrl_context* context, ftrl_rows* rows,
                                 const float* labels, const float* weights,
                                 size_t count);

// Sets log-odds to add to each row's margin. A model that was trained with base
// margins refuses rows that have none.
ftrl_status ftrl_rows_set_base_margins(ftrl_context* context, ftrl_rows* rows,
                                       const float* margins, size_t count);

// Sets the group of each row, which `--group=qid` then refers to.
ftrl_status ftrl_rows_set_groups(ftrl_context* context, ftrl_rows* rows,
                                 const int64_t* groups, size_t count);

void ftrl_rows_free(ftrl_rows* rows);

// Lets options such as `--validation`, `--reference` and `--calibrate` give
// `name` in place of a path, in later calls with this context. The rows must be
// a matrix or a table. The handle may be freed, but its arrays must stay valid
// for those calls.
ftrl_status ftrl_context_name_rows(ftrl_context* context, const char* name,
                                   const ftrl_rows* rows);

// Models. Any number of threads may use a model at once. ftrl_update waits for
// the calls that came before it, and later calls wait for it.
//
// `options` is null, or lists flags of the command of the same name, such as
// {"--alpha=0.05", "--bucket=price", NULL}.

typedef struct ftrl_model ftrl_model;

// These set `model` to a new model, which the caller must free. Roles and rates
// that the options leave open are chosen from the first rows. Where the command
// would exit with 3, as for a column that gives away the label, they return
// FTRL_ERROR_DATA.
ftrl_status ftrl_train(ftrl_context* context, const ftrl_rows* rows,
                       const char* const* options, ftrl_model** model);
ftrl_status ftrl_tune(ftrl_context* context, const ftrl_rows* rows,
                      const char* const* options, ftrl_model** model);
// Continues training `model` in place, as `train --init` would. A long update
// copies the table, so that a failure can be undone. The result has no
// fingerprint; ftrl_inspect gives that.
ftrl_status ftrl_update(ftrl_context* context, ftrl_model* model,
                        const ftrl_rows* rows, const char* const* options);

// Sets `scores` to `count` numbers that the context owns: each row's
// probability, or its log-odds with `--margin`, followed by any
// `--contributions`. With `--output`, it writes the command's text to that file
// instead, and `count` is 0.
ftrl_status ftrl_predict(ftrl_context* context, const ftrl_model* model,
                         const ftrl_rows* rows, const char* const* options,
                         const double** scores, size_t* count);
// Measures the model. A failed release gate is not an error; it is reported in
// ftrl_context_result.
ftrl_status ftrl_eval(ftrl_context* context, const ftrl_model* model,
                      const ftrl_rows* rows, const char* const* options);
// Checks the rows for drift, which is likewise reported in the result and is
// not an error. Without `--reference`, the rows are compared with the counts
// that the model stores.
ftrl_status ftrl_check(ftrl_context* context, const ftrl_model* model,
                       const ftrl_rows* rows, const char* const* options);

// Lets `--baseline` give `name` in place of a path, in later calls with this
// context. It copies the model's weights.
ftrl_status ftrl_context_name_model(ftrl_context* context, const char* name,
                                    const ftrl_model* model);

// Describes the model. `rows` takes the place of `--data`, and may be null.
ftrl_status ftrl_inspect(ftrl_context* context, const ftrl_model* model,
                         const ftrl_rows* rows, const char* const* options);
ftrl_status ftrl_export(ftrl_context* context, const ftrl_model* model,
                        const char* path, const char* const* options);
ftrl_status ftrl_pack(ftrl_context* context, const ftrl_rows* rows,
                      const char* path, const char* const* options);

// These load a model, a checkpoint or an export. If the learning state does not
// fit in memory, they keep only the weights and give a warning; ftrl_save and
// ftrl_update then fail with FTRL_ERROR_MEMORY.
ftrl_status ftrl_load(ftrl_context* context, const char* path,
                      ftrl_model** model);
ftrl_status ftrl_load_bytes(ftrl_context* context, const void* bytes,
                            size_t size, ftrl_model** model);
// Stores the names of the labels 0 and 1, as a JSON list. They are saved with
// the model, and ftrl_inspect returns them. Do not call it on a model that has
// scorers.
ftrl_status ftrl_set_classes(ftrl_context* context, ftrl_model* model,
                             const char* classes);

// Saves the model atomically. A model that was loaded from an export is saved
// as an export. It refuses to replace a file of another kind.
ftrl_status ftrl_save(ftrl_context* context, const ftrl_model* model,
                      const char* path);
// Sets `bytes` to the contents of that file, in memory that the context owns.
ftrl_status ftrl_save_bytes(ftrl_context* context, const ftrl_model* model,
                            const void** bytes, size_t* size);

void ftrl_model_free(ftrl_model* model);

// Scoring single rows. Each thread needs its own scorer. Scorers share the
// model's weights and keep them alive. Do not update a model that has scorers.

typedef struct ftrl_scorer ftrl_scorer;

// One feature of a row. A category or an item of a list has a name, and usually
// the value 1. A numeric column, a bucketed column or a base margin has an
// empty name, and its number as the value. An element of a list of numbers has
// a name such as `[3]`. A time is given either as the name, in the format of
// the training files, or as a Unix time in the value.
typedef struct ftrl_feature {
  const char* field;
  size_t field_size;
  const char* name;
  size_t name_size;
  double value;
} ftrl_feature;

ftrl_status ftrl_scorer_new(ftrl_context* context, const ftrl_model* model,
                            ftrl_scorer** scorer);
// Scores one row, with exactly the result of `predict`. Either output may be
// null. It takes no lock, and allocates only for an error, a row larger than
// any before, or a namespace that the scorer has not seen recently. For a model
// of JSON Lines, a new key that nearly matches a learned key which the row
// lacks is an error, and so is a list where a single number was learned.
ftrl_status ftrl_score(ftrl_context* context, ftrl_scorer* scorer,
                       const ftrl_feature* features, size_t count,
                       float* probability, double* margin);
// Scores many rows that all have the `shared` features in addition to their
// own. The results are exactly those of ftrl_score, but the shared features are
// hashed and looked up only once. Row r has `features` from offsets[r] up to
// offsets[r + 1], and must have no column that `shared` has. Each output must
// have room for `row_count` numbers, or be null.
ftrl_status ftrl_score_candidates(ftrl_context* context, ftrl_scorer* scorer,
                                  const ftrl_feature* shared,
                                  size_t shared_count,
                                  const ftrl_feature* features,
                                  const size_t* offsets, size_t row_count,
                                  float* probabilities, double* margins);

void ftrl_scorer_free(ftrl_scorer* scorer);

// Runs a command line, printing as the program does, and returns its exit
// status, which is 128 if it was stopped. `arguments` must end with a null, and
// does not include the program's name.
int ftrl_main(ftrl_context* context, const char* const* arguments);

// NOLINTEND(readability-identifier-naming, performance-enum-size)

#ifdef __cplusplus
}
#endif

#endif  // FTRL_CAPI_FTRL_H_
