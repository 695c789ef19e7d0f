#include "cuda/executable.hpp"

#include <cstdio>
#include <deque>
#include <future>
#include <map>

#include "cuda/cublas.hpp"
#include "gpu/lower.hpp"

namespace nnrun::cuda {
namespace {

/// A graph takes memory and time to build for each of its launches.
constexpr double most_launches_in_graph = 1 << 16;

using Code = Owned<CUmodule, &Driver::cuModuleUnload>;

Code load_code(const std::string& image) {
  CUmodule code = nullptr;
  check(driver().cuModuleLoadData(&code, image.data()), "loading kernels");
  return Code(code);
}

CUfunction function_in(const Code& code, const std::string& name) {
  CUfunction function = nullptr;
  check(driver().cuModuleGetFunction(&function, code.get(), name.c_str()), "loading kernels");
  return function;
}

bool tensor_cores_keep_order(Device& device) {
  constexpr unsigned rounds = 1120, warp = 32;
  const Code code = load_code(device.compile({gpu::tensor_probe_source()}).front());
  int32_t differs = 0;
  Memory answer(device, sizeof differs);
  answer.write(0, &differs, sizeof differs);
  CUdeviceptr address = answer.address();
  void* argument = &address;
  const CUlaunchConfig config{rounds, 1, 1, warp, 1, 1, 0, device.stream(), nullptr, 0};
  check(driver().cuLaunchKernelEx(&config, function_in(code, "probe"), &argument, nullptr),
        "testing the tensor cores");
  answer.read(0, &differs, sizeof differs);
  return differs == 0;
}

gpu::Module generate_for(Device& device, const nnrun_program& program) {
  gpu::Target target = device.target();
  gpu::Module module = gpu::lower(program, target);
  if (!module.uses_tensor_cores || tensor_cores_keep_order(device)) return module;
  std::fputs(
      "warning: cuda: this GPU's f64 tensor cores add in another order, so its slower plain units "
      "are used\n",
      stderr);
  target.has_f64_tensor_cores = false;
  return gpu::lower(program, target);
}

class Executable final : public sdk::Executable {
 public:
  Executable(Device& device, gpu::Module module, std::span<sdk::Memory* const> bindings)
      : device_(device), module_(std::move(module)) {
    if (module_.kernels.empty()) return;
    addresses_.reserve(bindings.size() + module_.scratch_bytes.size());
    for (sdk::Memory* memory : bindings) {
      addresses_.push_back(memory == nullptr ? 0 : static_cast<Memory*>(memory)->address());
    }
    for (const uint64_t bytes : module_.scratch_bytes) {
      addresses_.push_back(scratch_.emplace_back(device, bytes).address());
    }
    // A job's programs compile side by side, and beside its training, until each is first run.
    const bool is_cached = device.has_compiled(module_.sources);
    images_ = std::async(is_cached ? std::launch::deferred : std::launch::async,
                         [this] { return device_.compile(module_.sources); });
    if (is_cached) load();
  }

  ~Executable() override {
    const Device::Current current(device_);
    driver().cuStreamSynchronize(device_.stream());
    graph_.reset();
    codes_.clear();
    cublas_.reset();
  }

  void run(uint64_t first, uint64_t end) override {
    const Device::Current current(device_);
    if (functions_.size() < module_.kernels.size()) load();
    if (graph_ && module_.is_whole(first, end)) {
      check(driver().cuGraphLaunch(graph_.get(), device_.stream()), "launching a graph");
    } else {
      launch_each(first, end);
    }
  }

 private:
  void load() {
    codes_.clear();
    std::vector<CUfunction> functions;
    for (const std::string& image : images_.get()) codes_.push_back(load_code(image));
    for (const gpu::Kernel& kernel : module_.kernels) {
      if (kernel.gemm) {
        if (!cublas_) cublas_ = std::make_unique<Cublas>(device_);
        products_.try_emplace(functions.size(), *cublas_, *kernel.gemm);
        functions.emplace_back();
        continue;
      }
      functions.push_back(function_in(codes_[kernel.source], kernel.name));
      check(driver().cuFuncSetAttribute(functions.back(),
                                        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                        static_cast<int>(kernel.shared_bytes)),
            "loading kernels");
    }
    functions_ = std::move(functions);
    const double launches = module_.launches();
    if (launches > 1 && launches <= most_launches_in_graph) record_graph();
  }

  CUdeviceptr address_of(const sdk::Operand& first, const gpu::Iterations& iterations) const {
    int64_t element = first.offset;
    for (int depth = 0; depth < NNRUN_MAX_DEPTH; ++depth)
      element += first.stride[NNRUN_AXIS_LOOP + depth] * iterations[depth];
    return addresses_[first.buffer] + element * sizeof(float);
  }

  /// A unit can't take shared memory from its cache while it runs a kernel, so one that needs much
  /// would get too few work-groups on it by starting early.
  static bool may_overlap(const gpu::Kernel* previous, const gpu::Kernel& next) {
    constexpr int64_t much = 40 << 10;
    return next.starts_early && previous != nullptr &&
           (next.shared_bytes < much || previous == &next);
  }

  void launch_each(uint64_t first, uint64_t end) {
    // The next kernel may start while this one runs; the kernels themselves wait for results.
    CUlaunchAttribute overlap{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    overlap.value.programmaticStreamSerializationAllowed = 1;
    CUlaunchAttribute cooperate{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
    cooperate.value.cooperative = 1;
    CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, device_.stream(), nullptr, 0};
    std::vector<void*> arguments;
    const gpu::Kernel* previous = nullptr;
    module_.for_each_launch(first, end, [&](int index, gpu::Iterations iterations) {
      const gpu::Kernel& kernel = module_.kernels[index];
      if (const auto& product = kernel.gemm) {
        products_.at(index).launch({address_of(product->left.first, iterations),
                                    address_of(product->right.first, iterations),
                                    address_of(product->result.first, iterations)});
        previous = nullptr;
        return;
      }
      arguments.clear();
      for (const int memory : kernel.memories) arguments.push_back(&addresses_[memory]);
      for (const int depth : kernel.loops) arguments.push_back(&iterations[depth]);
      config.attrs = kernel.is_cooperative ? &cooperate : &overlap;
      config.numAttrs = kernel.is_cooperative || may_overlap(previous, kernel) ? 1 : 0;
      config.gridDimX = static_cast<unsigned>(kernel.work_groups);
      config.blockDimX = kernel.threads;
      config.sharedMemBytes = static_cast<unsigned>(kernel.shared_bytes);
      check(driver().cuLaunchKernelEx(&config, functions_[index], arguments.data(), nullptr),
            "launching a kernel");
      previous = kernel.is_cooperative ? nullptr : &kernel;
    });
  }

  void record_graph() {
    constexpr std::string_view doing = "building a graph";
    CUgraph graph = nullptr;
    check(driver().cuStreamBeginCapture(device_.stream(), CU_STREAM_CAPTURE_MODE_RELAXED), doing);
    try {
      launch_each(0, UINT64_MAX);
    } catch (const sdk::Failure&) {
      driver().cuStreamEndCapture(device_.stream(), &graph);
      if (graph != nullptr) driver().cuGraphDestroy(graph);
      throw;
    }
    check(driver().cuStreamEndCapture(device_.stream(), &graph), doing);
    const Owned<CUgraph, &Driver::cuGraphDestroy> recording(graph);
    CUgraphExec instance = nullptr;
    check(driver().cuGraphInstantiateWithFlags(&instance, graph, 0), doing);
    graph_.reset(instance);
  }

  Device& device_;
  gpu::Module module_;
  /// Its destructor waits for the compiler.
  std::shared_future<std::vector<std::string>> images_;
  std::deque<Memory> scratch_;
  std::vector<CUdeviceptr> addresses_;
  std::vector<Code> codes_;
  std::vector<CUfunction> functions_;
  std::unique_ptr<Cublas> cublas_;
  std::map<size_t, CublasGemm> products_;
  Owned<CUgraphExec, &Driver::cuGraphExecDestroy> graph_;
};

}  // namespace

std::unique_ptr<sdk::Executable> make_executable(Device& device, const nnrun_program& program,
                                                 std::span<sdk::Memory* const> bindings) {
  const Device::Current current(device);
  return std::make_unique<Executable>(device, generate_for(device, program), bindings);
}

}  // namespace nnrun::cuda
