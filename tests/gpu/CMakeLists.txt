set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(TARGET nnrun_cuda)
  nnrun_add_plugin(nvrtc nvrtc_plugin.cpp)
  target_link_libraries(nnrun_nvrtc PRIVATE nnrun_cuda_compiler nnrun_reference_kernels)
endif()

if(TARGET nnrun_opencl)
  find_package(OpenCL REQUIRED)
  add_library(lesser_device MODULE lesser_device.c)
  target_compile_definitions(lesser_device PRIVATE CL_TARGET_OPENCL_VERSION=120 _DEFAULT_SOURCE)
  target_include_directories(lesser_device PRIVATE ${OpenCL_INCLUDE_DIRS})
  target_link_libraries(lesser_device PRIVATE ${CMAKE_DL_LIBS})
endif()

set(drivers ${PROJECT_BINARY_DIR}/drivers)  # What `./dev drivers` installs
file(GLOB nvrtc_12 ${drivers}/lib/python*/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12)
set(intel_opencl ${drivers}/lib/libintelocl.so)

# gpu_test(<name> <command>...): with no kernel cache, so that each run tests the compilers too.
function(gpu_test name)
  add_test(NAME gpu.${name} COMMAND ${ARGN})
  set_tests_properties(gpu.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 COST 100
    ENVIRONMENT "NNRUN_CACHE_DIR=;POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl")
endfunction()

function(skipped_gpu_test name reason)
  gpu_test(${name} sh -c "echo 'skipped: ${reason}' && exit 77")
endfunction()

if(TARGET nnrun_cuda)
  gpu_test(nvrtc_hopper nnconform $<TARGET_FILE:nnrun_nvrtc> --jobs 1 --level quick --exclude abi/)
  gpu_test(nvrtc_turing nnconform $<TARGET_FILE:nnrun_nvrtc> --jobs 1 --level quick --devices 1
           --filter tiles/ --filter loop/ --filter training/)
  # A kernel of every kind, with 64-bit indices.
  gpu_test(nvrtc_wide_indices nnconform $<TARGET_FILE:nnrun_nvrtc> --jobs 1 --devices 3
           --filter layers/f32/2x4100-of-5-66-40-8 --filter recurrence/f32/1x21x9-of-3x301
           --filter members/3x26x7/ --filter convolution/f32/3x37-of-6-8-by-2x3
           --filter skinny/f32/2203x1x1000-by-72 --filter large/f64/1031x79x523-by-523-in-place
           --filter matrix/f32/normal-equations --filter index/i32/)
else()
  skipped_gpu_test(nvrtc "the CUDA Toolkit was not found")
endif()

if(TARGET nnrun_cuda AND nvrtc_12)
  gpu_test(nvrtc_pascal ${CMAKE_COMMAND} -E env NNRUN_NVRTC=${nvrtc_12} $<TARGET_FILE:nnconform>
           $<TARGET_FILE:nnrun_nvrtc> --jobs 1 --level quick --devices 2 --exclude abi/)
  # A scan whose work-groups wait for each other, which no quick case has.
  gpu_test(nvrtc_pascal_scan ${CMAKE_COMMAND} -E env NNRUN_NVRTC=${nvrtc_12} $<TARGET_FILE:nnconform>
           $<TARGET_FILE:nnrun_nvrtc> --devices 0,2 --case recurrence/f32/1x21x9-of-3x301)
else()
  skipped_gpu_test(nvrtc_pascal "the CUDA Toolkit or NVRTC 12 was not found, which ./dev drivers installs")
endif()

if(TARGET nnrun_cuda)
  nnrun_add_unit_test(nvrtc SOURCES nvrtc_test.cpp LIBRARIES nnrun_cuda_compiler)
  target_compile_definitions(nvrtc_tests PRIVATE NVRTC_12="${nvrtc_12}")
endif()

if(TARGET nnrun_opencl AND EXISTS ${intel_opencl})
  # The loader takes a library in place of a folder of them.
  set(on_intel ${CMAKE_COMMAND} -E env OCL_ICD_VENDORS=${intel_opencl} LESSER_DEVICE=slack
      LD_PRELOAD=$<TARGET_FILE:lesser_device> $<TARGET_FILE:nnconform> opencl --jobs 1)
  gpu_test(opencl_intel ${on_intel} --level quick)
  # Long chains, which its compiler regroups if it may vectorize loops.
  gpu_test(opencl_intel_long_sums ${on_intel} --case reduce/f32)
else()
  skipped_gpu_test(opencl_intel "the OpenCL runtime of Intel was not found, which ./dev drivers installs")
endif()

find_program(OCLGRIND oclgrind)
if(TARGET nnrun_opencl)
  gpu_test(opencl nnconform opencl --jobs 1 --level quick)
  # A sliced sum beside a map in one kernel, which PoCL 3.1 miscompiles.
  gpu_test(opencl_branched_barrier nnconform opencl --case random/1-0/f32/1)
  gpu_test(opencl_inexact_divide ${CMAKE_COMMAND} -E env LESSER_DEVICE=divide
           LD_PRELOAD=$<TARGET_FILE:lesser_device> $<TARGET_FILE:nnconform> opencl --jobs 1
           --filter function/ --filter accuracy/)
  gpu_test(opencl_wide_indices ${CMAKE_COMMAND} -E env LESSER_DEVICE=narrow
           LD_PRELOAD=$<TARGET_FILE:lesser_device> $<TARGET_FILE:nnconform> opencl --jobs 1
           --level quick --filter tiles/ --filter recurrence/f32/1x --filter members/3x26x7/
           --filter convolution/ --filter matrix/f32/normal-equations)
else()
  skipped_gpu_test(opencl "OpenCL was not found")
endif()

if(TARGET nnrun_opencl AND OCLGRIND)
  gpu_test(oclgrind ${OCLGRIND} --data-races --check-api --max-wgsize 64 --local-mem-size 12288
           --num-threads 1 $<TARGET_FILE:nnconform> opencl --in-process --level quick
           --exclude abi/ --exclude training/ --exclude accuracy/)
  set_tests_properties(gpu.oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION
                       "data race|Invalid (read|write)|divergence|OpenCL runtime error")
else()
  skipped_gpu_test(oclgrind "Oclgrind or OpenCL was not found")
endif()

nnrun_add_unit_test(generator SOURCES generator_test.cpp ir_test.cpp LIBRARIES nnrun_gpu nnrun_conformance)
