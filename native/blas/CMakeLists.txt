add_library(blas STATIC blas.cpp)
target_include_directories(blas PUBLIC include)
target_link_libraries(blas PRIVATE ${CMAKE_DL_LIBS})

# Tests run from the build tree, which has no scipy_openblas32 beside it. A wheel holds no such path.
if(RUNNER_TESTS)
  set(RUNNER_BLAS_LIBRARY "" CACHE FILEPATH "libscipy_openblas.so for the tests; default: that of Python")
  set(library "${RUNNER_BLAS_LIBRARY}")
  if(NOT library AND NOT CMAKE_CROSSCOMPILING)
    find_package(Python REQUIRED COMPONENTS Interpreter)
    execute_process(
      COMMAND ${Python_EXECUTABLE} -c "import scipy_openblas32 as s; print(s.get_lib_dir())"
      OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(library "${folder}/libscipy_openblas.so")
  endif()
  if(NOT EXISTS "${library}")
    message(WARNING "The tests of matrix products will fail: install scipy-openblas32 for this Python, "
                    "or set RUNNER_BLAS_LIBRARY to the libscipy_openblas.so of the target's wheel.")
  endif()
  target_compile_definitions(blas PRIVATE RUNNER_BLAS_LIBRARY="${library}")

  add_executable(test_blas tests/test_blas.cpp)
  target_link_libraries(test_blas PRIVATE blas)
  add_test(NAME blas COMMAND test_blas)
  add_test(NAME blas_missing COMMAND test_blas)
  set_tests_properties(blas_missing PROPERTIES ENVIRONMENT HOSTACL_BLAS=/missing/libblas.so
                       PASS_REGULAR_EXPRESSION "/missing/libblas.so.*pip install scipy-openblas32")
endif()
