file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(ascendcl SHARED ${runtime_sources})
target_include_directories(ascendcl PUBLIC include)
target_link_libraries(ascendcl PRIVATE Threads::Threads)
set_target_properties(ascendcl PROPERTIES UNITY_BUILD ON) # most of the compile time is in shared headers

add_library(hccl SHARED hccl/api.cpp hccl/group.cpp)
simd_sources(hccl hccl/reduce.cpp)
target_include_directories(hccl PRIVATE .)
target_link_libraries(hccl PUBLIC ascendcl)
set_target_properties(hccl PROPERTIES INSTALL_RPATH $ORIGIN)

add_library(mspti SHARED mspti/mspti.cpp)
target_link_libraries(mspti PUBLIC ascendcl PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(mspti PROPERTIES INSTALL_RPATH $ORIGIN)

foreach(library ascendcl hccl mspti)
  target_link_options(${library} PRIVATE LINKER:-z,nodelete) # queued work and threads outlive a dlclose
endforeach()

install(TARGETS ascendcl hccl mspti LIBRARY DESTINATION ${RUNNER_DESTINATION}/hostacl/lib64)
install(DIRECTORY include DESTINATION ${RUNNER_DESTINATION}/hostacl)

if(RUNNER_TESTS)
  add_subdirectory(tests)
endif()
