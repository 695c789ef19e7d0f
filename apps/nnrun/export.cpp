#include "export.hpp"

#include "base/error.hpp"
#include "io/export/export.hpp"

namespace nnrun {

bool asks_to_downcast(const Arguments& arguments, const Model& model) {
  if (arguments.precision == "f64" && model.has_type(Type::f32)) {
    throw InputError("--precision=f64: the model was trained in f32, and can only be narrowed");
  }
  return arguments.precision == "f32";
}

std::vector<Fact> run_export(const Arguments& arguments, Console& console) {
  const Model model = load_model(arguments.file);
  return export_model(model, arguments.out,
                      {asks_to_downcast(arguments, model), arguments.in_double}, console);
}

}  // namespace nnrun
