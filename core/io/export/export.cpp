#include "io/export/export.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "base/sha256.hpp"
#include "io/export/c/source.hpp"
#include "io/export/matlab/function.hpp"
#include "io/export/onnx/model.hpp"
#include "io/export/samples.hpp"
#include "io/files.hpp"
#include "io/model_file.hpp"
#include "ir/reals.hpp"
#include "runtime/discovery.hpp"
#include "train/downcast.hpp"
#include "train/interval_request.hpp"

namespace nnrun {
namespace {

using exporting::Interface;
using exporting::Samples;

Device host_device() { return {load_plugin("cpu"), 0, 1, 0}; }

/// The first column that varies so little around so large a value that a float's 24 bits would cost
/// it over a thousandth of its spread.
std::optional<std::string> find_coarse_column(const Model& model) {
  const auto is_coarse = [](double middle, double spread) {
    return spread > 0 && std::abs(middle) * 0x1p-24 > 1e-3 * spread;
  };
  for (const InputColumn& input : model.ensembles.front().schema.inputs) {
    if (!input.is_text() && is_coarse(input.mean, input.high - input.low)) return input.name;
  }
  for (const TargetColumn& target : model.targets()) {
    if (is_coarse(target.scaling.offset, 2 * target.scaling.divisor)) return target.name;
  }
  return std::nullopt;
}

void add_downcast_cost(std::vector<Fact>& facts, const Model& model, const Interface& interface,
                       Observer& observer) {
  constexpr size_t rows = 1024, steps = 127;
  const Samples samples(model, interface, rows, interface.takes_steps ? rows / steps : rows, steps);
  try {
    for (const std::string& cost :
         predict_samples(model, interface, samples, true, host_device(), observer).costs) {
      facts.push_back({"narrowing", cost});
    }
    facts.push_back({"narrowing",
                     "That is for random inputs within the training rows' ranges. `nnrun predict "
                     "--precision=f32` measures it on your data"});
  } catch (const DivergenceError&) {
    observer.warn(
        "the simulation blows up on random inputs, so the cost of f32 is unknown; `nnrun predict "
        "--precision=f32` measures it on your data");
  }
}

std::string weights_text(const Model& model) {
  int64_t networks = 0, weights = 0;
  uint64_t bytes = 0;
  for (const Ensemble& ensemble : model.ensembles) {
    const int64_t own = std::ssize(ensemble.members) * ensemble.network.parameter_count();
    networks += std::ssize(ensemble.members);
    weights += own;
    bytes += own * size_of(ensemble.type);
  }
  return fmt::format("{} in {}, {}", weights, counted(networks, "network"), size_text(bytes));
}

std::vector<Fact> facts_of(const Model& model, const Interface& interface) {
  std::vector<Fact> facts{
      {"fingerprint", interface.fingerprint},
      {"interface", fmt::format("{} and {}, as {}", counted(std::ssize(interface.inputs), "input"),
                                counted(std::ssize(interface.outputs), "output"),
                                interface.type == Type::f32 ? "float" : "double")},
      {"weights", weights_text(model)}};
  if (interface.takes_steps) {
    facts.push_back({"steps", fmt::format("a warm-up of {}, and taps that look {} ahead",
                                          interface.timing.warmup, interface.latency)});
  }
  return facts;
}

/// A slip such as `nnrun export runs/001 main.c` must not cost a program.
void refuse_to_replace_own_code(const std::filesystem::path& file, std::string_view banner) {
  std::error_code absent;
  if (!is_regular_file(file, absent)) return;
  const std::string text = read_stored_file(file);
  if (text.empty() || text.starts_with(banner)) return;
  throw InputError("{}: it exists, and nnrun didn't write it; remove it or choose another name",
                   file.string());
}

/// A step function would need the zeros that follow the sequence's end before it has ended.
void require_causal(const Network& network) {
  if (network.convolutions().steps.lookahead == 0) return;
  const Layer& layer = *std::ranges::find_if(
      network.layers(), [](const Layer& it) { return it.conv->zeros_after().width > 0; });
  throw InputError(
      "{} has padding = \"same\" along the steps, so it looks ahead, and exported C takes one "
      "step at a time. Train with padding = \"causal\" or with model.delays, or export to ONNX",
      layer.name);
}

/// Returns the header's path.
std::filesystem::path write_c(const Model& model, const Interface& interface,
                              const std::filesystem::path& file, Observer& observer) {
  std::filesystem::path header_file = std::filesystem::path(file).replace_extension(".h");
  for (const Ensemble& ensemble : model.ensembles) require_causal(ensemble.network);
  refuse_to_replace_own_code(file, exporting::c_banner);
  refuse_to_replace_own_code(header_file, exporting::c_banner);
  constexpr size_t trials = 4, steps = 8;
  const Samples samples(model, interface, trials, trials, steps);
  const Prediction known =
      predict_samples(model, interface, samples, false, host_device(), observer);
  const auto [header, source] =
      exporting::c_files(model, interface, file.stem().string(), samples,
                         last_predictions(model, interface, known, samples));
  replace_files({{file, source}, {header_file, header}});
  return header_file;
}

}  // namespace

std::vector<Fact> export_model(const Model& model, const std::filesystem::path& file,
                               ExportOptions options, Observer& observer) {
  const DefaultFloatEnvironment environment;
  const bool is_c = file.extension() == ".c", is_matlab = file.extension() == ".m";
  if (!is_c && !is_matlab && file.extension() != ".onnx") {
    throw InputError("{}: the file's name says the format, and ends in .c, .m or .onnx",
                     file.string());
  }
  if (std::error_code absent; file.has_parent_path() && !is_directory(file.parent_path(), absent)) {
    throw InputError("{}: no such folder", file.parent_path().string());
  }
  if (options.interval) require_intervals(model, *options.interval, false, observer);
  const bool narrows = options.downcasts && model.has_type(Type::f64);
  Model written = model;
  for (Ensemble& ensemble : written.ensembles) {
    if (narrows) ensemble = downcast(ensemble);
  }
  options.in_double |= is_matlab;
  const std::optional<std::string> coarse = find_coarse_column(written);
  const Interface interface(written, Sha256().add(encode_model(model)).finish(),
                            options.in_double || coarse, options.interval);
  std::vector<Fact> facts = facts_of(written, interface);
  if (coarse && !options.in_double && !written.has_type(Type::f64)) {
    add_fact(facts, "interface",
             {"interface", fmt::format("a float would hold \"{}\" too coarsely", *coarse)});
  }
  if (narrows) add_downcast_cost(facts, model, interface, observer);
  facts.push_back({"wrote", file.string()});
  if (is_c) {
    facts.push_back({"wrote", write_c(written, interface, file, observer).string()});
  } else if (is_matlab) {
    refuse_to_replace_own_code(file, exporting::matlab_banner);
    replace_file(file, exporting::matlab_file(written, interface, file.stem().string()));
  } else {
    replace_file(file, exporting::onnx_file(written, interface));
  }
  return facts;
}

}  // namespace nnrun
