# A core folder is one static library, nnrun_<folder>, included as "<folder>/<file>.hpp".
function(nnrun_add_core_library name)
  add_library(nnrun_${name} STATIC ${ARGN})
  target_include_directories(nnrun_${name} PUBLIC ${PROJECT_SOURCE_DIR}/core)
endfunction()

foreach(folder abi math base job data program backend graph network optimizer store report training
               export conformance checking bench)
  add_subdirectory(${folder})
endforeach()
