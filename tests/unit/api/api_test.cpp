// What only a caller in C can do. tests/python covers the rest through the package.
#include <gtest/gtest.h>
#include <nnrun/nnrun.h>

#include <cmath>
#include <cstdlib>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

constexpr size_t rows = 60;

class Library : public testing::Test {
 protected:
  Library() {
    setenv("NNRUN_CACHE_DIR", "", 1);
    for (size_t row = 0; row < rows; ++row) {
      u.push_back(std::sin(0.7 * static_cast<double>(row * row)));
      y.push_back(u.back() + (row > 0 ? 0.5 * u[row - 1] : 0));
    }
    columns = {{"u", {u.data(), NNRUN_FLOAT64, 1, {rows}}},
               {"y", {y.data(), NNRUN_FLOAT64, 1, {rows}}, NNRUN_TARGET}};
  }
  ~Library() override {
    nnrun_free_table(table);
    nnrun_free_model(model);
  }

  nnrun_data data() const {
    return {.name = "plant", .columns = columns.data(), .column_count = columns.size()};
  }
  nnrun_code train(std::vector<nnrun_setting> keys = {}, const nnrun_listener* listener = nullptr) {
    keys.insert(keys.begin(), {{"data.train", "plant"},
                               {"backend.name", "reference"},
                               {"model.hidden", "[3]"},
                               {"train.optimizer", "adam"},
                               {"train.epochs", "3"}});
    const nnrun_data plant = data();
    const nnrun_job job{nullptr, keys.data(), keys.size(), &plant, 1};
    return nnrun_train(&job, listener, &model);
  }
  nnrun_code predict(const nnrun_data& rows_asked, const nnrun_options* options = nullptr) {
    return nnrun_predict(model, &rows_asked, options, nullptr, &table);
  }
  static void expect_refusal(nnrun_code code, const char* words) {
    EXPECT_EQ(code, NNRUN_BAD_INPUT);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, nnrun_last_error());
  }

  std::vector<double> u, y;
  std::vector<nnrun_column> columns;
  nnrun_model* model = nullptr;
  nnrun_table* table = nullptr;
};

TEST_F(Library, TrainsAndPredictsInSilence) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const nnrun_code trained = train(), predicted = predict(data());
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  ASSERT_EQ(trained, NNRUN_DONE);
  ASSERT_EQ(predicted, NNRUN_DONE);
  EXPECT_EQ(table->rows, rows);
  ASSERT_EQ(table->width, 1U);
  EXPECT_STREQ(table->headings[0].name, "y");
}

TEST_F(Library, RefusesNullArguments) {
  expect_refusal(nnrun_train(nullptr, nullptr, &model), "job is NULL");
  expect_refusal(nnrun_load(nullptr, &model), "path is NULL");
  expect_refusal(nnrun_load("model", nullptr), "the place for the result is NULL");
  expect_refusal(nnrun_save(nullptr, "model"), "model is NULL");
  expect_refusal(predict(data()), "model is NULL");
  expect_refusal(nnrun_flush(nullptr, nullptr, &table), "state is NULL");
  expect_refusal(train({{"seed", nullptr}}), "value is NULL");
  EXPECT_EQ(nnrun_inspect(nullptr), nullptr);
  nnrun_free_state(nullptr);
}

TEST_F(Library, RefusesDataThatIsIllFormed) {
  ASSERT_EQ(train(), NNRUN_DONE) << nnrun_last_error();
  const auto refuses = [&](const nnrun_array& x, const char* words) {
    expect_refusal(predict({.x = &x}), words);
    EXPECT_EQ(table, nullptr);
  };
  refuses({u.data(), 11, 2, {1, 1}}, "no type of element");
  refuses({u.data(), NNRUN_FLOAT64, 7}, "7 axes");
  refuses({nullptr, NNRUN_FLOAT64, 2, {1, 1}}, "elements are NULL");
  refuses({u.data(), NNRUN_FLOAT64, 3, {1, SIZE_MAX / 2, 4}}, "too large");
  expect_refusal(predict({}), "must be one of");
  const nnrun_options options{NNRUN_DOUBLE};
  expect_refusal(predict(data(), &options), "no use for the flags");

  const char* const words[] = {"\xff"};
  columns[0].cells.words = words;
  columns[0].cells.word_count = 1;
  expect_refusal(predict(data()), "not UTF-8");
  columns[0].cells = {u.data(), NNRUN_FLOAT64, 1, {rows - 1}};
  expect_refusal(predict(data()), "has 60 rows, and the first has 59");
}

TEST_F(Library, KeepsAnErrorForEachThread) {
  expect_refusal(nnrun_load_bytes("no model", 8, nullptr, &model), "the bytes");
  std::thread([] { EXPECT_STREQ(nnrun_last_error(), ""); }).join();
}

TEST_F(Library, TellsTheCallersThreadAndStopsWhenAsked) {
  struct Heard {
    std::thread::id caller = std::this_thread::get_id();
    std::string notes;
    int64_t epoch = 0;
  } heard;
  const nnrun_listener listener{
      .context = &heard,
      .note = [](void* it, const char* lines) { static_cast<Heard*>(it)->notes += lines; },
      .progress =
          [](void* it, const nnrun_progress* now) {
            EXPECT_EQ(std::this_thread::get_id(), static_cast<Heard*>(it)->caller);
            static_cast<Heard*>(it)->epoch = now->epoch;
          },
      .should_stop = [](void* it) -> int { return static_cast<Heard*>(it)->epoch > 0; }};
  EXPECT_EQ(train({{"train.epochs", "10000000"}, {"data.validation", "0"}}, &listener),
            NNRUN_STOPPED);
  EXPECT_EQ(model, nullptr);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "reference", heard.notes);
}

TEST_F(Library, StepsGiveThePredictionsBitsAfterTheModelIsFreed) {
  ASSERT_EQ(train({{"model.delays", "0:1"}}), NNRUN_DONE) << nnrun_last_error();
  ASSERT_EQ(predict(data()), NNRUN_DONE);
  nnrun_state* state = nullptr;
  ASSERT_EQ(nnrun_start(model, nullptr, nullptr, &state), NNRUN_DONE);
  nnrun_free_model(std::exchange(model, nullptr));
  nnrun_table* answer = nullptr;
  expect_refusal(nnrun_step(state, u.data(), 2, nullptr, 0, nullptr, &answer), "a step has 1");
  for (size_t row = 0; row < rows; ++row) {
    ASSERT_EQ(nnrun_step(state, &u[row], 1, nullptr, 0, nullptr, &answer), NNRUN_DONE);
    ASSERT_EQ(answer->rows, 1U);
    EXPECT_EQ(answer->values[0], table->values[row]) << row;
    nnrun_free_table(answer);
  }
  nnrun_free_state(state);
}

}  // namespace
