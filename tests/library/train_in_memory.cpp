// Trains on a table in memory with the keys in its argument, and fails unless that gives a model.
#include "run/run.hpp"
#include "unit/library/sample_table.hpp"

int main(int /*count*/, char** words) {
  const nnrun::SampleTable table;
  nnrun::Observer silent;
  const auto run = nnrun::train(table.job(words[1]), std::nullopt, {silent});
  return run && run->summary.epochs_run > 0 ? 0 : 1;
}
