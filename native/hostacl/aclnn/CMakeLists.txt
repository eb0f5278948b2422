file(GLOB nnopbase_sources CONFIGURE_DEPENDS nnopbase/*.cpp)
add_library(nnopbase SHARED ${nnopbase_sources})
target_link_libraries(nnopbase PUBLIC ascendcl PRIVATE Threads::Threads)
target_compile_options(nnopbase PRIVATE -O1) # bookkeeping only, and it compiles sooner

set_target_properties(nnopbase PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS nnopbase LIBRARY DESTINATION ${RUNNER_DESTINATION}/hostacl/lib64)
