# CTest reads this before a sanitized build's tests, which inherit its environment.

# No test expects this status, as some do the usual 1.
set(status exitcode=86)
set(address
    ${status}
    # Some plugins crash on purpose, and their tests expect the signal.
    handle_segv=0 handle_sigbus=0 handle_sigfpe=0
    # Some tests, and Oclgrind, preload a library.
    verify_asan_link_order=0
    # Too large a request is an error that the tests look for.
    allocator_may_return_null=1
    # CUDA's driver maps memory there.
    protect_shadow_gap=0)
list(JOIN address ":" address)

# Options that the caller has set come last, and so prevail.
set(ENV{ASAN_OPTIONS} "${address}:$ENV{ASAN_OPTIONS}")
set(ENV{UBSAN_OPTIONS} "${status}:print_stacktrace=1:$ENV{UBSAN_OPTIONS}")
set(ENV{LSAN_OPTIONS}
    "suppressions='${CMAKE_CURRENT_LIST_DIR}/known_leaks.txt':print_suppressions=0:$ENV{LSAN_OPTIONS}")
