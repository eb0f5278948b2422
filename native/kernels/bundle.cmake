# install_kernel_sources(FOLDER) puts the sources beside the libraries that were built from them. The runner
# uses such a library only while the sources are the same, and a wheel compiles them for other backends.
function(install_kernel_sources folder)
  foreach(part ascendc cuda include planning)
    install(DIRECTORY ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${part} DESTINATION ${folder}/source
            PATTERN CMakeLists.txt EXCLUDE)
  endforeach()
endfunction()
