file(GLOB sources CONFIGURE_DEPENDS core/*.cpp instructions/*.cpp matmul/*.cpp runtime/*.cpp)
list(FILTER sources EXCLUDE REGEX "/loops\\.cpp$")
add_library(ascendc_model SHARED ${sources})
set_target_properties(ascendc_model PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP # most of the time is in headers
                      INSTALL_RPATH $ORIGIN/../../hostacl/lib64)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
simd_sources(ascendc_model instructions/loops.cpp)
target_include_directories(ascendc_model PUBLIC include PRIVATE .)
target_compile_options(ascendc_model PRIVATE -O2 -ftree-vectorize -fno-strict-aliasing)
target_link_libraries(ascendc_model PUBLIC ascendcl PRIVATE Threads::Threads)
target_link_options(ascendc_model PRIVATE LINKER:-z,nodelete) # queued launches outlive a dlclose

install(TARGETS ascendc_model LIBRARY DESTINATION ${RUNNER_DESTINATION}/ascendc/lib64)
install(DIRECTORY include DESTINATION ${RUNNER_DESTINATION}/ascendc)

include(header_parts.cmake)
add_subdirectory(project)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(ASCENDC_PYTHON ${Python3_EXECUTABLE} CACHE INTERNAL "Runs the rewriting of AscendC sources")

# ascendc_sources(TARGET SOURCE...) compiles AscendC sources for the model, and links the target with it.
function(ascendc_sources target)
  set(native ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/..)
  set(optimisation "$<$<STREQUAL:$<TARGET_PROPERTY:${target},TYPE>,SHARED_LIBRARY>:-O1>") # test programs compile sooner without
  file(GLOB scripts ${native}/../runner/build/ascendc*.py)
  file(GLOB_RECURSE headers ${native}/ascendc/include/*.h)
  foreach(source IN LISTS ARGN)
    get_filename_component(path ${source} ABSOLUTE)
    string(MAKE_C_IDENTIFIER ${target}_${source} name)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(
      OUTPUT ${object} DEPENDS ${path} ${scripts} ${headers} DEPFILE ${object}.d VERBATIM COMMAND_EXPAND_LISTS
      WORKING_DIRECTORY ${native}/..
      COMMAND ${ASCENDC_PYTHON} -BES -m runner.build.ascendc ${CMAKE_CXX_COMPILER} ${path} ${object}
              -isystem ${native}/ascendc/include -isystem ${native}/hostacl/include -I${native} -g1 ${optimisation}
              -fvisibility=hidden "$<$<BOOL:${RUNNER_SANITIZE}>:-fsanitize=${RUNNER_SANITIZE}>")
    target_sources(${target} PRIVATE ${object})
  endforeach()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${target} PRIVATE ascendc_model)
endfunction()

if(RUNNER_TESTS)
  include(../testing/testing.cmake)
  foreach(name cube hazards instructions matmul)
    add_executable(test_ascendc_${name})
    ascendc_sources(test_ascendc_${name} tests/test_${name}.cpp)
    target_link_libraries(test_ascendc_${name} PRIVATE Threads::Threads)
  endforeach()
  if(NOT RUNNER_SANITIZE STREQUAL thread) # the wrong kernels race on purpose
    add_native_test_run(ascendc_hazards test_ascendc_hazards ENVIRONMENT HOSTACL_THREADS=3)
    simd_test(ascendc_cube test_ascendc_cube)
  endif()
  add_native_test_run(ascendc_cube.one_thread test_ascendc_cube ENVIRONMENT HOSTACL_THREADS=1)
  add_native_test_run(ascendc_hazards.one_thread test_ascendc_hazards ENVIRONMENT HOSTACL_THREADS=1)
  add_native_test_run(ascendc_matmul test_ascendc_matmul ENVIRONMENT HOSTACL_THREADS=1)
  simd_test(ascendc_instructions test_ascendc_instructions)
endif()
