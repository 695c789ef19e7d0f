# Installs the notices of the libraries whose code is compiled into nnrun, or bundled with it, from
# the build system's own files. Those that aren't found are left in `missing_notices`.
set(NNRUN_NOTICES /usr/share/doc CACHE PATH "Holds PACKAGE/copyright for each library, by Debian's names")

# Boost's licence asks for no notice in compiled code.
set(packages libcereal-dev libcli11-dev libfast-float-dev libfmt-dev libhowardhinnant-date-dev
             libpugixml-dev libtomlplusplus-dev libutf8proc-dev libzip-dev nlohmann-json3-dev)
if(TARGET nnrun_cpu)
  list(APPEND packages libhwy-dev libtbb-dev)
endif()
if(XBYAK_INCLUDE_DIR)
  list(APPEND packages libxbyak-dev)
endif()

set(notices ${CMAKE_CURRENT_BINARY_DIR}/notices)
file(MAKE_DIRECTORY ${notices})
set(missing_notices "")
foreach(package ${packages})
  set(notice ${NNRUN_NOTICES}/${package}/copyright)
  if(NOT EXISTS ${notice})
    list(APPEND missing_notices ${notice})
    continue()
  endif()
  string(REGEX REPLACE "-dev$" ".txt" name ${package})
  file(COPY_FILE ${notice} ${notices}/${name})
endforeach()
install(DIRECTORY ${notices} TYPE DOC)
# Debian's notices point to this one and don't repeat it. Other systems won't have it.
install(FILES /usr/share/common-licenses/Apache-2.0 DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices OPTIONAL)
