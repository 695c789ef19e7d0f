#include "conformance/suite.hpp"

namespace nnrun::conformance {

Trial Case::trial() const {
  Draft draft(name, type);
  write(draft);
  return std::move(draft.trial);
}

void Suite::begin_pack(const std::string& group, Type type) {
  type_ = type;
  begin_group(group);
  pack_ = group_;
}

void Suite::begin_group(const std::string& group) { group_ = group + "/" + name_of(type_); }

void Suite::add(const std::string& name, std::function<void(Draft&)> write) {
  cases.push_back({group_ + "/" + name, pack_, type_, std::move(write)});
}

void Suite::add_check(const std::string& name, Type type,
                      std::function<Result(const Bench&)> check) {
  cases.push_back({name, name, type, nullptr, std::move(check)});
}

std::vector<Case> all_cases(Level level, uint64_t seed) {
  Suite suite(level, seed);
  // Simple before intricate, so that the first failure is the one nearest to its cause.
  for (const auto add :
       {add_abi_cases, add_map_cases, add_index_cases, add_sum_cases, add_loop_cases,
        add_matrix_cases, add_layer_cases, add_recurrence_cases, add_member_cases,
        add_fast_math_cases, add_abi_program_cases, add_random_cases, add_known_answer_cases,
        add_accuracy_cases, add_training_cases, add_collective_cases}) {
    const size_t first = suite.cases.size();
    add(suite);
    for (Case& it : std::span(suite.cases).subspan(first)) {
      it.takes_inexact = add == add_abi_cases || add == add_fast_math_cases;
    }
  }
  return std::move(suite.cases);
}

}  // namespace nnrun::conformance
