#include "data/files/matio.hpp"

#include <dlfcn.h>
#include <matio.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "data/files/limits.hpp"

#define NNRUN_MATIO(function) reinterpret_cast<decltype(&(function))>(symbol(#function))

namespace nnrun::matio {
namespace {

constexpr int deepest_struct = 8;

std::string& complaint() {
  static std::string latest;
  return latest;
}

/// The message is const in newer versions of matio.
template <typename Char>
void keep_complaint(int level, Char* message) {
  if (level & (MATIO_LOG_LEVEL_ERROR | MATIO_LOG_LEVEL_CRITICAL)) complaint() = message;
}

class MatFile {
 public:
  explicit MatFile(const std::string& name) : name_(name) {
    if (!library_) {
      throw InputError("{}: reading .mat files needs the matio library, which doesn't load: {}",
                       name_, dlerror());
    }
    NNRUN_MATIO(Mat_LogInitFunc)("nnrun", keep_complaint);
    file_ = NNRUN_MATIO(Mat_Open)(name.c_str(), MAT_ACC_RDONLY);
    if (!file_) refuse();
  }

  [[noreturn]] void refuse() const {
    throw InputError("{}: the file is damaged or cut short{}", name_,
                     complaint().empty() ? "" : " (" + complaint() + ")");
  }

  matvar_t* next() { return NNRUN_MATIO(Mat_VarReadNextInfo)(file_); }

  matvar_t* read(const std::string& name) {
    matvar_t* variable = NNRUN_MATIO(Mat_VarReadInfo)(file_, name.c_str());
    complaint().clear();  // Of the variables before it
    if (!variable || NNRUN_MATIO(Mat_VarReadDataAll)(file_, variable) != 0) refuse();
    if (!complaint().empty()) refuse();
    return variable;
  }

  /// Calls `visit(name, variable)`, or for a single struct does so for each field.
  void walk(matvar_t& variable, const std::string& name, const auto& visit, int depth = 0) {
    const bool is_one_struct = variable.class_type == MAT_C_STRUCT && variable.rank == 2 &&
                               variable.dims[0] == 1 && variable.dims[1] == 1 && variable.data;
    if (!is_one_struct || depth == deepest_struct) {
      visit(name, variable);
      return;
    }
    char* const* names = NNRUN_MATIO(Mat_VarGetStructFieldnames)(&variable);
    for (std::size_t i = 0; i < NNRUN_MATIO(Mat_VarGetNumberOfFields)(&variable); ++i) {
      if (matvar_t* field = NNRUN_MATIO(Mat_VarGetStructFieldByIndex)(&variable, i, 0))
        walk(*field, name + "." + names[i], visit, depth + 1);
    }
  }

 private:
  void* symbol(const char* function) const {
    if (void* address = dlsym(library_, function)) return address;
    throw SystemError("{} has no function {}", NNRUN_MATIO_LIBRARY, function);
  }

  static void* load() {
    void* library = dlopen(NNRUN_MATIO_FOLDER "/" NNRUN_MATIO_LIBRARY, RTLD_LAZY);
    return library ? library : dlopen(NNRUN_MATIO_LIBRARY, RTLD_LAZY);
  }

  std::string name_;
  void* library_ = load();
  mat_t* file_ = nullptr;
};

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

}  // namespace

std::string_view list(const std::string& file) {
  MatFile mat(file);
  nlohmann::json all = nlohmann::json::array();
  for (std::size_t position = 0; matvar_t* top = mat.next(); ++position) {
    // MATLAB keeps the insides of objects in a variable without a name.
    if (!top->name || *top->name == 0) continue;
    mat.walk(*top, top->name, [&](const std::string& name, const matvar_t& variable) {
      if (all.size() == most_variables)
        throw InputError("{}: it holds more than {} variables", file, most_variables);
      all.emplace_back(describe(variable)).update({{"name", name}, {"position", position}});
    });
  }
  if (all.empty() && !complaint().empty()) mat.refuse();
  if (!complaint().empty()) all.push_back({{"complaint", complaint()}});
  static const std::string text =
      all.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return text;
}

std::string_view elements(const std::string& file, const std::string& name) {
  MatFile mat(file);
  const std::string top = name.substr(0, name.find('.'));
  std::string_view bytes;
  mat.walk(*mat.read(top), top, [&](const std::string& found, const matvar_t& variable) {
    if (found == name && variable.data)
      bytes = {static_cast<const char*>(variable.data), variable.nbytes};
  });
  return bytes;
}

}  // namespace nnrun::matio
