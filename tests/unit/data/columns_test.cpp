#include "unit/data/data_test.hpp"

namespace nnrun {
namespace {

class ColumnsTest : public DataTest {
 protected:
  static bool is_input(std::string_view name, const auto& cell_of, const Strings& options = {}) {
    const auto line = [&](int row) { return fmt::format("{},{},1", cell_of(row), noise(row)); };
    return load_plain(csv(fmt::format("{},a,y", name), 100, line), options).schema.inputs.size() ==
           2;
  }

  static Strings categories(std::string_view words, const Strings& options = {}) {
    std::string text = "k,y\n";
    for (const char c : words) text += c == ' ' ? ",1\n" : std::string(1, c);
    Strings all = options;
    all.emplace_back("data.categorical=k");
    return load_plain(text + ",1\n", all).schema.inputs[0].categories;
  }
};

TEST_F(ColumnsTest, AnIdentifierIsNoInput) {
  const auto serial = [](int row) { return 1000 + row * 37 % 101; };
  for (const char* name :
       {"id", "patient_id", "PassengerId", "Sample No.", "index", "Unnamed: 0", ""})
    EXPECT_FALSE(is_input(name, serial)) << name;
  EXPECT_FALSE(is_input("order", [](int row) { return fmt::format("A{}", row); }));
  EXPECT_TRUE(is_input("id", serial, {"data.inputs=id,a"}));

  for (const char* name : {"hour", "cycle_number", "Reynolds number", "price_index", "acid", "NO"})
    EXPECT_TRUE(is_input(name, [](int row) { return row; })) << name;
  EXPECT_TRUE(is_input("Id", [](int row) { return 0.5 + row; }));
  EXPECT_TRUE(is_input("machine_id", [](int row) { return row % 4; }));
  EXPECT_TRUE(is_input("city", [](int row) { return fmt::format("c{}", row % 30); }));
  EXPECT_TRUE(is_input("", [](int row) { return noise(row, 3); }));
}

TEST_F(ColumnsTest, MoreIdentifiersThanCategoriesMayBe) {
  const std::string text =
      csv("key,a,y", 120'000, [](int row) { return fmt::format("k{},1,2", row); });
  EXPECT_EQ(input_names(load_plain(text)), Strings{"a"});
  EXPECT_TRUE(
      refuses([&] { load_plain(text, {"data.inputs=key"}); }, "more than 100000 different texts"));
}

TEST_F(ColumnsTest, OneColumnNeverFeedsTwoInputs) {
  const Schema schema = load_plain("T,t,y\n1,2,3\n4,5,6\n").schema;
  EXPECT_TRUE(refuses([&] { ask(schema, "t,z\n1,2\n"); }, "q has no column \"T\""));
  EXPECT_TRUE(refuses([&] { ask(schema, "t,z\n1,2\n", {{"T", "t"}}); }, "would stand for both"));
  EXPECT_TRUE(refuses([&] { ask(schema, "_t,z\n1,2\n"); }, "would stand for both"));
  EXPECT_EQ(elements(ask(schema, "t,T\n1,2\n").inputs), (Numbers{2, 1}));
  write("u", "t,y\n1,2\n");
  EXPECT_TRUE(
      refuses([] { load_plain("T,t,y\n1,2,3\n", {"data.test=u"}); }, "u has no column \"T\""));
}

TEST_F(ColumnsTest, ANameThatIsANumberIsAskedAbout) {
  const std::string text = "age,1,2,3\n9,8,7,6\n";
  const auto target = [&](const char* key) {
    return load_plain(text, {"data.header=true", key}).train.measured;
  };
  EXPECT_TRUE(refuses([&] { target("data.targets=3"); }, "3 may be the column named \"3\""));
  EXPECT_EQ(target("data.targets='3'"), Numbers{6});
  EXPECT_EQ(target("data.targets=4"), Numbers{6});
  EXPECT_EQ(load_plain("0,1,2\n0.5,1,7\n", {"data.targets='2'"}).train.measured, Numbers{7});
}

TEST_F(ColumnsTest, ACategoryHasOneSpelling) {
  EXPECT_EQ(categories("2 2.0 3.00 3"), (Strings{"2", "3.00"}));
  EXPECT_EQ(categories("On off on OFF"), (Strings{"On", "off"}));
  EXPECT_EQ(categories("y Y n >50K >50K."), (Strings{">50K", "n", "y"}));
  const Schema schema = load_plain("k,y\n1,1\n2.5,2\nOn,3\n", {"data.categorical=k"}).schema;
  EXPECT_EQ(elements(ask(schema, "k,z\n1.0,0\n2.50,0\nON,0\n").inputs),
            (Numbers{1, 0, 0, 0, 1, 0, 0, 0, 1}));
  EXPECT_EQ(load_plain("a,y\n1,yes\n2,No\n3,Yes\n").train.classes, (std::vector{1, 0, 1}));

  EXPECT_EQ(categories("1.1 1.10 1.2").size(), 3U);
  EXPECT_EQ(categories("mW MW kW").size(), 3U);
  EXPECT_EQ(categories("AA Aa aa").size(), 3U);
  EXPECT_EQ(categories("a A b B c C d D").size(), 8U);
  EXPECT_EQ(categories("Co CO Ni", {"data.merge_spellings=false"}).size(), 3U);
}

TEST_F(ColumnsTest, NAIsANameAmongCodes) {
  const std::string regions = "a,y\n1,AS\n2,NA\n3,EU\n";
  EXPECT_EQ(load_plain(regions).schema.labels, (Strings{"AS", "EU", "NA"}));
  EXPECT_EQ(load_plain(regions, {"data.missing_text=NA"}).schema.labels.size(), 2U);
  EXPECT_EQ(load_plain("a,y\n1,male\n2,NA\n3,female\n").schema.labels, (Strings{"female", "male"}));
  const Schema schema = load_plain("k,y\nred,1\nNA,2\n").schema;
  EXPECT_EQ(elements(ask(schema, "k,z\nNA,0\n,0\n").inputs), (Numbers{1, 0, 1, 0}));
}

TEST_F(ColumnsTest, AStrayQuoteSwallowsNoRows) {
  const Strings only_a = {"data.inputs=a"};
  const Dataset data =
      load_plain("a,note,y\n1,\"big leak,2\n3,ok,4\n5,pipe 12\",6\n7,ok,8\n", only_a);
  EXPECT_EQ(data.train.measured, (Numbers{2, 4, 6, 8}));
  EXPECT_TRUE(notes(data.diagnostics, "1 stray quote read as part of its cell (line 2)"));
  EXPECT_EQ(load_plain("a,note,y\n1,\"12 Main St,\nTown, 12345\",2\n3,\"one\ntwo\",4\n", only_a)
                .train.measured,
            (Numbers{2, 4}));
}

TEST_F(ColumnsTest, AFirstRowOfCategoriesIsNoHeader) {
  const Strings first = {"data.targets=1"};
  EXPECT_EQ(load_plain("p,x,s\ne,x,f\np,x,s\np,b,s\ne,b,s\n", first).train.rows, 5U);
  EXPECT_EQ(load_plain("kind,cap,skin\ne,x,f\nkind,cap,skin\np,b,s\n", first).train.rows, 2U);
}

TEST_F(ColumnsTest, ALastRowOfTotalsIsLeftOut) {
  EXPECT_EQ(load_plain("k,a,y\nu,1,2\nv,3,4\nTotal,4,6\n").train.measured, (Numbers{2, 4}));
  EXPECT_EQ(load_plain("k,a,y\nShell,1,2\nTotal,3,4\nBP,4,6\n").train.rows, 3U);
}

TEST_F(ColumnsTest, ThreeAxesAreSequencesForARecurrentNetwork) {
  write("x.npy", npy("|u1", "2, 3, 2", "abcdefghijkl"));
  write("y.npy", npy("|u1", "2,", "mn"));
  const auto width = [](const std::string& layout, Strings options) {
    options.insert(options.end(),
                   {"data.train={x='x.npy', y='y.npy'" + layout + "}", "data.targets=y1"});
    return load_plain("", options).schema.input_width();
  };
  EXPECT_EQ(width("", {"model.cell=gru", "model.readout=last"}), 2U);
  EXPECT_EQ(width("", {}), 6U);
  EXPECT_EQ(width(", layout='rows'", {"model.cell=gru"}), 6U);
  EXPECT_TRUE(refuses([&] { width("", {"model.cell=gru"}); }, "needs model.readout"));
}

TEST_F(ColumnsTest, ANameAloneMakesNoIdentifierOrTime) {
  for (const char* name : {"ID_mm", "Id_mA", "days_to_due_date"})
    EXPECT_TRUE(is_input(name, [](int row) { return row; })) << name;
  EXPECT_TRUE(is_input("T", [](int row) { return 10'000 + 50 * row; }));
  EXPECT_FALSE(is_input("t", [](int row) { return 10'000 + 50 * row; }));
  EXPECT_TRUE(is_input("subject", [](int row) { return fmt::format("art{:c}", 'a' + row % 9); }));
  for (const char* name : {"subject", "Patient", "subject#", "Patient_Code", "user_id"}) {
    EXPECT_FALSE(is_input(name, [](int row) { return fmt::format("S{}", row % 9); })) << name;
    EXPECT_FALSE(is_input(name, [](int row) { return row % 9; })) << name;
  }
}

TEST_F(ColumnsTest, GenotypesKeepTheirCapitals) {
  EXPECT_EQ(categories("AA Aa aa unknown Unknown"), (Strings{"AA", "Aa", "aa", "unknown"}));
  EXPECT_EQ(categories("AABB AAbb aabb x"), (Strings{"AABB", "AAbb", "aabb", "x"}));
}

}  // namespace
}  // namespace nnrun
