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

# simd_test(NAME COMMAND...) adds the test NAME.<isa> for each instruction set.
function(simd_test name)
  foreach(isa IN LISTS SIMD_ISAS)
    add_test(NAME ${name}.${isa} COMMAND ${ARGN})
    set_tests_properties(${name}.${isa} PROPERTIES ENVIRONMENT HOSTACL_ISA=${isa} SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

if(RUNNER_TESTS AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/tests/CMakeLists.txt)
  add_subdirectory(tests)
endif()
