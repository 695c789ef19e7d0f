// epoch_order ROWS EPOCHS prints the order of the rows under seed 1, an epoch to a line, so that
// another trainer can be given the same batches.
#include <cstdio>
#include <cstdlib>

#include "nn/random_key.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int rows = std::atoi(argv[1]), epochs = std::atoi(argv[2]);
  for (int epoch = 0; epoch < epochs; ++epoch) {
    const int key = nnrun::random_key(1, nnrun::RandomUse::shuffle, epoch);
    for (int place = 0; place < rows; ++place) std::printf("%d ", nnrun_shuffle(key, place, rows));
    std::printf("\n");
  }
}
