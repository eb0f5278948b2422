# For the model. The runner compiles the same sources for an NPU when they are first used.
function(add_ascendc_kernel name)
  add_host_library(${name}_kernel ${ARGN})
  ascendc_sources(${name}_kernel ${name}.cpp)
  set_target_properties(${name}_kernel PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

add_ascendc_kernel(mhc_post)
add_ascendc_kernel(vec_add)
add_ascendc_kernel(relu_reduce_sum ../planning/reduce_axes.cpp)
add_ascendc_kernel(w8a16_matmul)
