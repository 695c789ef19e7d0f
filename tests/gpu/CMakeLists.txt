set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(TARGET nnrun_cuda)
  nnrun_add_plugin(nvrtc nvrtc_plugin.cpp)
  target_link_libraries(nnrun_nvrtc PRIVATE nnrun_cuda_compiler nnrun_reference_kernels)
endif()

if(TARGET nnrun_opencl)
  find_package(OpenCL REQUIRED)
  add_library(lesser_device MODULE lesser_device.c)
  target_compile_definitions(lesser_device PRIVATE CL_TARGET_OPENCL_VERSION=120)
  target_include_directories(lesser_device PRIVATE ${OpenCL_INCLUDE_DIRS})
  target_link_libraries(lesser_device PRIVATE ${CMAKE_DL_LIBS})
endif()
