function(add_cpu_kernel name target)
  add_host_library(${target} ${name}.cpp ${ARGN})
  simd_sources(${target} ${name}_loop.cpp)
  target_include_directories(${target} PRIVATE ../planning)
endfunction()

add_cpu_kernel(mhc_post mhc_post_cpu)
add_cpu_kernel(vec_add vec_add_cpu)
add_cpu_kernel(relu_reduce_sum relu_reduce_sum_cpu ../planning/reduce_axes.cpp)
# This one is the impl `custom`: its AscendC form would need the cube cores, which the model lacks.
add_cpu_kernel(w8a16_matmul w8a16_matmul_kernel)
target_link_libraries(w8a16_matmul_kernel PRIVATE blas)
