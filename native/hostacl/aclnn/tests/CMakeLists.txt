include(${PROJECT_SOURCE_DIR}/testing/testing.cmake)

add_native_test(test_aclnn LIBRARIES opapi ENVIRONMENT HOSTACL_THREADS=3
                SOURCES array.cpp test_descriptors.cpp test_executors.cpp test_elementwise.cpp
                        test_movement.cpp test_reductions.cpp test_matmul.cpp)
if(avx2 IN_LIST SIMD_ISAS AND NOT RUNNER_SANITIZE STREQUAL "thread") # the run above took the widest set
  add_native_test_run(test_aclnn.portable test_aclnn ENVIRONMENT HOSTACL_ISA=portable HOSTACL_THREADS=1)
endif()

if(NOT RUNNER_SANITIZE AND NOT CMAKE_CROSSCOMPILING) # gigabytes, too slow to shadow or emulate
  add_native_test(test_aclnn_huge SOURCES array.cpp test_huge.cpp LIBRARIES opapi)
endif()
