/* Fits a sine from arrays, predicts a point, and saves the model. */
#include <math.h>
#include <nnrun/nnrun.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 200 };

static void check(nnrun_code code) {
  if (code == NNRUN_DONE) return;
  fprintf(stderr, "%s\n", nnrun_last_error());
  exit(code);
}

static void show(void* stream, const nnrun_progress* now) { fprintf(stream, "%s\n", now->text); }

int main(void) {
  double x[ROWS], y[ROWS];
  for (int row = 0; row < ROWS; ++row) {
    x[row] = 6.0 * row / ROWS - 3;
    y[row] = sin(x[row]);
  }
  const nnrun_array inputs = {.elements = x, .axes = 2, .shape = {ROWS, 1}};
  const nnrun_array targets = {.elements = y, .axes = 1, .shape = {ROWS}};
  const nnrun_data sine = {.name = "sine", .x = &inputs, .y = &targets};
  const nnrun_setting keys[] = {{"data.train", "sine"}, {"model.hidden", "[8]"}};
  const nnrun_job job = {.settings = keys, .setting_count = 2, .data = &sine, .data_count = 1};
  const nnrun_listener listener = {.context = stderr, .progress = show};
  nnrun_model* model;
  check(nnrun_train(&job, &listener, &model));
  printf("fingerprint %s\n", nnrun_inspect(model)->fingerprint);

  const double one = 1;
  const nnrun_array point = {.elements = &one, .axes = 2, .shape = {1, 1}};
  nnrun_table* table;
  check(nnrun_predict(model, &(nnrun_data){.x = &point}, NULL, NULL, &table));
  printf("sin(1) is about %.3f\n", table->values[0]);
  nnrun_free_table(table);

  check(nnrun_save(model, "sine.safetensors"));
  nnrun_free_model(model);
  return 0;
}
