#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "base/error.hpp"
#include "network/initial_weights.hpp"
#include "store/history.hpp"
#include "store/model.hpp"
#include "store/safetensors.hpp"

namespace nnrun {
namespace {

Model small_model() {
  const Schema schema{.inputs = {{.name = "a"}, {.name = "b"}}, .targets = {{"y", {0.1, 3}}}};
  const Network network(2, {{3, &all_activations()[1]}, {1, &all_activations()[0]}});
  return {Type::f64, schema, network, initial_weights(network, 1)};
}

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
std::string changed_model(const Change& change) {
  TensorFile file = decode_safetensors(encode_model(small_model()), "model", "m");
  change(file);
  return encode_safetensors(file, "model");
}

TEST(Model, ComesBackAsItWasStored) {
  const Model model = small_model();
  const Model loaded = decode_model(encode_model(model), "m");
  EXPECT_EQ(loaded.weights, model.weights);
  EXPECT_EQ(loaded.schema, model.schema);
  EXPECT_EQ(encode_model(loaded), encode_model(model));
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
  bytes.replace(bytes.find(version), version.size(), R"("format_version":"2")");
  EXPECT_EQ(complaint_about(bytes),
            "m: not a usable model: it has format version 2, and this nnrun reads 1");
}

TEST(Safetensors, StoresEveryNaNAlike) {
  for (const Type type : {Type::f32, Type::f64}) {
    const auto stored = [&](uint64_t bits) {
      return encode_safetensors({{}, {{"t", {type, {1}, {std::bit_cast<double>(bits)}}}}}, "test");
    };
    EXPECT_EQ(stored(0x7ff8000000000000), stored(0xfffc123400000001));
  }
}

TEST(History, TheBestEpochIsTheFirstLowestOrElseTheLast) {
  History validated, unvalidated;
  for (const double loss : {3, 1, 2, 1}) {
    validated.add({0, loss});
    unvalidated.add({loss});
  }
  EXPECT_EQ(validated.best_epoch(), 2);
  EXPECT_EQ(unvalidated.best_epoch(), 4);
}

}  // namespace
}  // namespace nnrun
