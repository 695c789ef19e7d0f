#include "opencl/compiler.hpp"

#include <fmt/format.h>

#include "sdk/backend.hpp"

namespace nnrun::opencl {
namespace {

std::string build_log(cl_program program, cl_device_id device) {
  size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  return log;
}

/// Empty where the driver gives none.
std::string binary_of(cl_program program) {
  size_t size = 0;
  check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, nullptr),
        "saving kernels");
  std::string binary(size, '\0');
  char* address = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(address),
                         static_cast<void*>(&address), nullptr),
        "saving kernels");
  return binary;
}

/// Null if the driver doesn't take it.
Program from_binary(cl_context context, cl_device_id device, const std::string& binary,
                    const std::string& options) {
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  Program program(clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr));
  const bool built = program && clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr,
                                               nullptr) == CL_SUCCESS;
  return built ? std::move(program) : nullptr;
}

}  // namespace

Program compile(cl_context context, const Hardware& hardware, const gpu::KernelCache& cache,
                const std::string& source) {
  std::string options = "-cl-std=CL1.2 -w";
  if (hardware.target.divides_exactly) options += " -cl-fp32-correctly-rounded-divide-sqrt";
  if (hardware.info.kind == NNRUN_DEVICE_CPU) options += " -DON_CPU";
  const std::string key =
      fmt::format("{}\n{}\n{}\n{}", hardware.info.name, hardware.info.driver, options, source);
  if (const std::optional<std::string> binary = cache.find(key)) {
    if (Program program = from_binary(context, hardware.id, *binary, options)) return program;
    fmt::print(stderr, "warning: the driver refused its cached kernels; compiling them again\n");
  }

  const char* text = source.c_str();
  auto program =
      create<Program>("compiling kernels", clCreateProgramWithSource, context, 1U, &text, nullptr);
  const cl_int status =
      clBuildProgram(program.get(), 1, &hardware.id, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    throw sdk::Failure(NNRUN_FAILED, "the driver could not compile the kernels: " +
                                         build_log(program.get(), hardware.id));
  }
  check(status, "compiling kernels");
  const std::string binary = cache.is_on() ? binary_of(program.get()) : "";
  if (!binary.empty()) cache.store(key, binary);
  return program;
}

}  // namespace nnrun::opencl
