include(bundle.cmake)
set(destination ${RUNNER_DESTINATION}/kernels/host)

function(add_host_library target)
  add_library(${target} SHARED ${ARGN})
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include)
  target_link_libraries(${target} PRIVATE ascendcl)
  set_target_properties(${target} PROPERTIES
                        INSTALL_RPATH "$ORIGIN/../../hostacl/lib64;$ORIGIN/../../ascendc/lib64")
  install(TARGETS ${target} LIBRARY DESTINATION ${destination})
endfunction()

add_subdirectory(ascendc)
add_subdirectory(cpu)

install(DIRECTORY include DESTINATION ${RUNNER_DESTINATION}/kernels)
install_kernel_sources(${destination})

if(RUNNER_TESTS)
  add_subdirectory(tests)
endif()
