# The bundled kernels for NVIDIA GPUs. This project stands alone and is built only on request:
#   cmake -S native/kernels/cuda -B build/cuda && cmake --build build/cuda
#   cmake --install build/cuda --prefix <site-packages>
cmake_minimum_required(VERSION 3.20)

# A100 and H100, and PTX for later cards. The matrix product needs compute capability 8.0.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 80 90 CACHE STRING "The GPUs to compile for")
endif()
project(ascend_op_runner_cuda LANGUAGES CXX CUDA)

option(RUNNER_TESTS "Build the kernels' tests, which need a GPU to run" OFF)
option(RUNNER_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
foreach(language CXX CUDA)
  set(CMAKE_${language}_STANDARD 17)
  set(CMAKE_${language}_STANDARD_REQUIRED ON)
  set(CMAKE_${language}_VISIBILITY_PRESET hidden)
endforeach()
set(CMAKE_CUDA_RUNTIME_LIBRARY Static) # so that only the driver is needed at run time
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")
if(RUNNER_WERROR)
  add_compile_options($<IF:$<COMPILE_LANGUAGE:CUDA>,-Werror=all-warnings,-Werror>)
endif()

function(add_cuda_kernel name)
  add_library(${name}_kernel SHARED ${name}.cu ${ARGN})
  target_include_directories(${name}_kernel PUBLIC ../include)
  target_link_options(${name}_kernel PRIVATE LINKER:--exclude-libs,ALL)
  install(TARGETS ${name}_kernel LIBRARY DESTINATION runner/_native/kernels/cuda)
endfunction()

add_cuda_kernel(mhc_post)
add_cuda_kernel(vec_add)
add_cuda_kernel(relu_reduce_sum ../planning/reduce_axes.cpp)
add_cuda_kernel(w8a16_matmul)

include(../bundle.cmake)
install(DIRECTORY ../include DESTINATION runner/_native/kernels)
install_kernel_sources(runner/_native/kernels/cuda)

if(RUNNER_TESTS)
  enable_testing()
  add_subdirectory(../tests tests)
endif()
