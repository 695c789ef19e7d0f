#include "training/predict.hpp"

#include "training/evaluator.hpp"

namespace nnrun {

std::vector<double> predict(const Model& model, const Matrix& inputs, const Device& device) {
  Workspace workspace = load_workspace(model.type, model.weights, inputs, device);
  const NetworkOnRows on_rows{model.type, model.network, static_cast<int64_t>(inputs.rows())};
  return Evaluator(Evaluation(on_rows, model.schema.task), workspace).outputs(0);
}

}  // namespace nnrun
