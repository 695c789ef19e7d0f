# CPack runs this for each kind of package, once the files are in place.
cmake_policy(VERSION 3.22)

if(CPACK_NNRUN_MISSING_NOTICES)
  list(JOIN CPACK_NNRUN_MISSING_NOTICES ", " missing)
  message(FATAL_ERROR "A package must carry its libraries' notices, and these are missing: "
                      "${missing}. NNRUN_NOTICES can name another folder.")
endif()

set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
set(plugins ${prefix}/${CPACK_NNRUN_PLUGIN_DIR})
file(GLOB essential ${prefix}/bin/* ${plugins}/nnrun-reference.so ${plugins}/nnrun-cpu.so
                    ${plugins}/survey-plugin)

# Copies the libraries that differ from one distribution to the next. notices.cmake lists them too.
function(bundle_libraries)
  execute_process(COMMAND ldd ${essential} OUTPUT_VARIABLE loaded COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "/[^\t\n]*/lib(fmt|hwy|pugixml|tbb|tomlplusplus|utf8proc|zip)\\.so[.0-9]*" libraries
         "${loaded}")
  file(MAKE_DIRECTORY ${prefix}/${CPACK_NNRUN_BUNDLE_DIR})
  foreach(library ${libraries})
    get_filename_component(name ${library} NAME)
    file(COPY_FILE ${library} ${prefix}/${CPACK_NNRUN_BUNDLE_DIR}/${name})
  endforeach()
endfunction()

# CPack's own search would make the libraries of every plugin a requirement.
function(find_debian_relations)
  file(GLOB recommended ${plugins}/nnrun-opencl.so ${plugins}/read-mat)
  file(GLOB suggested ${plugins}/nnrun-cuda.so ${plugins}/mpi.so)
  set(work ${CPACK_TOPLEVEL_DIRECTORY}/relations)
  file(WRITE ${work}/debian/control "")
  # CUDA is often installed without a package.
  execute_process(
    COMMAND dpkg-shlibdeps -O --warnings=0 --ignore-missing-info -dDepends ${essential}
            -dRecommends ${recommended} -dSuggests ${suggested}
    WORKING_DIRECTORY ${work} OUTPUT_VARIABLE found ERROR_VARIABLE complaint RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "${complaint}")
  endif()
  string(REGEX REPLACE "(Recommends|Suggests)=libc6[^,]*, " "\\1=" found "${found}")
  foreach(field Depends Recommends Suggests)
    string(REGEX MATCHALL "shlibs:${field}=[^\n]+" packages "${found}")
    list(TRANSFORM packages REPLACE "^shlibs:${field}=" "")
    list(JOIN packages ", " packages)
    string(TOUPPER ${field} field)
    set(CPACK_DEBIAN_PACKAGE_${field} "${packages}" PARENT_SCOPE)
  endforeach()
endfunction()

if(CPACK_GENERATOR STREQUAL DEB)
  find_debian_relations()
  file(GLOB pages ${prefix}/share/man/man1/*.1)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
else()
  bundle_libraries()
endif()
