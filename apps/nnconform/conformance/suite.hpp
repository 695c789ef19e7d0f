#pragma once

#include <functional>
#include <string>
#include <vector>

#include "conformance/draft.hpp"

namespace nnrun::conformance {

enum class Level { quick, standard, thorough };

enum class Verdict : uint8_t {
  not_run,
  passed,
  skipped,
  failed,
  unavailable,  ///< No device could be opened, which says nothing about conformance.
};

/// The worst error of one function over the arguments tried.
struct Accuracy {
  uint32_t function = 0;
  Element argument;
  double ulp = 0;
  int64_t samples = 0;

  void serialize(auto& archive) { archive(function, argument.type, argument.bits, ulp, samples); }
};

/// How a program failed. A smaller program stands for it only if it fails in the same way.
enum class Symptom : uint8_t {
  wrong_value,
  failed_call,
  breach,
  changed_input,
  stray_write,
  nothing_written,
  unwritten_part
};

struct Result {
  Verdict verdict = Verdict::not_run;
  std::string cause;   ///< Of a failure or skip, in one sentence.
  std::string detail;  ///< Whole lines: the evidence, or what a check has to show.
  /// It takes the cases that share a program with this one to see the failure.
  bool needs_pack = false;
  /// The fault is the device's as a whole: the first such case fails, and later ones are skipped.
  bool is_of_device = false;
  Symptom symptom = Symptom::wrong_value;
  double seconds = 0;
  std::vector<Accuracy> accuracy;

  void serialize(auto& archive) {
    archive(verdict, cause, detail, needs_pack, is_of_device, symptom, seconds, accuracy);
  }
};

/// The device under test, and the one that it is held against.
struct Bench {
  Device device;
  Device reference;
  uint32_t threads = 0;
};

/// Either a program, which must leave the same bits on both devices, or a check of its own.
struct Case {
  std::string name;
  /// Neighbours with one `pack` run as one program, since preparing can take a second.
  std::string pack;
  Type type = Type::f32;
  std::function<void(Draft&)> write;
  /// An exception is a failure too.
  std::function<Result(const Bench&)> check;
  /// Whether it means anything on a device that declares its f32 inexact.
  bool takes_inexact = false;

  Trial trial() const;
};

class Suite {
 public:
  Suite(Level level, uint64_t seed) : level_(level), seed_(seed) {}

  uint64_t seed() const { return seed_; }
  bool reaches(Level level) const { return level_ >= level; }
  template <typename T>
  T by_level(T quick, T standard, T thorough) const {
    return reaches(Level::thorough) ? thorough : (reaches(Level::standard) ? standard : quick);
  }

  /// The programs added next are named "<group>/<type>/<name>", and packed together.
  void begin_pack(const std::string& group, Type type);
  /// Changes their names, and keeps the pack.
  void begin_group(const std::string& group);
  void add(const std::string& name, std::function<void(Draft&)> write);
  void add_check(const std::string& name, Type type, std::function<Result(const Bench&)> check);

  std::vector<Case> cases;

 private:
  Level level_;
  uint64_t seed_;
  std::string pack_, group_;
  Type type_ = Type::f32;
};

void add_abi_cases(Suite& suite);
void add_abi_program_cases(Suite& suite);
void add_known_answer_cases(Suite& suite);
void add_map_cases(Suite& suite);
/// To the current pack.
void add_lookalike_cases(Suite& suite);
void add_index_cases(Suite& suite);
void add_sum_cases(Suite& suite);
void add_matrix_cases(Suite& suite);
void add_loop_cases(Suite& suite);
void add_layer_cases(Suite& suite);
void add_recurrence_cases(Suite& suite);
void add_member_cases(Suite& suite);
void add_fast_math_cases(Suite& suite);
void add_random_cases(Suite& suite);
void add_training_cases(Suite& suite);
void add_collective_cases(Suite& suite);
void add_accuracy_cases(Suite& suite);

/// Every case of a level. Only the random programs depend on the seed.
std::vector<Case> all_cases(Level level, uint64_t seed);

}  // namespace nnrun::conformance
