include(${PROJECT_SOURCE_DIR}/testing/testing.cmake)

add_native_test(acl_program SOURCES acl_program.cpp LIBRARIES ascendcl)

add_native_test(test_machine SOURCES test_machine.cpp ../runtime/machine.cpp ../runtime/settings.cpp
                LIBRARIES ascendcl)
target_include_directories(test_machine PRIVATE ..)

set(memory HOSTACL_MEMORY_MB=512)
add_native_test(test_runtime SOURCES test_devices.cpp test_memory.cpp test_streams.cpp test_events.cpp
                test_graphs.cpp LIBRARIES ascendcl ENVIRONMENT ${memory} HOSTACL_THREADS=2)
foreach(threads 1 5)
  add_native_test_run(test_runtime.threads_${threads} test_runtime
                      ENVIRONMENT ${memory} HOSTACL_THREADS=${threads})
endforeach()

# Each of these needs a process of its own.
add_executable(test_process test_process.cpp)
target_link_libraries(test_process PRIVATE testing ascendcl Threads::Threads)
foreach(case bad_settings hidden_devices idle_threads_sleep_and_wake exit_while_busy)
  add_native_test_run(test_process.${case} test_process ARGUMENTS ${case})
endforeach()

add_native_test(test_hccl SOURCES test_hccl.cpp LIBRARIES hccl
                ENVIRONMENT HOSTACL_DEVICES=8 HOSTACL_THREADS=2)
add_native_test_run(test_hccl.portable test_hccl ARGUMENTS every_type_and_reduction
                    ENVIRONMENT HOSTACL_DEVICES=8 HOSTACL_THREADS=1 HOSTACL_ISA=portable)
