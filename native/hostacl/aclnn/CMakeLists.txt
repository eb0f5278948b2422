# nnopbase/ is libnnopbase.so. libopapi.so is ops/ (one family per file), on engine/ (what the
# operators share) and loops/ (the vector code).
file(GLOB nnopbase_sources CONFIGURE_DEPENDS nnopbase/*.cpp)
add_library(nnopbase SHARED ${nnopbase_sources})
target_link_libraries(nnopbase PUBLIC ascendcl PRIVATE Threads::Threads)
target_compile_options(nnopbase PRIVATE -O1) # bookkeeping only, and it compiles sooner

file(GLOB opapi_sources CONFIGURE_DEPENDS engine/*.cpp ops/*.cpp)
add_library(opapi SHARED ${opapi_sources})
simd_sources(opapi loops/loops.cpp)
target_include_directories(opapi PRIVATE .)
target_link_libraries(opapi PUBLIC nnopbase PRIVATE blas)

set_target_properties(nnopbase opapi PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS nnopbase opapi LIBRARY DESTINATION ${RUNNER_DESTINATION}/hostacl/lib64)

if(RUNNER_TESTS)
  add_subdirectory(tests)
endif()
