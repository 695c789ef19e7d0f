find_package(CLI11 REQUIRED)

add_library(nnrun_usage STATIC completions.cpp manual.cpp)
nnrun_share_headers(nnrun_usage)
target_link_libraries(nnrun_usage PUBLIC nnrun_base CLI11::CLI11)
target_compile_options(nnrun_usage PRIVATE -O1)

# Installs a program with its completion for each shell, and with the man page that it writes.
function(nnrun_install_program program)
  install(TARGETS ${program})

  set(shells bash zsh fish)
  set(places bash-completion/completions/${program} zsh/vendor-completions/_${program}
             fish/vendor_completions.d/${program}.fish)
  foreach(shell place IN ZIP_LISTS shells places)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/completion/${shell}.in
                   ${PROJECT_BINARY_DIR}/share/${place} @ONLY)
    get_filename_component(folder ${place} DIRECTORY)
    install(FILES ${PROJECT_BINARY_DIR}/share/${place} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
  endforeach()

  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "Leaving out the man page of ${program}: there is no emulator to run it")
    return()
  endif()
  set(folder ${PROJECT_BINARY_DIR}/share/man/man1)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(TARGET ${program} POST_BUILD COMMAND ${program} --manual > ${folder}/${program}.1)
  install(FILES ${folder}/${program}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endfunction()
