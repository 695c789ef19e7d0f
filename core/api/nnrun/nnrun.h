/* libnnrun: the engine of the nnrun command, as a library. It is C99 and stands alone. One job
 * gives one model, byte for byte, here, in Python and from the command.
 *
 * No function prints, exits, installs a signal handler or lets an exception out. A function that
 * can fail returns a code, leaves its results NULL, and has a message in nnrun_last_error().
 *
 * Text is UTF-8. What the caller passes is only read, and only until the call returns. All zeros is
 * the default of every field, so structs are best written with designated initializers; a later
 * version takes its new fields from `reserved`. A struct that the library hands out may grow at its
 * end.
 *
 * Any thread may call any function. Calls on one model, or on its states, take turns. */
#ifndef NNRUN_NNRUN_H
#define NNRUN_NNRUN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* Of the library that is loaded, such as "0.2.0". */
const char* nnrun_version(void);

/* ---- Errors ---------------------------------------------------------------------------------- */

/* The command's exit statuses. */
typedef int32_t nnrun_code;
enum {
  NNRUN_DONE = 0,
  NNRUN_BAD_INPUT = 2,    /* The call, the job or the data is at fault */
  NNRUN_SYSTEM_ERROR = 3, /* A backend, a device or a disk failed, or memory ran out */
  NNRUN_DIVERGED = 4,     /* Training or a simulation left the finite numbers */
  NNRUN_STOPPED = 128     /* The listener asked for it */
};

/* What the command would print for this thread's latest failure. It lasts until the next one. */
const char* nnrun_last_error(void);

/* ---- Progress, warnings and cancellation ----------------------------------------------------- */

typedef struct nnrun_progress {
  double share;     /* Of the work, from 0 to 1. With a model for each target, of that target's */
  const char* text; /* For a person: "epoch 3/100  loss 0.25  validation 0.31  12 s left" */
  int64_t epoch, epochs;
  double train_loss;
  double validation_loss; /* NaN without validation rows */
} nnrun_progress;

/* The listener, and each of its functions, may be NULL. They are called only on the thread that
 * passed it, during that call, and must return. */
typedef struct nnrun_listener {
  void* context;
  /* What was decided, such as the plan of a training, in whole lines. */
  void (*note)(void* context, const char* lines);
  void (*warn)(void* context, const char* message);
  /* Of a training: its first and its last epoch, and others a tenth of a second apart. */
  void (*progress)(void* context, const nnrun_progress* now);
  /* Asked twenty times a second in a training, and between the pieces of a large prediction. If it
   * isn't 0, the call ends with NNRUN_STOPPED as soon as the device allows. */
  int (*should_stop)(void* context);
  void* reserved[4];
} nnrun_listener;

/* ---- Data ------------------------------------------------------------------------------------ */

enum {
  NNRUN_FLOAT64 = 0,
  NNRUN_FLOAT32 = 1,
  NNRUN_FLOAT16 = 2,
  NNRUN_INT64 = 3,
  NNRUN_INT32 = 4,
  NNRUN_INT16 = 5,
  NNRUN_INT8 = 6,
  NNRUN_UINT64 = 7,
  NNRUN_UINT32 = 8,
  NNRUN_UINT16 = 9,
  NNRUN_UINT8 = 10
};

#define NNRUN_MAX_AXES 6

/* Numbers, of which NaN is a missing one, or texts. */
typedef struct nnrun_array {
  const void* elements;
  int32_t type;
  int32_t axes;
  size_t shape[NNRUN_MAX_AXES];
  const ptrdiff_t* strides; /* In bytes, for each axis. NULL is row-major order without gaps */
  /* With words, the array has one axis and holds texts. An element is a word's index, or negative
   * for a missing text. Without elements, the words are the texts, and NULL is a missing one. */
  const char* const* words;
  size_t word_count;
} nnrun_array;

enum {
  NNRUN_CATEGORIES = 1, /* The column holds categories, even if they look like numbers */
  NNRUN_TARGET = 2      /* It is a target, unless the job names others */
};

typedef struct nnrun_column {
  const char* name;
  nnrun_array cells; /* One axis. Texts are understood as a file's are, so they may be times */
  uint32_t flags;
  /* If it isn't 0, the cells are INT64 times since 1970, and INT64_MIN is a missing one. */
  int64_t ticks_per_second;
  void* reserved[2];
} nnrun_column;

struct ArrowArrayStream; /* Of Arrow's C stream interface */

/* Rows, in one of three forms. A table gives the model of the CSV file with the same values, and
 * arrays give that of .npy files. */
typedef struct nnrun_data {
  const char* name; /* For messages. A job's sources name it in place of a file */
  /* 1. A file of any format that the command reads. A job names its files itself. */
  const char* file;
  /* 2. The inputs, rows first, and for training or scores the targets, which may be texts. They are
   *    read where they lie. Their columns are x1, x2... and y1, y2... */
  const nnrun_array* x;
  const nnrun_array* y;
  /* 3. A table: the columns of a stream's record batches, if there is one, and then these. The
   *    stream is read to its end, and the caller releases it. */
  struct ArrowArrayStream* arrow;
  const nnrun_column* columns;
  size_t column_count;
  void* reserved[4];
} nnrun_data;

/* ---- Training -------------------------------------------------------------------------------- */

typedef struct nnrun_model nnrun_model;

/* A job's key, as the command's --set takes it: {"model.hidden", "[32, 32]"}. */
typedef struct nnrun_setting {
  const char* key;
  const char* value; /* TOML, or else bare text */
} nnrun_setting;

typedef struct nnrun_job {
  const char* file;              /* A job file, or NULL */
  const nnrun_setting* settings; /* They beat the file's keys */
  size_t setting_count;
  const nnrun_data* data; /* In memory, for the sources that name them: {"data.train", "plant"} */
  size_t data_count;
  const char* folder; /* The run folder. With NULL, none is written */
  int32_t overwrite;  /* Whether an earlier run in it may be replaced */
  void* reserved[4];
} nnrun_job;

nnrun_code nnrun_train(const nnrun_job* job, const nnrun_listener* listener, nnrun_model** model);

/* Goes on from the checkpoint in the job's folder, and ends with the model of a run that was never
 * stopped. The job has no file. It has the data that the run had in memory, and any settings that
 * are to change. */
nnrun_code nnrun_resume(const nnrun_job* job, const nnrun_listener* listener, nnrun_model** model);

/* ---- Models ---------------------------------------------------------------------------------- */

/* From a model file or a run folder. */
nnrun_code nnrun_load(const char* path, nnrun_model** model);
/* From a model file's bytes. `summary` is that of its nnrun_info, or NULL. */
nnrun_code nnrun_load_bytes(const void* bytes, size_t size, const char* summary,
                            nnrun_model** model);
/* The file then has its old contents or all the new, whatever happens. */
nnrun_code nnrun_save(const nnrun_model* model, const char* path);
/* The model's states and tables stay usable. NULL is harmless, here and in the other two. */
void nnrun_free_model(nnrun_model* model);

/* Keys for all later predictions and states, in place of earlier ones: those of [backend], those
 * that say how a file is written, and data.on_above and data.score_from. */
nnrun_code nnrun_configure(nnrun_model* model, const nnrun_setting* settings, size_t count);

/* What a column's numbers are. */
enum {
  NNRUN_ROLE_PREDICTION = 0,  /* A target, in the user's units or as a label */
  NNRUN_ROLE_PROBABILITY = 1, /* Of a class */
  NNRUN_ROLE_SPREAD = 2,      /* The standard deviation of an ensemble's members */
  NNRUN_ROLE_LOW = 3,         /* An interval's ends */
  NNRUN_ROLE_HIGH = 4,
  NNRUN_ROLE_OUTSIDE_RANGE = 5, /* 1 for a row unlike the training data, else 0 */
  NNRUN_ROLE_INPUT = 6
};

typedef struct nnrun_heading {
  const char* name;
  int32_t role;
  const char* const* labels; /* Categories or classes. A number then stands for its label's index */
  size_t label_count;
} nnrun_heading;

typedef struct nnrun_info {
  const char* fingerprint; /* The SHA-256 of `bytes` */
  const void* bytes;       /* The model's file */
  size_t size;
  const char* summary; /* Its run's run.json, or NULL where that isn't known */
  const char* report;  /* Its report.html, likewise */
  const nnrun_heading* inputs;
  size_t input_count;
  const nnrun_heading* targets;
  size_t target_count;
  const int64_t* delays; /* Of the taps on the inputs, ascending; 0 alone without any */
  size_t delay_count;
  size_t horizon; /* The steps that a forecast looks ahead; 0 for any other model */
} nnrun_info;

/* It lasts as long as the model. */
const nnrun_info* nnrun_inspect(const nnrun_model* model);

typedef struct nnrun_tensor {
  const char* name;
  nnrun_array values; /* In the type that the model was trained in */
} nnrun_tensor;

/* The tensors of the model's file. They last as long as the model. */
nnrun_code nnrun_weights(const nnrun_model* model, const nnrun_tensor** tensors, size_t* count);

/* ---- Predictions ----------------------------------------------------------------------------- */

/* The command's options of those names. */
enum {
  NNRUN_PROBABILITIES = 1, /* Predictions and states */
  NNRUN_JACOBIAN = 2,      /* Likewise */
  NNRUN_ONE_STEP = 4,      /* Likewise */
  NNRUN_IN_F32 = 8,        /* --precision=f32: those, forecasts, scores and exports */
  NNRUN_DOUBLE = 16        /* Exports */
};

/* NULL has every default. */
typedef struct nnrun_options {
  uint32_t flags;
  double interval; /* The level of intervals, such as 0.9, or 0 for none */
  void* reserved[4];
} nnrun_options;

/* The rows and columns that the command prints. */
typedef struct nnrun_table {
  size_t rows, width;
  const nnrun_heading* headings; /* The targets come first, each class's with its probabilities */
  double* values;                /* Rows x width. A row without a prediction is all NaN */
  const nnrun_column* keys;      /* The time and sequence columns, as texts without elements */
  size_t key_count;
  /* With NNRUN_JACOBIAN: rows x outputs x inputs x delays, in the user's units. An output is a
   * numeric target or a class's probability. It is 0 where the network reads no number. */
  nnrun_array jacobian;
} nnrun_table;

void nnrun_free_table(nnrun_table* table);

/* A table's columns are found by name. A model that wasn't trained on arrays takes an array's
 * columns as its inputs, in order. One that was also takes the training array's columns, and
 * refuses an array that could be either in different orders. */
nnrun_code nnrun_predict(nnrun_model* model, const nnrun_data* data, const nnrun_options* options,
                         const nnrun_listener* listener, nnrun_table** table);

/* The `horizon` rows that follow each series' last measured target, with their times. It takes an
 * interval and NNRUN_IN_F32. For such a model, nnrun_predict gives the forecast made at each row,
 * and its derivatives are by the cells of the model's window. */
nnrun_code nnrun_forecast(nnrun_model* model, const nnrun_data* data, const nnrun_options* options,
                          const nnrun_listener* listener, nnrun_table** table);

/* Scores the model on rows that have their targets. `scores` is JSON, shaped as metrics.test is in
 * run.json, and lasts until this thread's next call of this function. */
nnrun_code nnrun_evaluate(nnrun_model* model, const nnrun_data* data, const nnrun_options* options,
                          const nnrun_listener* listener, const char** scores);

/* Writes NAME.c with NAME.h, NAME.m or NAME.onnx. The listener's note describes it. */
nnrun_code nnrun_export(const nnrun_model* model, const char* path, const nnrun_options* options,
                        const nnrun_listener* listener);

/* ---- A model with taps or state, step by step ---------------------------------------------------
 *
 * Feedback carries the measured outputs wherever they are given, and elsewhere the model's own.
 * Each call's table has the predictions that have become known, in order. Taps that look ahead hold
 * back so many rows. Memory doesn't grow with the steps. */

typedef struct nnrun_state nnrun_state;

nnrun_code nnrun_start(nnrun_model* model, const nnrun_options* options,
                       const nnrun_listener* listener, nnrun_state** state);
/* Takes rows, such as the history. They go on with the sequences so far. */
nnrun_code nnrun_feed(nnrun_state* state, const nnrun_data* data, const nnrun_listener* listener,
                      nnrun_table** table);
/* Takes the next step of the latest row's sequence. It has a number for each of the model's inputs,
 * and for each target or for none. */
nnrun_code nnrun_step(nnrun_state* state, const double* inputs, size_t input_count,
                      const double* measured, size_t measured_count, const nnrun_listener* listener,
                      nnrun_table** table);
/* Ends every sequence, and gives all that is left. Later rows start anew. */
nnrun_code nnrun_flush(nnrun_state* state, const nnrun_listener* listener, nnrun_table** table);
void nnrun_free_state(nnrun_state* state);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
