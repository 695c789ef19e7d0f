#include <fmt/format.h>

#include <map>

#include "run/report/network_text.hpp"
#include "run/report/page/diagram.hpp"
#include "run/report/page/markup.hpp"
#include "run/report/page/parts.hpp"

namespace nnrun::page {
namespace {

constexpr size_t longest_title = 11, longest_columns = 31;

/// The names of the columns that make up a range of a network's inputs or outputs.
std::string names_within(const auto& columns, const auto& width_of, int64_t first, int64_t width) {
  std::string names;
  for (int64_t place = 0; const auto& column : columns) {
    if (place >= first && place < first + width) names += (names.empty() ? "" : ", ") + column.name;
    place += static_cast<int64_t>(width_of(column));
  }
  return escaped(names, longest_columns);
}

std::vector<std::string> module_lines(const Layer& layer) {
  std::vector<std::string> lines;
  for (const std::string& text : module_texts(layer)) {
    if (!lines.empty()) lines.back() += ", ";
    if (lines.empty() || lines.back().size() + text.size() > longest_columns) lines.emplace_back();
    lines.back() += text;
  }
  return lines;
}

bool is_ensemble(const Group& group) { return group.members.size() > 1 || group.in_model > 1; }

Block input_block(const Input& input, const Schema& schema) {
  return {.style = "input",
          .title = escaped(input.name, longest_title),
          .kind = input.image ? image_text(*input.image) : grouped(input.width),
          .units = input.width,
          .columns = names_within(schema.inputs, std::mem_fn(&InputColumn::width), input.first,
                                  input.width)};
}

Block layer_block(const Group& group, size_t index) {
  const Layer& layer = group.network.layers()[index];
  int64_t parameters = 0;
  for (const Parameter& it : group.network.parameters_of(index)) parameters += it.count();
  const bool gives_classes = layer.first_output && group.schema.task == Task::classification;
  Block block{.style = layer.first_output ? "output" : "layer",
              .title = escaped(layer.name, longest_title),
              .kind = fmt::format("{} {}", layer.conv ? shape_text(layer) : grouped(layer.size),
                                  gives_classes ? "softmax" : kind_text(layer)),
              .units = layer.size,
              .detail = grouped(parameters) + (parameters == 1 ? " weight" : " weights"),
              .notes = module_lines(layer),
              .is_recurrent = layer.cell->is_recurrent,
              .is_repeated = is_ensemble(group)};
  if (layer.first_output) {
    block.columns = names_within(
        group.schema.targets, [](const TargetColumn&) { return 1; }, *layer.first_output,
        layer.size);
  }
  return block;
}

struct Sketch {
  std::vector<Block> blocks;
  std::vector<Arrow> arrows;
};

Sketch sketch_of(const Group& group, std::string_view combine) {
  Sketch sketch;
  std::map<std::string_view, size_t> places;
  for (const Input& input : group.network.inputs()) {
    places[input.name] = sketch.blocks.size();
    sketch.blocks.push_back(input_block(input, group.schema));
  }
  for (size_t index = 0; const Layer& layer : group.network.layers()) {
    places[layer.name] = sketch.blocks.size();
    sketch.blocks.push_back(layer_block(group, index++));
  }
  for (const Layer& layer : group.network.layers()) {
    for (const Link& link : layer.from) {
      const bool is_plain = link.delays == std::vector<int64_t>{0};
      sketch.arrows.push_back({places.at(link.source), places.at(layer.name),
                               is_plain ? "" : escaped(delays_text(link), 14)});
    }
  }
  if (!is_ensemble(group) || (group.in_model == 1 && combine != "best")) return sketch;
  for (const Layer* layer : group.network.outputs()) {
    sketch.arrows.push_back({places.at(layer->name), sketch.blocks.size()});
  }
  const int64_t sound = group.in_model;
  sketch.blocks.push_back(
      {.style = "output", .title = std::string(combine), .kind = "of " + counted(sound, "member")});
  return sketch;
}

}  // namespace

std::string network_drawing(const Subject& subject) {
  constexpr size_t most_blocks = 24, most_arrows = 60;
  const Group& group = subject.groups.front();
  auto [blocks, arrows] = sketch_of(group, subject.combine);
  std::string remark;
  if (blocks.size() > most_blocks || arrows.size() > most_arrows) {
    remark = fmt::format("Only the first of its {} parts and {} connections are drawn. ",
                         blocks.size(), arrows.size());
    blocks.resize(std::min(blocks.size(), most_blocks));
    std::erase_if(arrows, [](const Arrow& it) { return std::max(it.from, it.to) >= most_blocks; });
    arrows.resize(std::min(arrows.size(), most_arrows));
  }
  if (subject.groups.size() > 1) {
    remark +=
        fmt::format("Each of the {} targets has its own network; this is that of {}. ",
                    grouped(subject.groups.size()), quoted_name(group.schema.targets.front().name));
  }
  if (std::ranges::any_of(arrows, [](const Arrow& it) { return !it.tag.empty(); })) {
    remark += "An arrow’s tag gives its delays in steps. ";
  }
  if (const ConvStack& stack = group.network.convolutions(); stack.depth > 0) {
    remark += fmt::format("Convolutions slide {}. ", axis_text(stack.axis));
  }
  if (std::ranges::any_of(blocks, &Block::is_recurrent)) remark += "A loop is a cell’s state. ";
  return element(
      "figure",
      element("div", diagram(blocks, arrows), "scrolls") + note(remark + "Weights include biases."),
      "network");
}

}  // namespace nnrun::page
