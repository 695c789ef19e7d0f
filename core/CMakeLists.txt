# Lets those that link the target include this folder's headers as "<folder>/<file>.hpp". The include
# root holds a link to this folder alone, so a header of a library that isn't linked isn't found.
function(nnrun_share_headers target)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# A core folder is one static library, nnrun_<folder>.
function(nnrun_add_core_library name)
  add_library(nnrun_${name} STATIC ${ARGN})
  nnrun_share_headers(nnrun_${name})
endfunction()

# A program that the core starts as a child process. It lies beside the plugins.
function(nnrun_add_helper name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${NNRUN_PLUGIN_DIR})
  install(TARGETS ${name} DESTINATION ${NNRUN_PLUGIN_DIR})
endfunction()

foreach(folder abi math base ir runtime graph nn job optim data store report train run export trial
               checking bench)
  add_subdirectory(${folder})
endforeach()
