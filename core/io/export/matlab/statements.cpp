#include "io/export/matlab/statements.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "graph/node_writer.hpp"
#include "io/export/c/text.hpp"

namespace nnrun::exporting {
namespace {

/// Each may call those below it.
constexpr std::pair<std::string_view, std::string_view> local_functions[] = {{"nn_taps(", R"(
function y = nn_taps(u, delays)
  % Features x sequences x steps at these delays, one above the other. The edges are repeated.
  [~, n, steps] = size(u);
  y = u(:, :, min(max((1:steps) - delays(:), 1), steps));
  y = reshape(permute(reshape(y, size(u, 1), n, numel(delays), steps), [1 3 2 4]), [], n, steps);
end
)"},
                                                                             {"nn_rows(", R"(
function y = nn_rows(x, rows)
  y = x(rows, :);
end
)"},
                                                                             {"nn_pad(", R"(
function y = nn_pad(x, before, after)
  [channels, across, down, n] = size(x);
  y = zeros([channels, before + [across down] + after, n]);
  y(:, before(1) + (1:across), before(2) + (1:down), :) = x;
end
)"},
                                                                             {"nn_convolve(", R"(
function y = nn_convolve(x, weights, bias, window)
  [y, places] = nn_windows(x, window);
  y = reshape(weights, numel(bias), []) * reshape(y, size(y, 1) * size(y, 2), []) + bias(:);
  y = reshape(y, [numel(bias), places, size(x, 4)]);
end
)"},
                                                                             {"nn_pool(", R"(
function y = nn_pool(x, window)
  [y, places] = nn_windows(x, window);
  y = nn_choose(any(isnan(y), 2), NaN, max(y, [], 2));
  y = reshape(y, [size(x, 1), places, size(x, 4)]);
end
)"},
                                                                             {"nn_windows(", R"(
function [y, places] = nn_windows(x, window)
  % Channels x taps x places. The rows of `window` are the kernel, the stride and the dilation.
  [channels, across, down, n] = size(x);
  places = floor(([across down] - (window(1, :) - 1) .* window(3, :) - 1) ./ window(2, :)) + 1;
  grid = @(count, step) (0:count(1) - 1)' * step(1) + (0:count(2) - 1) * step(2) * across;
  taps = grid(window(1, :), window(3, :));
  starts = grid(places, window(2, :));
  x = reshape(x, channels, across * down, n);
  y = reshape(x(:, 1 + taps(:) + starts(:)', :), channels, numel(taps), []);
end
)"},
                                                                             {"nn_choose(", R"(
function y = nn_choose(test, yes, no)
  blank = zeros(size(test + yes + no));
  test = test + blank ~= 0;
  yes = yes + blank;
  y = no + blank;
  y(test) = yes(test);
end
)"}};

std::string matlab_number(double value, Type type = Type::f64) {
  if (!std::isfinite(value)) return std::isnan(value) ? "NaN" : value < 0 ? "-Inf" : "Inf";
  return type == Type::f32 ? fmt::format("{}", static_cast<float>(value))
                           : fmt::format("{}", value);
}

/// Empty where there is none. MATLAB's own `max` and `min` would drop a NaN.
std::string_view matlab_pattern(uint32_t function) {
  switch (function) {
    case NNRUN_COPY: return "$a";
    case NNRUN_NEGATE: return "-$a";
    case NNRUN_ADD: return "$a + $b";
    case NNRUN_SUBTRACT: return "$a - $b";
    case NNRUN_MULTIPLY: return "$a .* $b";
    case NNRUN_DIVIDE: return "$a ./ $b";
    case NNRUN_FMA: return "$a .* $b + $c";
    case NNRUN_LESS: return "double($a < $b)";
    case NNRUN_EQUAL: return "double($a == $b)";
    case NNRUN_SELECT: return "nn_choose($a, $b, $c)";
    case NNRUN_MIN: return "nn_choose($b < $a, $b, $a)";
    case NNRUN_MAX: return "nn_choose($a < $b, $b, $a)";
    case NNRUN_ABS: return "abs($a)";
    case NNRUN_SQRT: return "sqrt($a)";
    case NNRUN_EXP: return "exp($a)";
    case NNRUN_LOG: return "log($a)";
    case NNRUN_LOG1P: return "log1p($a)";
    case NNRUN_TANH: return "tanh($a)";
    case NNRUN_SIGMOID: return "1 ./ (1 + exp(-$a))";
    case NNRUN_ERFC: return "erfc($a)";
    default: return "";
  }
}

std::string across_and_down(Size2d size) { return fmt::format("{} {}", size.width, size.height); }

std::string window_matrix(const Window& it) {
  return fmt::format("[{}; {}; {}]", across_and_down(it.kernel), across_and_down(it.stride),
                     across_and_down(it.dilation));
}

class MatlabTranslator {
 public:
  MatlabTranslator(const Step& step, const std::map<int32_t, std::string>& sources,
                   const std::map<int64_t, std::string>& fields, bool whole_sequences)
      : step_(step),
        nodes_(step.nodes()),
        sources_(sources),
        fields_(fields),
        whole_sequences_(whole_sequences) {}

  void write(MatlabStep& out) {
    for (int id = 0; const Node& node : nodes_) {
      names_.push_back(step_.uses(id++) > 0 ? expression(node) : "");
      // A view of a memory has to be taken before that moves on.
      if (names_.back().empty() || (!is_computed(node) && node.kind != Node::Kind::delayed))
        continue;
      const std::string name = identifiers_.add("v " + node.label.substr(0, 40),
                                                fmt::format("_{}", out.statements.size() + 1));
      out.statements.push_back(fmt::format("{} = {};", name, std::exchange(names_.back(), name)));
    }
    for (size_t index = 0; const Step::Memory& memory : step_.memories()) {
      out.statements.push_back(fmt::format("memory{0} = [memory{0}({1}:end, :); {2}];", ++index,
                                           memory.width + 1, for_each_sample(memory.node)));
    }
    std::vector<std::string> outputs;
    for (const Step::Prediction& prediction : step_.predictions())
      outputs.push_back(whole_sequences_ ? names_[prediction.node]
                                         : for_each_sample(prediction.node));
    out.outputs = outputs.size() == 1 ? outputs[0] : fmt::format("[{}]", fmt::join(outputs, "; "));
  }

 private:
  bool has_grid(const Node& node) const {
    const bool is_source = node.kind == Node::Kind::view && node.source.buffer != NNRUN_CONSTANT;
    return node.grid.area() > 1 || (is_source && whole_sequences_);
  }

  std::string plain(int id) const {
    return has_grid(nodes_[id]) ? fmt::format("reshape({}, {}, [])", names_[id], nodes_[id].width)
                                : names_[id];
  }

  /// What comes of weights and numbers alone has a single column.
  std::string for_each_sample(int id) const {
    return fmt::format("({} + zeros({}, n))", plain(id), nodes_[id].width);
  }

  std::string on_grid(int id, const Dims& dims) const {
    const Node& node = nodes_[id];
    const bool is_number =
        node.kind == Node::Kind::view && node.source.buffer == NNRUN_CONSTANT && node.width == 1;
    if (is_number || (has_grid(node) && (whole_sequences_ || node.dims() == dims)))
      return names_[id];
    const Dims own = node.width == 1 ? Dims{} : dims;
    return fmt::format("reshape({}, {}, {}, {}, [])", names_[id], own.channels, own.grid.width,
                       own.grid.height);
  }

  std::string expression(const Node& node) const {
    if (node.type == Type::i32 || node.transposed) refuse_node(node, "MATLAB");
    const auto [a, b, c] = node.inputs;
    switch (node.kind) {
      case Node::Kind::view: return viewed(node);
      case Node::Kind::parameter: return weights(node);
      case Node::Kind::map: return mapped(node);
      case Node::Kind::operation: return operated(node);
      case Node::Kind::delayed:
        return fmt::format("memory{}({}, :)", node.link + 1,
                           matlab_range(step_.offset_of(node), node.width));
      case Node::Kind::reduce:
        return node.function == NNRUN_MAX ? fmt::format("max({}, [], 1)", plain(a))
                                          : fmt::format("sum({}, 1)", plain(a));
      case Node::Kind::matmul:
        return fmt::format("{} * {}{}", names_[b], plain(a),
                           c == Node::none ? "" : " + " + plain(c));
      default: refuse_node(node, "MATLAB");
    }
  }

  std::string viewed(const Node& node) const {
    if (node.source.buffer == NNRUN_CONSTANT) {
      // Adding this and taking it off again rounds to a whole number, and all is double here.
      const bool rounds = node.type == Type::f32 && node.source.constant == 0x1.8p23;
      const std::string number = matlab_number(rounds ? 0x1.8p52 : node.source.constant);
      if (node.width > 1) return fmt::format("repmat({}, {}, 1)", number, node.width);
      return node.source.constant < 0 ? "(" + number + ")" : number;
    }
    const std::string& source = sources_.at(node.source.buffer);
    if (node.source.buffer != Step::measured) return source;
    return fmt::format("{}({}, :, t)", source, matlab_range(node.source.offset, node.width));
  }

  /// Transposed, which MATLAB's order of elements does by itself.
  std::string weights(const Node& node) const {
    const Parameter& tensor = step_.tensor_of(node);
    std::string whole = "w." + fields_.at(tensor.offset);
    if (node.rows == tensor.rows && node.width == tensor.columns) return whole;
    return fmt::format("reshape({}({}), {}, {})", whole,
                       matlab_range(node.source.offset - tensor.offset, node.rows * node.width),
                       node.width, node.rows);
  }

  std::string mapped(const Node& node) const {
    const std::string_view pattern = matlab_pattern(node.function);
    if (pattern.empty()) refuse_node(node, "MATLAB");
    Blanks blanks;
    for (char key = 'a'; const int input : node.inputs) {
      if (input != Node::none)
        blanks[{key++}] = has_grid(node) ? on_grid(input, node.dims()) : plain(input);
    }
    return fill(pattern, blanks);
  }

  std::string operated(const Node& node) const {
    std::string y = node.geometry.slices.empty() ? on_windows(node) : of_slices(node);
    const bool gives_grid = node.geometry.slices.empty();
    if (gives_grid == has_grid(node)) return y;
    const Dims dims = node.dims();
    return gives_grid ? fmt::format("reshape({}, {}, [])", y, node.width)
                      : fmt::format("reshape({}, {}, {}, {}, [])", y, dims.channels,
                                    dims.grid.width, dims.grid.height);
  }

  std::string of_slices(const Node& node) const {
    std::vector<std::string> parts;
    if (node.op->code == Operator::Code::take) {
      for (const auto [first, count] : node.geometry.slices)
        parts.push_back(matlab_range(first, count));
      return fmt::format("nn_rows({}, [{}])", plain(node.inputs[0]), fmt::join(parts, ", "));
    }
    for (const int input : node.inputs) {
      if (input != Node::none) parts.push_back(for_each_sample(input));
    }
    return fmt::format("[{}]", fmt::join(parts, "; "));
  }

  std::string on_windows(const Node& node) const {
    const Geometry& it = node.geometry;
    const std::string x = on_grid(node.inputs[0], it.from);
    switch (node.op->code) {
      case Operator::Code::pad:
        return fmt::format("nn_pad({}, [{}], [{} {}])", x, across_and_down(it.corner),
                           it.to.grid.width - it.from.grid.width - it.corner.width,
                           it.to.grid.height - it.from.grid.height - it.corner.height);
      case Operator::Code::broadcast:  // A sequence has any length, and is left to MATLAB's
                                       // expansion.
        return whole_sequences_ ? x
                                : fmt::format("{} + zeros([{} {}])", x, it.to.channels,
                                              across_and_down(it.to.grid));
      case Operator::Code::sum_channels: return fmt::format("sum({}, 1)", x);
      case Operator::Code::convolve:
        return fmt::format("nn_convolve({}, {}, {}, {})", x, names_[node.inputs[1]],
                           names_[node.inputs[2]], window_matrix(it.window));
      case Operator::Code::max_pool:
        return fmt::format("nn_pool({}, {})", x, window_matrix(it.window));
      default: refuse_node(node, "MATLAB");
    }
  }

  const Step& step_;
  const std::vector<Node>& nodes_;
  const std::map<int32_t, std::string>& sources_;
  const std::map<int64_t, std::string>& fields_;
  bool whole_sequences_;
  Identifiers identifiers_;
  std::vector<std::string> names_;
};

}  // namespace

std::string matlab_column(std::span<const double> values, Type type, size_t indent) {
  constexpr size_t line_length = 80;
  std::string text = "[";
  for (size_t line_start = 0; const double value : values) {
    if (text.size() > 1) text += ' ';
    if (text.size() - line_start > line_length) {
      line_start = (text += "...\n").size();
      text.append(indent, ' ');
    }
    text += matlab_number(value, type);
  }
  return text + "]'";
}

std::string matlab_range(int64_t first, int64_t count) {
  return count == 1 ? std::to_string(first + 1) : fmt::format("{}:{}", first + 1, first + count);
}

MatlabStep::MatlabStep(const Step& step, const std::map<int32_t, std::string>& sources,
                       const std::map<int64_t, std::string>& fields, bool whole_sequences) {
  MatlabTranslator(step, sources, fields, whole_sequences).write(*this);
}

std::string matlab_helpers(std::string_view code) {
  std::string text;
  for (const auto& [call, definition] : local_functions) {
    if (code.find(call) != code.npos || text.find(call) != text.npos) text += definition;
  }
  return text;
}

}  // namespace nnrun::exporting
