#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "base/error.hpp"
#include "io/checkpoint.hpp"
#include "io/model_file.hpp"
#include "io/safetensors.hpp"
#include "nn/initial_weights.hpp"

namespace nnrun {
namespace {

Ensemble small_ensemble(const char* target, uint64_t members) {
  const Schema schema{.inputs = {{.name = "a"}, {.name = "b"}}, .targets = {{target, {0.1, 3}}}};
  const Network network(2, {{3, &all_activations()[1]}, {1, &all_activations()[0]}});
  Ensemble ensemble{Type::f64, schema, network};
  while (members > 0) ensemble.members.push_back(initial_weights(network, members--));
  return ensemble;
}

Model small_model() { return {{small_ensemble("y", 1)}}; }
Model small_per_target_model() { return {{small_ensemble("y", 3), small_ensemble("z", 1)}}; }

std::string complaint_about(const std::string& bytes) {
  try {
    decode_model(bytes, "m");
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

/// The model, changed and then sealed with a right checksum.
template <typename Change>
std::string changed_model(const Change& change, const Model& model = small_model()) {
  TensorFile file = decode_safetensors(encode_model(model), "model", "m");
  change(file);
  return encode_safetensors(file, "model");
}

TEST(Model, ComesBackAsItWasStored) {
  for (const Model& model : {small_model(), small_per_target_model()}) {
    const Model loaded = decode_model(encode_model(model), "m");
    ASSERT_EQ(loaded.ensembles.size(), model.ensembles.size());
    for (size_t index = 0; index < model.ensembles.size(); ++index) {
      EXPECT_EQ(loaded.ensembles[index].members, model.ensembles[index].members);
      EXPECT_EQ(loaded.ensembles[index].schema, model.ensembles[index].schema);
    }
    EXPECT_EQ(encode_model(loaded), encode_model(model));
  }
}

TEST(Model, IsRefusedWhenItsMembersOrTargetsDisagree) {
  const auto with_members = [](const char* count) {
    return changed_model([&](TensorFile& file) { file.metadata["target1.members"] = count; },
                         small_per_target_model());
  };
  EXPECT_EQ(complaint_about(with_members("3")), "");
  Model other_inputs = small_per_target_model();
  other_inputs.ensembles[1].schema.inputs[0].name = "c";
  for (const std::string& bytes :
       {with_members("0"), with_members("2"), with_members("-3"), with_members("9000000000000"),
        encode_model(other_inputs),
        encode_model({{small_ensemble("y", 1), small_ensemble("y", 1)}}),
        changed_model([](TensorFile& file) { file.metadata.erase("target2.network"); },
                      small_per_target_model())}) {
    EXPECT_TRUE(complaint_about(bytes).starts_with("m: not a usable model"));
  }
}

TEST(Model, IsRefusedWhereverItIsCutOrChanged) {
  const std::string bytes = encode_model(small_model());
  for (size_t place = 0; place < bytes.size(); ++place) {
    std::string changed = bytes;
    changed[place] = static_cast<char>(changed[place] ^ (1 << place % 8));
    EXPECT_TRUE(complaint_about(changed).starts_with("m: not a usable model")) << place;
    EXPECT_TRUE(complaint_about(bytes.substr(0, place)).starts_with("m: not a usable")) << place;
  }
  EXPECT_NE(complaint_about(bytes + " "), "");
}

TEST(Model, IsRefusedWhenItsPartsDisagree) {
  const auto with_layers = [](const std::string& layers) {
    return changed_model(
        [&](TensorFile& file) { file.metadata["network"] = R"({"layers":[)" + layers + "]}"; });
  };
  const std::string last = R"({"size":1,"activation":"linear"})";
  EXPECT_EQ(complaint_about(with_layers(R"({"size":3,"activation":"relu"},)" + last)), "");
  for (const std::string& bytes : {
           with_layers(""),
           with_layers(last),
           with_layers(R"({"size":4,"activation":"relu"},)" + last),
           with_layers(R"({"size":0,"activation":"relu"},)" + last),
           with_layers(R"({"size":-3,"activation":"relu"},)" + last),
           with_layers(R"({"size":9000000000000000000,"activation":"relu"},)" + last),
           with_layers(R"({"size":3,"activation":"swish"},)" + last),
           with_layers(R"({"size":3,"cell":"mgu"},)" + last),
           with_layers(R"({"size":3,"activation":"relu","name":"input"},)" + last),
           with_layers(R"({"size":3,"activation":"relu","first_output":0},)" + last),
           with_layers(R"({"size":3,"activation":"relu","from":{"input":[]}},)" + last),
           with_layers(R"({"size":3,"activation":"relu","from":{"input":[1]}},)" + last),
           with_layers(R"({"size":3,"activation":"relu","from":{"layer2":[0]}},)" + last),
           with_layers(std::string(100000, '[')),
           changed_model([](TensorFile& file) { file.tensors["layer1.bias"].type = Type::f32; }),
           changed_model([](TensorFile& file) { file.tensors["layer1.bias"].shape = {4}; }),
           changed_model([](TensorFile& file) { file.tensors.erase("layer2.bias"); }),
           changed_model([](TensorFile& file) { file.metadata.erase("schema"); }),
       }) {
    EXPECT_TRUE(complaint_about(bytes).starts_with("m: ")) << bytes.substr(8, 300);
  }
}

TEST(Safetensors, NamesAnotherKindOrVersion) {
  EXPECT_EQ(complaint_about(encode_safetensors({}, "checkpoint")),
            "m: not a usable model: it is an nnrun checkpoint");
  std::string bytes = encode_model(small_model());
  const std::string version = R"("format_version":"1")";
  bytes.replace(bytes.find(version), version.size(), R"("format_version":"4")");
  EXPECT_EQ(complaint_about(bytes),
            "m: not a usable model: it has format version 4, and this nnrun reads 1 to 3");
}

TEST(Model, IsRefusedWhenItsJsonNestsTooDeep) {
  for (const char* opening : {"[", R"({"a":)"}) {
    std::string deep;
    for (int level = 0; level < 20; ++level) deep += opening;
    EXPECT_EQ(complaint_about(changed_model([&](TensorFile& it) { it.metadata["schema"] = deep; })),
              "m: not a usable model: its header nests too deep");
  }
}

TEST(Safetensors, StoresEveryNaNAlike) {
  for (const Type type : {Type::f32, Type::f64}) {
    const auto stored = [&](uint64_t bits) {
      return encode_safetensors({{}, {{"t", {type, {1}, {std::bit_cast<double>(bits)}}}}}, "test");
    };
    EXPECT_EQ(stored(0x7ff8000000000000), stored(0xfffc123400000001));
  }
}

TEST(Checkpoint, KeepsEachMemberExactly) {
  std::vector<MemberState> members(12);
  members[1] = {.arrays = {{"weights", {Type::f32, {2}, {0.5, -1}}}},
                .scalars = {INFINITY, 0x1p-1074, 0.1},
                .optimizer_stop = "goal"};
  members[1].history.add({0.1, INFINITY, UINT64_MAX});
  members[10].divergence = "in epoch 1";
  members[11].arrays["weights"] = {Type::f32, {1}, {7}};
  const std::string bytes = encode_checkpoint({{"seed", "1"}}, members);
  const Checkpoint loaded = decode_checkpoint(bytes, "c");
  EXPECT_EQ(loaded.record, (RunRecord{{"seed", "1"}}));
  ASSERT_EQ(loaded.members.size(), 12);
  EXPECT_EQ(loaded.members[1].scalars, members[1].scalars);
  EXPECT_EQ(loaded.members[1].arrays.size(), 1);
  EXPECT_EQ(encode_checkpoint(loaded.record, loaded.members), bytes);
}

TEST(History, TheBestEpochIsTheFirstLowestOrElseTheLast) {
  History validated, unvalidated;
  for (const double loss : {3, 1, 2, 1}) {
    validated.add({0, loss});
    unvalidated.add({loss});
  }
  EXPECT_EQ(validated.best_epoch(), 2);
  EXPECT_EQ(unvalidated.best_epoch(), 4);
  validated.add({0.5});  // One that was passed over
  EXPECT_EQ(validated.best_epoch(), 2);
}

}  // namespace
}  // namespace nnrun
