// read-mat CPU_SECONDS FILE VARIABLE: the calls into matio, for files of version 7.3. They are a
// program of their own since it and HDF5 can crash or loop on a damaged file. It replies with a
// complaint, and with the variable, or without a name the outlines of all. Nothing is freed.
#include <matio.h>

#include <bit>

#include "base/child_process.hpp"
#include "base/error.hpp"
#include "base/memory.hpp"
#include "base/serialization.hpp"
#include "data/limits.hpp"
#include "io/matlab/mat_value.hpp"
#include "io/readers/unpacking.hpp"

namespace nnrun {
namespace {

std::string complaint;  ///< matio's latest

[[noreturn]] void refuse_damage() {
  throw InputError("the file is damaged or cut short{}",
                   complaint.empty() ? "" : " (" + complaint + ")");
}

MatValue::Kind kind_of_class(matio_classes type) {
  switch (type) {
    case MAT_C_CELL: return MatValue::Kind::cells;
    case MAT_C_STRUCT: return MatValue::Kind::structs;
    case MAT_C_CHAR: return MatValue::Kind::chars;
    case MAT_C_SPARSE: return MatValue::Kind::sparse;
    default: break;
  }
  const bool is_number = type >= MAT_C_DOUBLE && type <= MAT_C_UINT64;
  return is_number ? MatValue::Kind::numbers : MatValue::Kind::other;
}

MatValue outline_of(const matvar_t& variable) {
  MatValue value{kind_of_class(variable.class_type), variable.isComplex != 0};
  if (variable.rank < 2 || !variable.dims) return {};
  value.header.shape.assign(variable.dims, variable.dims + variable.rank);
  value.header.big_endian = std::endian::native == std::endian::big;
  const matio_classes type = variable.class_type;
  const bool is_signed = (type - MAT_C_INT8) % 2 == 0;
  value.header.kind = type == MAT_C_CHAR ? 'u' : type < MAT_C_INT8 ? 'f' : is_signed ? 'i' : 'u';
  if (value.kind == MatValue::Kind::numbers) value.header.element_size = Mat_SizeOfClass(type);
  return value;
}

/// Its cells or fields; some may be null.
std::span<matvar_t*> items_of(const matvar_t& variable) {
  const bool has_items = variable.class_type == MAT_C_CELL || variable.class_type == MAT_C_STRUCT;
  if (!has_items || !variable.data) return {};
  return {static_cast<matvar_t**>(variable.data), variable.nbytes / sizeof(matvar_t*)};
}

/// What reading it will take. Each value counts in `values`.
std::size_t bytes_of(const matvar_t& variable, std::size_t& values, int depth = 0) {
  if (++values > most_mat_values || depth > deepest_mat_value) {
    throw InputError("a variable has more than {} cells and fields, or nests them over {} deep",
                     most_mat_values, deepest_mat_value);
  }
  constexpr std::size_t far_too_many = std::size_t{1} << 56;
  std::size_t bytes = items_of(variable).empty() ? std::min(variable.nbytes, far_too_many) : 0;
  for (const matvar_t* item : items_of(variable))
    bytes = std::min(bytes + (item ? bytes_of(*item, values, depth + 1) : 0), far_too_many);
  return bytes;
}

MatValue value_of(matvar_t& variable) {
  MatValue value = outline_of(variable);
  if (value.kind == MatValue::Kind::chars)
    value.header.element_size = Mat_SizeOf(variable.data_type);
  if (value.header.element_size > 0 && !value.is_complex && variable.data) {
    value.bytes.assign(static_cast<const char*>(variable.data), variable.nbytes);
    std::free(std::exchange(variable.data, nullptr));
  }
  if (value.kind == MatValue::Kind::structs) {
    char* const* names = Mat_VarGetStructFieldnames(&variable);
    if (names) value.field_names.assign(names, names + Mat_VarGetNumberOfFields(&variable));
  }
  for (matvar_t* item : items_of(variable))
    value.items.push_back(item ? value_of(*item) : MatValue{});
  return value;
}

std::vector<MatVariable> outlines(mat_t* file) {
  std::vector<MatVariable> all;
  while (const matvar_t* top = Mat_VarReadNextInfo(file)) {
    if (all.size() == most_variables)
      throw InputError("it holds more than {} variables", most_variables);
    if (top->name && *top->name != 0) all.push_back({top->name, outline_of(*top)});
  }
  if (all.empty() && !complaint.empty()) refuse_damage();
  return all;
}

MatValue read_whole(mat_t* file, const std::string& name, std::size_t file_size) {
  matvar_t* top = Mat_VarReadInfo(file, name.c_str());
  if (!top) refuse_damage();
  complaint.clear();  // Of the variables before it
  std::size_t values = 0;
  const std::size_t bytes = bytes_of(*top, values);
  check_expansion(name, file_size, bytes);
  require_memory(2 * bytes);
  if (Mat_VarReadDataAll(file, top) != 0 || !complaint.empty()) refuse_damage();
  return value_of(*top);
}

}  // namespace
}  // namespace nnrun

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): the parent reports a crash
  using namespace nnrun;
  if (argc < 3 || !std::freopen("/dev/null", "w", stderr)) return 2;
  std::ostream& parent = connect_to_parent();
  limit_cpu_time(std::stoul(argv[1]));
  Mat_LogInitFunc("nnrun", [](int level, auto* message) {  // It is const in newer versions.
    if (level & (MATIO_LOG_LEVEL_ERROR | MATIO_LOG_LEVEL_CRITICAL)) complaint = message;
  });
  std::vector<MatVariable> found;
  try {
    mat_t* file = Mat_Open(argv[2], MAT_ACC_RDONLY);
    if (!file) refuse_damage();
    if (argc == 3 || *argv[3] == 0) {
      found = outlines(file);
    } else {
      found.push_back({argv[3], read_whole(file, argv[3], std::filesystem::file_size(argv[2]))});
    }
  } catch (const InputError& error) {
    complaint = error.what();
  }
  send_values(parent, complaint, found);
  std::_Exit(0);
}
