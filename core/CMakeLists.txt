# Lets those that link the target include this folder's headers as "<folder>/<file>.hpp". The include
# root holds a link to this folder alone, so a header of a library that isn't linked isn't found.
function(nnrun_share_headers target)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# Adds the sources below this folder, but for those that match `left_out`. In a unity build, each
# subfolder is compiled as one file.
function(nnrun_add_sources target left_out)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(FILTER sources EXCLUDE REGEX ${left_out})
  foreach(source ${sources})
    string(REGEX MATCH "^[a-z_]+/" subfolder ${source})
    string(MAKE_C_IDENTIFIER "in_${subfolder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# A core folder is one static library, nnrun_<folder>. A second argument matches optional sources.
function(nnrun_add_core_library name)
  add_library(nnrun_${name} STATIC)
  nnrun_add_sources(nnrun_${name} "^(${ARGV1})\\.cpp$")
  nnrun_share_headers(nnrun_${name})
endfunction()

# A program that the core starts as a child process. It lies beside the plugins.
function(nnrun_add_helper name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${NNRUN_PLUGIN_DIR})
  install(TARGETS ${name} DESTINATION ${NNRUN_PLUGIN_DIR})
endfunction()

foreach(folder abi math base ir graph nn optim dynamics data runtime train search config io run api)
  add_subdirectory(${folder})
endforeach()
