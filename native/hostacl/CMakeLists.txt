set(lib64 ${RUNNER_DESTINATION}/hostacl/lib64)

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(ascendcl SHARED ${runtime_sources})
target_include_directories(ascendcl PUBLIC include)
target_link_libraries(ascendcl PRIVATE Threads::Threads)
target_link_options(ascendcl PRIVATE LINKER:-z,nodelete) # its threads outlive a dlclose

install(TARGETS ascendcl LIBRARY DESTINATION ${lib64})
install(DIRECTORY include DESTINATION ${RUNNER_DESTINATION}/hostacl)
