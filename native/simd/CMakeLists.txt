add_library(simd INTERFACE)
target_include_directories(simd INTERFACE include)
# A product and a sum round separately unless the code asks for simd::fma.
target_compile_options(simd INTERFACE -ffp-contract=off -fno-math-errno)

# Narrowest first, which is also the order of linking.
set(isas portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas avx2 avx512)
endif()
set(SIMD_ISAS ${isas} CACHE INTERNAL "The instruction sets that simd_sources builds")

# simd_sources(TARGET SOURCE...) compiles each source once per instruction set; see simd/simd.h.
function(simd_sources target)
  set(flags_avx2 -mavx2 -mfma -mf16c)
  set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  # The linker keeps one copy of each inline function (std::min, say), and it might be a wide one.
  # -fno-weak keeps the wide copies private. Without GCC, the order of linking favours the narrow ones.
  set(private_copies $<$<CXX_COMPILER_ID:GNU>:-fno-weak>)
  foreach(isa IN LISTS SIMD_ISAS)
    foreach(source IN LISTS ARGN)
      get_filename_component(path ${source} ABSOLUTE)
      string(MAKE_C_IDENTIFIER ${source} name)
      set(unit ${CMAKE_CURRENT_BINARY_DIR}/${target}.simd/${name}.${isa}.cpp)
      file(CONFIGURE OUTPUT ${unit} CONTENT "#define SIMD_ISA ${isa}\n#include \"${path}\"\n")
      if(flags_${isa})
        set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS "${flags_${isa}};${private_copies}")
      endif()
      target_sources(${target} PRIVATE ${unit})
    endforeach()
  endforeach()
  target_link_libraries(${target} PRIVATE simd)
endfunction()

# simd_test(NAME PROGRAM) runs a test program's target once per instruction set, as NAME.<isa>.
function(simd_test name program)
  foreach(isa IN LISTS SIMD_ISAS)
    add_native_test_run(${name}.${isa} ${program} ARGUMENTS ${ARGN} ENVIRONMENT HOSTACL_ISA=${isa})
    set_tests_properties(${name}.${isa} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

if(RUNNER_TESTS)
  include(../testing/testing.cmake)
  add_executable(test_simd tests/test_dispatch.cpp ../kernels/tests/numbers.cpp)
  simd_sources(test_simd tests/vector_checks.cpp)
  target_link_libraries(test_simd PRIVATE testing)
  target_compile_options(test_simd PRIVATE -O1)
  simd_test(simd test_simd)
endif()
