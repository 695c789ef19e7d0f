/* from_c TABLE MODEL [KEY VALUE]...: reads a CSV file of numbers into columns. With keys, it trains
 * on them and saves the model, and else loads it. It prints the fingerprint and the predictions. */
#include <nnrun/nnrun.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COLUMNS = 8, MOST_ROWS = 1000, MOST_KEYS = 16 };

static char header[256];
static double cells[MOST_ROWS][MOST_COLUMNS];
static nnrun_column columns[MOST_COLUMNS];

static void check(nnrun_code code) {
  if (code == NNRUN_DONE) return;
  fprintf(stderr, "%s\n", nnrun_last_error());
  exit(code);
}

static nnrun_data read_table(const char* path) {
  static const ptrdiff_t stride = sizeof cells[0];
  FILE* file = fopen(path, "r");
  if (file == NULL || fgets(header, sizeof header, file) == NULL) exit(1);
  size_t width = 0, count = 0;
  for (char* name = strtok(header, ",\n"); name != NULL; name = strtok(NULL, ",\n"))
    columns[width++].name = name;
  if (width == 0) exit(1);
  while (fscanf(file, "%lf,", &cells[count / width][count % width]) == 1) ++count;
  fclose(file);
  for (size_t i = 0; i < width; ++i) {
    columns[i].cells = (nnrun_array){
        .elements = &cells[0][i], .axes = 1, .shape = {count / width}, .strides = &stride};
  }
  return (nnrun_data){.name = "table", .columns = columns, .column_count = width};
}

int main(int count, char** words) {
  const nnrun_data data = read_table(words[1]);
  nnrun_setting keys[MOST_KEYS] = {{"data.train", "table"}};
  nnrun_job job = {.settings = keys, .setting_count = 1, .data = &data, .data_count = 1};
  for (int i = 3; i + 1 < count; i += 2)
    keys[job.setting_count++] = (nnrun_setting){words[i], words[i + 1]};
  nnrun_model* model;
  if (count > 3) {
    check(nnrun_train(&job, NULL, &model));
    check(nnrun_save(model, words[2]));
  } else {
    check(nnrun_load(words[2], &model));
  }
  puts(nnrun_inspect(model)->fingerprint);
  nnrun_table* table;
  check(nnrun_predict(model, &data, NULL, NULL, &table));
  for (size_t row = 0; row < table->rows; ++row)
    printf("%.17g\n", table->values[row * table->width]);
  nnrun_free_table(table);
  nnrun_free_model(model);
  return 0;
}
