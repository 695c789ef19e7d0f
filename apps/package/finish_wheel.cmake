# Runs once the wheel's files are in place, and makes them independent of the build system.
cmake_policy(VERSION 3.22)

set(package ${CMAKE_INSTALL_PREFIX})
set(plugins ${package}/@NNRUN_PLUGIN_DIR@)
set(bundle ${package}/@NNRUN_BUNDLE_DIR@)

function(patch)
  execute_process(COMMAND patchelf ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Where dpkg knows which package the library is from.
function(copy_notice library)
  execute_process(COMMAND dpkg-query --search */${library} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" owner "${owner}")
  if(EXISTS "@NNRUN_NOTICES@/${owner}/copyright")
    file(COPY_FILE "@NNRUN_NOTICES@/${owner}/copyright" ${package}/notices/${owner}.txt)
  endif()
endfunction()

# Copies each library that not every Linux has. The copies get names of their own, since a process
# loads one library of a name, and Python or another package may need a newer OpenSSL or oneTBB.
function(bundle_libraries)
  file(GLOB binaries LIST_DIRECTORIES false ${package}/bin/* ${package}/lib/* ${plugins}/*)
  execute_process(COMMAND ldd ${binaries} OUTPUT_VARIABLE loaded COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "lib[^\t /]+ => /[^\n]* \\(" libraries "${loaded}")
  list(FILTER libraries EXCLUDE REGEX "^lib(c|dl|m|pthread|resolv|rt|gcc_s|stdc\\+\\+|z)\\.so")
  list(REMOVE_DUPLICATES libraries)
  file(MAKE_DIRECTORY ${bundle})
  foreach(library ${libraries})
    string(REGEX MATCH "(.*) => (.*) \\(" library "${library}")
    set(name ${CMAKE_MATCH_1})
    set(source ${CMAKE_MATCH_2})
    string(REPLACE .so -nnrun.so own_name ${name})
    file(COPY_FILE ${source} ${bundle}/${own_name})
    patch(--set-soname ${own_name} --set-rpath $ORIGIN ${bundle}/${own_name})
    list(APPEND binaries ${bundle}/${own_name})
    list(APPEND renames --replace-needed ${name} ${own_name})
    copy_notice(${name})
  endforeach()
  patch(${renames} ${binaries})
  # Debian's notices point to these and don't repeat them.
  file(GLOB licences /usr/share/common-licenses/*-[0-9]*)
  file(COPY ${licences} DESTINATION ${package}/notices)
endfunction()

# NVIDIA's wheels lie beside this package, and go before the build system's toolkit.
function(find_nvidia_wheels plugin)
  set(folders cu13 cuda_nvrtc cublas nccl)
  list(TRANSFORM folders REPLACE ".+" "$ORIGIN/../../../nvidia/\\0/lib")
  execute_process(COMMAND patchelf --print-rpath ${plugin} OUTPUT_VARIABLE others
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(JOIN : path ${folders} ${others})
  patch(--set-rpath ${path} ${plugin})
endfunction()

bundle_libraries()
if(EXISTS ${plugins}/nnrun-cuda.so)
  find_nvidia_wheels(${plugins}/nnrun-cuda.so)
endif()
