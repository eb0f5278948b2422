# Parts of CANN's headers that sources include by themselves. Each stands for the whole here.
set(basic kernel_tensor kernel_tpipe kernel_type kernel_utils kernel_common kernel_log kernel_basic_intf kernel_vec_intf
    kernel_operator_intf)
foreach(topic block_sync common data_copy dump_tensor list_tensor scalar sys_var vec_binary vec_binary_scalar
        vec_duplicate vec_reduce vec_unary vec_vconv)
  list(APPEND basic kernel_operator_${topic}_intf)
endforeach()

set(math acos acosh asin asinh atan atanh axpy ceil clamp cos cosh erf erfc exp floor fmod frac log power round sign sin
    sinh tan tanh trunc xor)
set(activation geglu gelu sigmoid silu simplesoftmax softmax swiglu swish)
list(TRANSFORM math PREPEND math/)
list(TRANSFORM activation PREPEND activation/)

set(parts ${basic} kernel_tiling/kernel_tiling utils/debug/asc_assert utils/debug/asc_printf utils/std/algorithm
    utils/std/tuple utils/std/type_traits)
foreach(part IN LISTS basic)
  list(APPEND parts basic_api/${part})
endforeach()
foreach(part IN LISTS math activation ITEMS kernel_api pad/broadcast reduce/mean reduce/reduce reduce/sum sort/sort)
  list(APPEND parts lib/${part} adv_api/${part})
endforeach()

foreach(part IN LISTS parts)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/include/${part}.h CONTENT "#include \"kernel_operator.h\"\n")
endforeach()
foreach(part matmul matmul_client matmul_config matmul_intf constant_tiling)
  foreach(folder lib adv_api)
    file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/include/${folder}/matmul/${part}.h CONTENT "#include \"lib/matmul_intf.h\"\n")
  endforeach()
endforeach()
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include DESTINATION ${RUNNER_DESTINATION}/ascendc)
