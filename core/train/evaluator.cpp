#include "train/evaluator.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "runtime/parallel/link.hpp"

namespace nnrun {
namespace {

using Pass = Evaluation::Pass;
using Bucket = Evaluation::Bucket;
using Part = Evaluation::Part;
using Rows = Evaluation::Rows;

constexpr const char* order_name = "order";
constexpr const char* is_real_name = "is_real";
constexpr const char* outputs_name = "outputs";
constexpr const char* losses_name = "losses";
constexpr const char* is_open_name = "evaluation.is_open";

constexpr int64_t row_block = 32;
constexpr int64_t most_examples = 1 << 14;

/// Of rows.
struct Chunks {
  int64_t rows;    ///< That they should fit evenly
  bool are_large;  ///< Enough for one wide network to fill a GPU
};

/// Cuts the rows into equal chunks of whole groups, each small enough for its activations to be
/// held at once.
Pass pass_over_rows(const Network& network, Chunks wanted, int64_t room) {
  constexpr int64_t most_values = 1 << 22, largest_group = 256;
  int64_t row_values = layer_values(network);
  for (const auto& [input, run] : network.input_taps()) row_values += input->width * run.count;
  const int64_t usual = std::clamp(most_values / row_values, row_block, most_examples);
  const int64_t group =
      std::min(largest_group, static_cast<int64_t>(std::bit_floor<uint64_t>(usual)));
  const int64_t most_rows =
      std::min({usual * (wanted.are_large ? 4 : 1), most_examples, room / row_values});
  const int64_t groups = equal_share(divide_up(std::max<int64_t>(wanted.rows, 1), group),
                                     std::max<int64_t>(most_rows / group, 1));
  return {.chunk_size = groups * group, .group = group};
}

/// How many values a chunk may have: a sixteenth of the memory, in f64.
int64_t room_in(double bytes) {
  return bytes == 0 ? INT64_MAX : static_cast<int64_t>(std::min(bytes, 0x1p60) / 128);
}

int64_t chunk_of_sequences(const Network& network, int64_t count, int64_t steps, int64_t room) {
  constexpr int64_t indices_and_masks = 8, stages_of_a_loss = 6;
  const int64_t most_values = std::min<int64_t>(1 << 25, room);
  const int64_t step_values = indices_and_masks + network.input_width() + layer_values(network) +
                              stages_of_a_loss * network.output_width();
  return equal_share(count,
                     std::clamp<int64_t>(most_values / step_values / steps, 1, most_examples));
}

int64_t predictions_per_example(const Network& network, const Pass& pass) {
  return network.timing().readout == Readout::step ? pass.padding.steps : 1;
}

/// Where the rows from an example on start. A query's sequences needn't cover all of them.
size_t first_row_of(const Rows& part, int64_t example) {
  if (example == 0) return 0;
  if (example == part.examples) return part.count;
  return part.sequences.empty() ? example : part.sequences[example].first;
}

/// Gives a bucket with at most this many examples its chunks of the latest pass.
void add_bucket(std::vector<Pass>& passes, Part& part, Bucket bucket, int64_t examples) {
  Pass& pass = passes.back();
  bucket.pass = passes.size() - 1;
  pass.prefix = "evaluation" + std::to_string(bucket.pass) + ".";
  bucket.first_chunk = pass.chunks;
  bucket.end_chunk = pass.chunks += divide_up(examples, pass.chunk_size);
  part.buckets.push_back(std::move(bucket));
}

Bucket sequences_in(const Part& part, const LengthBuckets& lengths, size_t index) {
  Bucket bucket;
  for (const Rows& rows : part.rows) {
    std::vector<int64_t>& own = bucket.examples.emplace_back();
    for (int64_t example = 0; example < rows.examples; ++example) {
      if (bucket_of(lengths, rows.sequences[example]) == index) own.push_back(example);
    }
  }
  return bucket;
}

/// A chunk has at most `room` values.
void add_part(Evaluation& evaluation, Part part, Chunks wanted, int64_t room) {
  const Network& network = evaluation.model.network;
  std::vector<Pass>& passes = evaluation.passes;
  int64_t examples = 0;
  std::vector<Sequence> sequences;
  for (Rows& rows : part.rows) {
    if (!network.takes_sequences()) rows.sequences = {};
    rows.examples = network.takes_sequences() ? std::ssize(rows.sequences) : rows.count;
    examples = std::max(examples, rows.examples);
    std::ranges::copy(rows.sequences, std::back_inserter(sequences));
  }
  if (sequences.empty()) {
    if (passes.empty()) passes.push_back(pass_over_rows(network, wanted, room));
    add_bucket(passes, part, {}, examples);
  }
  const LengthBuckets lengths = buckets_for_evaluation(sequences);
  for (size_t index = 0; index < lengths.size(); ++index) {
    const bool is_alone = lengths.size() == 1;
    Bucket bucket = is_alone ? Bucket{} : sequences_in(part, lengths, index);
    if (!is_alone) examples = std::ssize(std::ranges::max(bucket.examples, {}, std::ranges::size));
    passes.push_back({.chunk_size = chunk_of_sequences(network, examples, lengths[index], room),
                      .padding = is_alone ? Padding(sequences) : Padding(lengths[index])});
    add_bucket(passes, part, std::move(bucket), examples);
  }
  evaluation.parts.push_back(std::move(part));
}

/// Tells the device which example each place of a bucket takes.
void write_order(const Workspace& workspace, const Pass& pass, const Part& part,
                 const Bucket& bucket) {
  std::vector<int32_t> order((bucket.end_chunk - bucket.first_chunk) * pass.chunk_size);
  for (int64_t member = 0; member < std::ssize(part.rows); ++member) {
    const Rows& rows = part.rows[member];
    const int64_t first_place = (member * pass.chunks + bucket.first_chunk) * pass.chunk_size;
    const int64_t count = bucket.places_before(rows.examples, member);
    if (count == 0) continue;
    for (int64_t place = 0; place < std::ssize(order); ++place) {
      order[place] = static_cast<int32_t>(rows.first_example +
                                          bucket.example_at(std::min(place, count - 1), member));
    }
    workspace[pass.prefix + order_name].memory.write_bytes(std::as_bytes(std::span(order)),
                                                           first_place * sizeof(int32_t));
    if (pass.program.names().contains(pass.prefix + is_real_name))
      workspace[pass.prefix + is_real_name].write(std::vector(count, 1.0), first_place);
  }
}

/// Without a plan there are no losses.
void write_program(Pass& pass, const NetworkOnRows& model, const Plan* plan) {
  NamedProgram& program = pass.program = NamedProgram(plan != nullptr && plan->is_fast);
  const int64_t size = pass.chunk_size;
  const int64_t width = predictions_per_example(model.network, pass) * model.network.output_width();
  const Operand losses = plan != nullptr ? program.local(model.type, size) : Operand();
  const auto pick = [&](Axis chunk, Axis place) {
    const auto own = [&](const char* name, Type type) {
      return program.named(pass.prefix + name, type, pass.chunks * size, !model.has_folds)
          .along(chunk, size)
          .along(place);
    };
    return Pick{own(order_name, Type::i32),
                plan != nullptr ? own(is_real_name, model.type) : Operand()};
  };
  const auto write_example = [&](const Example& example, Axis place) {
    const Operand predictions = program.named(pass.prefix + outputs_name, model.type, size * width);
    const Operand loss =
        evaluate_example(program, model, plan, example, predictions.along(place, width));
    if (plan == nullptr) return;
    program.set_label("losses");
    program.map(NNRUN_COPY, {}, losses.along(place), {loss});
  };
  program.loop(pass.chunks, NNRUN_RANGED, [&](Axis chunk) {
    ExampleLoop{.count = size, .padding = pass.padding, .is_open = is_open_name}.write(
        program, model, std::bind_front(pick, chunk), write_example);
    if (plan == nullptr) return;
    const int64_t groups = size / pass.group;
    const Operand sums = program.named(pass.prefix + losses_name, model.type, pass.chunks * groups);
    program.reduce(NNRUN_ADD, {1, groups}, {pass.group, row_block},
                   sums.along(chunk, groups).along(Axis::n),
                   losses.along(Axis::n, pass.group).along(Axis::k));
  });
}

}  // namespace

int64_t layer_values(const Network& network) {
  int64_t values = 0;
  for (const Layer& layer : network.layers()) values += layer.size * layer.positions();
  return values;
}

// Chunks of rows fit the validation rows, which run every epoch.
Evaluation::Evaluation(const Plan& plan, bool sums_losses) : model(network_on_rows(plan)) {
  model.unflattens = false;
  const Dataset& data = *plan.folds.front().data;
  // An ensemble fills a GPU anyway, and the full-batch optimizers keep their memory flat.
  const Chunks wanted{static_cast<int64_t>((plan.validates ? data.validation : data.train).rows),
                      plan.optimizer->rule != nullptr && plan.members_per_device == 1};
  for (size_t index = 0; index < splits_of(data).size(); ++index) {
    Part part;
    for (const Spec& member : std::span(plan.members).first(plan.has_folds() ? plan.size() : 1)) {
      const Split& split = *splits_of(*member.data)[index];
      int64_t first = plan.network.takes_sequences() ? member.examples() : 0;
      for (const Part& earlier : parts) first += earlier.rows[part.rows.size()].examples;
      part.rows.push_back({static_cast<int64_t>(split.rows), split.sequences, 0, first});
    }
    add_part(*this, std::move(part), wanted, room_in(plan.memory_limit * 0x1p20));
  }
  Plan scored = plan;
  if (plan.validation_loss != nullptr) scored.loss = plan.validation_loss;
  for (Pass& pass : passes) write_program(pass, model, sums_losses ? &scored : nullptr);
}

Evaluation::Evaluation(const Ensemble& trained, const Query& query, uint64_t memory_bytes)
    : model(network_on_rows(trained, query)) {
  add_part(*this, {{{model.rows, query.sequences}}}, {model.rows, true},
           room_in(static_cast<double>(memory_bytes)));
  for (Pass& pass : passes) write_program(pass, model, nullptr);
}

int64_t Evaluation::block_size(const Pass& pass, int64_t members) const {
  constexpr int64_t most_values = 1 << 19;
  const int64_t fitting = most_values / (pass.padding.steps * model.network.output_width());
  // Members take turns on the device, and would each run a chunk again for every block in it.
  const int64_t unit = members > 1 ? pass.chunk_size : 1;
  return std::max<int64_t>(fitting / unit, 1) * unit;
}

Evaluator::Evaluator(Evaluation evaluation, Workspace& workspace)
    : evaluation_(std::move(evaluation)), workspace_(workspace) {
  for (Pass& pass : evaluation_.passes) executables_.push_back(workspace.prepare(pass.program));
  for (const Part& part : evaluation_.parts) {
    for (const Bucket& bucket : part.buckets)
      write_order(workspace, evaluation_.passes[bucket.pass], part, bucket);
  }
}

void Evaluator::set_mode(FeedbackMode mode) const {
  if (!evaluation_.model.network.has_feedback()) return;
  workspace_[is_open_name].memory.write(std::vector<int32_t>{mode == FeedbackMode::open ? 1 : 0});
}

void Evaluator::run(size_t part) const {
  for (const Bucket& bucket : evaluation_.parts[part].buckets)
    executables_[bucket.pass].run(bucket.first_chunk, bucket.end_chunk);
}

std::vector<std::vector<double>> Evaluator::losses_in(const Bucket& bucket) const {
  const auto [rank, ranks] = workspace_.share();
  const int64_t count = bucket.end_chunk - bucket.first_chunk;
  const int64_t first = bucket.first_chunk + count * rank / ranks;
  const int64_t end = bucket.first_chunk + count * (rank + 1) / ranks;
  if (first < end) executables_[bucket.pass].run(first, end);
  const Pass& pass = evaluation_.passes[bucket.pass];
  const int64_t groups = pass.chunk_size / pass.group;
  const std::vector<double> all = workspace_[pass.prefix + losses_name].read();
  std::vector<std::vector<double>> by_rank(1);
  for (auto own = all.begin(); own != all.end(); own += pass.chunks * groups)
    by_rank[0].insert(by_rank[0].end(), own + first * groups, own + end * groups);
  if (ranks > 1) by_rank = workspace_.link()->rank().all_gather(std::move(by_rank[0]));
  std::vector<std::vector<double>> by_member(workspace_.members());
  for (const std::vector<double>& terms : by_rank) {
    const std::ptrdiff_t each = std::ssize(terms) / std::ssize(by_member);
    for (auto term = terms.begin(); std::vector<double> & own : by_member) {
      own.insert(own.end(), term, term + each);
      term += each;
    }
  }
  return by_member;
}

std::vector<double> Evaluator::losses(size_t part, FeedbackMode mode) const {
  const Part& it = evaluation_.parts[part];
  set_mode(mode);
  std::vector<std::vector<double>> terms(workspace_.members());
  for (const Bucket& bucket : it.buckets) {
    for (int64_t member = 0; std::vector<double> & own : losses_in(bucket)) {
      if (bucket.examples.empty()) {
        terms[member] = std::move(own);
      } else {
        terms[member].resize(it.of(member).examples);
        for (size_t place = 0; const int64_t example : bucket.of(member))
          terms[member][example] = own[place++];
      }
      ++member;
    }
  }
  std::vector<double> sums;
  sums.reserve(terms.size());
  for (const std::vector<double>& own : terms)
    sums.push_back(std::accumulate(own.begin(), own.end(), 0.0));
  return sums;
}

void Evaluator::read_places(const Part& part, const Bucket& bucket, int64_t member, int64_t place,
                            int64_t end_place, size_t first_row, std::span<double> outputs) const {
  const Network& network = evaluation_.model.network;
  const Pass& pass = evaluation_.passes[bucket.pass];
  const auto width = static_cast<size_t>(network.output_width());
  const auto predictions = static_cast<size_t>(predictions_per_example(network, pass));
  const auto each = static_cast<int64_t>(predictions * width);
  const std::span<const Sequence> sequences = part.of(member).sequences;
  const std::vector<double> values = workspace_[pass.prefix + outputs_name].read(
      (member * pass.chunk_size + place % pass.chunk_size) * each, (end_place - place) * each);
  for (auto own = values.begin(); own != values.end(); own += each) {
    const auto example = static_cast<size_t>(bucket.example_at(place++, member));
    const Sequence rows = sequences.empty() ? Sequence{example, 1} : sequences[example];
    const size_t given = std::min(predictions, rows.length);
    std::copy_n(own, given * width, &outputs[(rows.end() - given - first_row) * width]);
  }
}

std::vector<std::vector<double>> Evaluator::read_outputs(
    const Part& part, int64_t first, int64_t end, std::span<const int64_t> members,
    std::map<size_t, int64_t>& chunks_on_device) const {
  const auto end_of = [&](int64_t member) { return std::min(end, part.of(member).examples); };
  std::vector<std::vector<double>> outputs;
  outputs.reserve(members.size());
  for (const int64_t member : members) {
    const Rows& rows = part.of(member);
    outputs.emplace_back((first_row_of(rows, end_of(member)) - first_row_of(rows, first)) *
                         evaluation_.model.network.output_width());
  }
  for (const Bucket& bucket : part.buckets) {
    const int64_t size = evaluation_.passes[bucket.pass].chunk_size;
    int64_t& on_device = chunks_on_device.try_emplace(bucket.pass, -1).first->second;
    // A chunk runs for all members at once, so all read it before the next.
    for (int64_t chunk = bucket.first_chunk; chunk < bucket.end_chunk; ++chunk) {
      const int64_t start = (chunk - bucket.first_chunk) * size;
      for (size_t index = 0; index < members.size(); ++index) {
        const int64_t member = members[index];
        const int64_t from = std::max(bucket.places_before(first, member), start);
        const int64_t to = std::min(bucket.places_before(end_of(member), member), start + size);
        if (from >= to) continue;
        if (std::exchange(on_device, chunk) != chunk)
          executables_[bucket.pass].run(chunk, chunk + 1);
        read_places(part, bucket, member, from, to, first_row_of(part.of(member), first),
                    outputs[index]);
      }
    }
  }
  return outputs;
}

std::vector<std::vector<double>> Evaluator::outputs_of(std::span<const int64_t> members,
                                                       size_t part, FeedbackMode mode) const {
  set_mode(mode);
  std::map<size_t, int64_t> chunks_on_device;
  return read_outputs(evaluation_.parts[part], 0, INT64_MAX, members, chunks_on_device);
}

void Evaluator::for_each_block(std::span<const std::vector<double>> members, bool takes_median,
                               size_t part, FeedbackMode mode,
                               const std::function<void(size_t, const OutputBlock&)>& visit_member,
                               const std::function<void(const OutputBlock&)>& visit_mean) const {
  const Part& it = evaluation_.parts[part];
  const Pass& shortest = evaluation_.passes[it.buckets.front().pass];
  const int64_t size = evaluation_.block_size(shortest, std::ssize(members));
  const auto most_rows = static_cast<size_t>(size * shortest.padding.steps);
  set_mode(mode);
  std::map<size_t, int64_t> chunks_on_device;
  const Rows& rows = it.of(0);
  for (int64_t first = 0, end = 0; first < rows.examples; first = end) {
    end = std::min(first + size, rows.examples);
    while (end > first + 1 && first_row_of(rows, end) - first_row_of(rows, first) > most_rows)
      --end;
    const auto block_of = [&](std::span<const double> values) {
      return OutputBlock{
          values,
          rows.sequences.empty() ? rows.sequences : rows.sequences.subspan(first, end - first),
          first_row_of(rows, first), static_cast<size_t>(first)};
    };
    MemberMean mean(takes_median);
    for (size_t member = 0; member < members.size(); ++member) {
      if (first == 0 || members.size() > 1) {
        workspace_[array::weights].write(members[member]);
        chunks_on_device.clear();
      }
      std::vector<double> outputs =
          std::move(read_outputs(it, first, end, std::array<int64_t, 1>{0}, chunks_on_device)[0]);
      visit_member(member, block_of(outputs));
      mean.add(std::move(outputs));
    }
    visit_mean(block_of(std::move(mean).means()));
  }
}

}  // namespace nnrun
