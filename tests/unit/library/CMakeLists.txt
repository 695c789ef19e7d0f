nnrun_add_unit_test(library SOURCES memory_test.cpp mixed_batch_test.cpp serving_test.cpp LIBRARIES nnrun_run)
add_dependencies(library_tests nnrun_reference nnrun_cpu)

# Every object of `train` is linked, so it fails if one needs a folder above it.
nnrun_add_unit_test(train_alone SOURCES train_alone_test.cpp
                    LIBRARIES -Wl,--whole-archive $<TARGET_FILE:nnrun_train> -Wl,--no-whole-archive nnrun_train)
add_dependencies(train_alone_tests nnrun_reference)

foreach(tests library_tests train_alone_tests)
  target_compile_definitions(${tests} PRIVATE PLUGIN_FOLDER="$<TARGET_FILE_DIR:nnrun_reference>")
endforeach()
