// Fragments of a launch that differ only in where their operands start, such as those of a cell's
// gates or of equal layers, become one. That is so much less to compile.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "gpu/codegen/expressions.hpp"
#include "gpu/passes/passes.hpp"

namespace nnrun::gpu {
namespace {

/// A buffer, and an offset in it.
using Start = std::pair<int, int64_t>;

/// A fragment's code with the pointers p0, p1... in place of its starts.
struct Pattern {
  std::string code;
  std::vector<Start> starts;
};

/// Every access is written "b7[12", and then the rest of its index.
Pattern pattern_of(const std::string& code) {
  Pattern pattern;
  for (const char* at = code.c_str(); *at != '\0';) {
    char* end = nullptr;
    const bool starts_name = *at == 'b' && std::isdigit(at[1]) != 0 &&
                             (at == code.c_str() || (std::isalnum(at[-1]) == 0 && at[-1] != '_'));
    const auto buffer = starts_name ? static_cast<int>(std::strtol(at + 1, &end, 10)) : 0;
    if (!starts_name || *end != '[') {
      pattern.code += *at++;
      continue;
    }
    const Start start{buffer, std::strtoll(end + 1, &end, 10)};
    const auto number = std::ranges::find(pattern.starts, start) - pattern.starts.begin();
    if (number == std::ssize(pattern.starts)) pattern.starts.push_back(start);
    pattern.code += fmt::format("p{}[0", number);
    at = end;
  }
  return pattern;
}

struct Twins {
  Fragment first;
  std::vector<Pattern> patterns;
};

bool can_join(const Twins& twins, const Fragment& fragment, const Pattern& pattern,
              const sdk::Plan& plan) {
  const auto type_of = [&](const Start& it) { return plan.buffers[it.first].type; };
  const Pattern& first = twins.patterns.front();
  return fragment.work_groups == twins.first.work_groups && pattern.code == first.code &&
         std::ranges::equal(pattern.starts, first.starts, {}, type_of, type_of);
}

Fragment merged(const Twins& twins, const sdk::Plan& plan) {
  Fragment fragment = twins.first;
  const Pattern& last = twins.patterns.back();
  if (twins.patterns.size() == 1) return fragment;
  std::string pointers;
  for (size_t number = 0; number < last.starts.size(); ++number) {
    pointers += fmt::format(
        "GLOBAL {}* const p{} = ", type_name(plan.buffers[last.starts[number].first].type), number);
    for (int twin = 0; const Pattern& it : twins.patterns) {
      if (&it != &last) pointers += fmt::format("twin == {} ? ", twin++);
      pointers += fmt::format("b{} + {}{}", it.starts[number].first, it.starts[number].second,
                              &it == &last ? ";\n" : " : ");
    }
  }
  fragment.code = fmt::format(
      "const int twin = group / {0};\nconst index_t own_group = group % {0};\n{1}"
      "{{\nconst index_t group = own_group;\n{2}}}\n",
      fragment.work_groups, pointers, last.code);
  fragment.work_groups *= std::ssize(twins.patterns);
  fragment.description += fmt::format(", and {} more like it", twins.patterns.size() - 1);
  return fragment;
}

}  // namespace

void merge_twins(Lowering& lowering) {
  const sdk::Plan& plan = *lowering.plan;
  for (Launch& launch : lowering.launches) {
    if (launch.fragments.size() == 1) continue;
    std::vector<Twins> sets;
    for (Fragment& fragment : std::exchange(launch.fragments, {})) {
      Pattern pattern = pattern_of(fragment.code);
      auto twins = std::ranges::find_if(
          sets, [&](const Twins& it) { return can_join(it, fragment, pattern, plan); });
      if (twins == sets.end()) twins = sets.insert(twins, {std::move(fragment)});
      twins->patterns.push_back(std::move(pattern));
    }
    for (const Twins& twins : sets) launch.fragments.push_back(merged(twins, plan));
  }
}

}  // namespace nnrun::gpu
