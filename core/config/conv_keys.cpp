#include "config/conv_keys.hpp"

#include <fmt/format.h>

#include "config/forms.hpp"
#include "train/model.hpp"

namespace nnrun {
namespace {

using Kind = JobValue::Kind;

form::Choice<PaddingRule> padding_rules() { return {{padding_names.begin(), padding_names.end()}}; }

/// A number, or for an image [height, width], where one number serves both.
Size2d read_size(const JobValue* value, bool is_2d) {
  if (value == nullptr) return {};
  const std::vector<std::int64_t> sizes =
      form::List<form::Whole>{{1, Convolution::longest_reach}}.read(*value);
  if (sizes.empty() || sizes.size() > (is_2d ? 2U : 1U)) {
    value->expected(is_2d || value->name == "kernel" ? "a number, or [height, width] for an image"
                                                     : "one number, as the kernel has one axis");
  }
  return {is_2d ? sizes.front() : 1, sizes.back()};
}

ConvSettings read_conv_layer(const JobValue& value) {
  const JobValue *size = value.find("size"), *kernel = value.find("kernel");
  if (value.kind != Kind::table) value.expected("a table such as { size = 16, kernel = 5 }");
  value.allow_only({"size", "kernel", "stride", "dilation", "padding", "pool"});
  if (size == nullptr || kernel == nullptr) {
    value.refuse("a convolution needs a size and a kernel, as in { size = 16, kernel = 5 }");
  }
  ConvSettings layer;
  layer.place = {value.key, value.where};
  layer.size = form::Whole{1, 1 << 20}.read(*size);
  Convolution& conv = layer.conv;
  conv.is_2d = kernel->kind == Kind::list && kernel->items.size() == 2;
  const auto size_of = [&](const char* key) { return read_size(value.find(key), conv.is_2d); };
  conv.window = {size_of("kernel"), size_of("stride"), size_of("dilation")};
  conv.pool = size_of("pool");
  if (const JobValue* padding = value.find("padding")) {
    conv.padding = padding_rules().read(*padding);
    layer.names_padding = true;
  }
  if (const std::string fault = conv.fault(); !fault.empty()) value.refuse(fault);
  return layer;
}

std::string write_conv_layer(const ConvSettings& layer) {
  const Convolution& conv = layer.conv;
  const auto entry = [&](const char* key, Size2d size) {
    return conv.is_2d ? fmt::format(", {} = [{}, {}]", key, size.height, size.width)
                      : fmt::format(", {} = {}", key, size.width);
  };
  std::string text = fmt::format("{{ size = {}{}", layer.size, entry("kernel", conv.window.kernel));
  for (const auto& [key, size] : {std::pair("stride", conv.window.stride),
                                  {"dilation", conv.window.dilation},
                                  {"pool", conv.pool}}) {
    if (size != Size2d{}) text += entry(key, size);
  }
  if (layer.names_padding) text += ", padding = " + padding_rules().write(conv.padding);
  return text + " }";
}

void settle_image_keys(Job& job) {
  ModelSettings& model = job.model;
  for (const auto& [key, is_sequential] :
       {std::pair<const SettingBase*, bool>(&model.delays, *model.delays != Delays{0}),
        {&model.feedback, !model.feedback->empty()},
        {&model.cell, *model.cell != "dense"},
        {&model.readout, *model.readout != Readout::step}}) {
    if (is_sequential) key->refuse("it is for sequences, and model.conv takes one image at a time");
  }
  // Rules that look at one column at a time would treat the pixels unequally.
  job.data.scale.choose({.inputs = {ScaleRule::Kind::standard}});
  job.data.missing_codes.choose({{"", {}}});
}

void settle_step_keys(Job& job) {
  ModelSettings& model = job.model;
  StepGrid grid;
  for (ConvSettings& layer : model.conv.value) {
    if (!layer.names_padding) layer.conv.padding = PaddingRule::causal;
    layer.names_padding = true;
    grid = grid.after(layer.conv);
    if (grid.has_every_step() || *model.readout != Readout::step) continue;
    layer.place.refuse(
        "a stride, a pool or padding = \"valid\" leaves steps without a prediction. Set "
        "model.readout = \"last\" or \"mean\" for one prediction a sequence, or model.delays to "
        "slide along each row's taps");
  }
  if (!grid.has_every_step()) {
    model.warmup.rule_out("model.conv shortens the sequence, and that sets the warm-up");
  }
  if (*model.cell == "dense" && model.feedback->empty()) {
    job.train.truncate.rule_out("gradients always pass a convolution, and there is no other state");
  }
}

}  // namespace

std::vector<ConvSettings> form::ConvLayers::read(const JobValue& value) {
  std::vector<ConvSettings> layers;
  for (const JobValue& item : value.as_list()) {
    layers.push_back(read_conv_layer(item));
    if (layers.back().conv.is_2d == layers.front().conv.is_2d) continue;
    item.refuse("either all kernels are [height, width], for an image, or none is");
  }
  return layers;
}

std::string form::ConvLayers::write(const std::vector<ConvSettings>& layers) {
  return write_list(layers, write_conv_layer);
}

bool Job::takes_images() const {
  if (start) return start->schema.image.has_value();
  return !model.conv->empty() && model.conv->front().conv.is_2d;
}

bool Job::convolves_steps() const {
  if (start) return start->network.convolutions().is_along_steps();
  return !model.conv->empty() && !takes_images() && *model.delays == Delays{0};
}

StepGrid Job::convolved_steps() const {
  if (start) return start->network.convolutions().steps;
  StepGrid grid;
  if (!convolves_steps()) return grid;
  for (const ConvSettings& layer : *model.conv) grid = grid.after(layer.conv);
  return grid;
}

void settle_conv_keys(Job& job) {
  if (job.is_custom()) job.model.conv.rule_out("a custom network has no convolutions");
  if (job.takes_images()) settle_image_keys(job);
  if (job.convolves_steps()) settle_step_keys(job);
}

}  // namespace nnrun
