// read-mat CPU_SECONDS FILE [VARIABLE]: the calls into matio. They are a program of their own since
// it and HDF5 can crash or loop on a damaged file. Nothing is freed.
#include <matio.h>

#include <nlohmann/json.hpp>

#include "base/child_process.hpp"
#include "base/error.hpp"
#include "base/serialization.hpp"
#include "data/limits.hpp"

namespace {

constexpr int deepest_struct = 8;

std::ostream* parent = nullptr;
std::string complaint;  ///< matio's latest

/// The parent reads two strings, of which one is empty. `bytes` is too large to be copied into one.
[[noreturn]] void reply(const std::string& refusal, std::string_view bytes = {}) {
  nnrun::send_values(*parent, refusal, cereal::size_type{bytes.size()},
                     cereal::binary_data(bytes.begin(), bytes.size()));
  std::_Exit(0);
}

[[noreturn]] void refuse_damage() {
  reply("the file is damaged or cut short" + (complaint.empty() ? "" : " (" + complaint + ")"));
}

/// Calls `visit(name, variable)`, or for a single struct does so for each field.
void walk(matvar_t& variable, const std::string& name, const auto& visit, int depth = 0) {
  const bool is_one_struct = variable.class_type == MAT_C_STRUCT && variable.rank == 2 &&
                             variable.dims[0] == 1 && variable.dims[1] == 1 && variable.data;
  if (!is_one_struct || depth == deepest_struct) return visit(name, variable);
  char* const* names = Mat_VarGetStructFieldnames(&variable);
  for (std::size_t i = 0; i < Mat_VarGetNumberOfFields(&variable); ++i) {
    if (matvar_t* field = Mat_VarGetStructFieldByIndex(&variable, i, 0))
      walk(*field, name + "." + names[i], visit, depth + 1);
  }
}

struct NumberClass {
  matio_classes type;
  char kind;
  int size;
};
constexpr NumberClass number_classes[] = {
    {MAT_C_DOUBLE, 'f', 8}, {MAT_C_SINGLE, 'f', 4}, {MAT_C_INT8, 'i', 1},  {MAT_C_UINT8, 'u', 1},
    {MAT_C_INT16, 'i', 2},  {MAT_C_UINT16, 'u', 2}, {MAT_C_INT32, 'i', 4}, {MAT_C_UINT32, 'u', 4},
    {MAT_C_INT64, 'i', 8},  {MAT_C_UINT64, 'u', 8}};

const char* other_class(const matvar_t& variable) {
  switch (variable.class_type) {
    case MAT_C_SPARSE: return "sparse; save full() of it";
    case MAT_C_CELL: return "a cell array; save cell2mat() of it";
    case MAT_C_STRUCT: return "an array of structs";
    case MAT_C_CHAR: return "text";
    default: break;
  }
  return variable.isComplex ? "complex" : "an object; a table can be saved with writetable()";
}

nlohmann::json describe(const matvar_t& variable) {
  for (const auto& [type, kind, size] : number_classes) {
    if (type != variable.class_type || variable.isComplex) continue;
    return {{"kind", kind},
            {"element_size", size},
            {"shape", std::vector(variable.dims, variable.dims + variable.rank)}};
  }
  return {{"is", other_class(variable)}};
}

/// As JSON, each variable and each field of a struct, with the `position` of the variable in the
/// file. If matio had a `complaint`, a last entry holds that alone.
std::string list(mat_t* file) {
  nlohmann::json all = nlohmann::json::array();
  for (std::size_t position = 0; matvar_t* top = Mat_VarReadNextInfo(file); ++position) {
    // MATLAB keeps the insides of objects in a variable without a name.
    if (!top->name || *top->name == 0) continue;
    walk(*top, top->name, [&](const std::string& name, const matvar_t& variable) {
      if (all.size() == nnrun::most_variables)
        reply(fmt::format("it holds more than {} variables", nnrun::most_variables));
      all.emplace_back(describe(variable)).update({{"name", name}, {"position", position}});
    });
  }
  if (all.empty() && !complaint.empty()) refuse_damage();
  if (!complaint.empty()) all.push_back({{"complaint", complaint}});
  return all.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Those of a listed name, column by column.
std::string_view elements(mat_t* file, const std::string& name) {
  const std::string top_name = name.substr(0, name.find('.'));
  matvar_t* top = Mat_VarReadInfo(file, top_name.c_str());
  complaint.clear();  // Of the variables before it
  if (!top || Mat_VarReadDataAll(file, top) != 0 || !complaint.empty()) refuse_damage();
  std::string_view bytes;
  walk(*top, top_name, [&](const std::string& found, const matvar_t& variable) {
    if (found == name && variable.data)
      bytes = {static_cast<const char*>(variable.data), variable.nbytes};
  });
  return bytes;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): the parent reports a crash
  if (argc < 3 || !std::freopen("/dev/null", "w", stderr)) return 2;
  parent = &nnrun::connect_to_parent();
  nnrun::limit_cpu_time(std::stoul(argv[1]));
  Mat_LogInitFunc("nnrun", [](int level, auto* message) {  // It is const in newer versions.
    if (level & (MATIO_LOG_LEVEL_ERROR | MATIO_LOG_LEVEL_CRITICAL)) complaint = message;
  });
  mat_t* file = Mat_Open(argv[2], MAT_ACC_RDONLY);
  if (!file) refuse_damage();
  if (argc == 3) reply("", list(file));
  reply("", elements(file, argv[3]));
}
