#include "training/parallel/shards.hpp"

#include <stdexcept>

namespace nnrun {

std::vector<TensorView> sum_over_shards(NamedProgram& program, int64_t blocks,
                                        const SubtreeSums& write) {
  if (program.share().count != 1) throw std::logic_error("a sum is for one device");
  return write({0, blocks});
}

}  // namespace nnrun
