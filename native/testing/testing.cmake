# include(${PROJECT_SOURCE_DIR}/testing/testing.cmake), then
# add_native_test(NAME SOURCES a.cpp ... [LIBRARIES target ...] [ENVIRONMENT KEY=value ...])
include_guard(GLOBAL)

add_library(testing INTERFACE)
target_include_directories(testing INTERFACE ${CMAKE_CURRENT_LIST_DIR}/..) # "testing/check.h"

# Runs an existing test program, under the emulator when cross-compiling.
function(add_native_test_run name program)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "ARGUMENTS;ENVIRONMENT")
  set(launcher ${CMAKE_CROSSCOMPILING_EMULATOR})
  if(RUNNER_SANITIZE) # older sanitizer runtimes crash at random under wide address randomisation
    set(launcher setarch -R)
  endif()
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:${program}> ${arg_ARGUMENTS})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120 ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()

function(add_native_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;ENVIRONMENT")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE testing Threads::Threads ${arg_LIBRARIES})
  target_compile_options(${name} PRIVATE -O1) # compiles sooner
  add_native_test_run(${name} ${name} ENVIRONMENT ${arg_ENVIRONMENT})
endfunction()
