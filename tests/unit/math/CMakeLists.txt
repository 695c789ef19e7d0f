find_path(MPFR_INCLUDE_DIR mpfr.h REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)

nnrun_add_unit_test(math SOURCES functions_test.cpp random_test.cpp
                    LIBRARIES nnrun::math ${MPFR_LIBRARY})
target_include_directories(math_tests SYSTEM PRIVATE ${MPFR_INCLUDE_DIR})
if(RANDOM123_INCLUDE_DIR)
  target_include_directories(math_tests SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
endif()
