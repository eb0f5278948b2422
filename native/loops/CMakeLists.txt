add_library(runner_loops SHARED compare.cpp fence.cpp fill.cpp poison.cpp reader.cpp sample.cpp scale.cpp
            span.cpp spread.cpp tasks.cpp)
simd_sources(runner_loops blocks.cpp)
# Lets GCC vectorise loops that choose between floats. It changes no result.
target_compile_options(runner_loops PRIVATE -fno-trapping-math)
target_link_libraries(runner_loops PRIVATE Threads::Threads)
install(TARGETS runner_loops LIBRARY DESTINATION ${RUNNER_DESTINATION})

if(RUNNER_TESTS)
  include(${PROJECT_SOURCE_DIR}/testing/testing.cmake)
  add_native_test(test_span SOURCES tests/test_span.cpp LIBRARIES runner_loops)
endif()
