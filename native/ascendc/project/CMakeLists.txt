# Nothing here is compiled at install: the runner compiles it with each operator project.
set(destination ${RUNNER_DESTINATION}/ascendc/project)
install(DIRECTORY ./ DESTINATION ${destination} PATTERN CMakeLists.txt EXCLUDE)

# stand_for(HEADER NAME...) lets each of CANN's NAME.h mean our HEADER.
function(stand_for header)
  foreach(name IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/host/${name}.h CONTENT "#include \"${header}\"\n")
  endforeach()
endfunction()

set(runtime compute_node_info continuous_vector extended_kernel_context infer_datatype_context infer_shape_context
    runtime_attrs shape storage_format storage_shape tensor tiling_context tiling_data tiling_parse_context)
list(TRANSFORM runtime PREPEND exe_graph/runtime/)
stand_for(ascendc/op_host.h ${runtime} register/op_def register/op_def_registry register/op_impl_registry
          register/op_impl_kernel_registry register/device_op_impl_registry register/op_config_registry
          graph/ascend_string graph/ge_error_codes graph/utils/type_utils platform/platform_info
          platform/platform_infos_def platform/platform_ascendc platform/soc_spec)
stand_for(ascendc/template_keys.h ascendc/host_api/tiling/template_argument tiling/template_argument)
stand_for(ascendc/op_log.h log/log op_common/log/log)
foreach(folder "" op_host/ op_common/op_host/)
  stand_for(ascendc/op_math.h ${folder}util/math_util)
  stand_for(ascendc/op_util.h ${folder}util/platform_util ${folder}util/shape_util ${folder}tiling_base_util)
  stand_for(ascendc/tiling_steps.h ${folder}tiling_base_class)
  stand_for(ascendc/op_values.h ${folder}util/const_util ${folder}util/fp16 ${folder}util/bfloat16)
endforeach()
set(parts broadcast/broadcast pad/broadcast reduce/reduce reduce/sum reduce/mean ${math} ${activation})
list(TRANSFORM parts APPEND _tiling)
foreach(part IN LISTS parts ITEMS sort/sort_tiling_intf)
  stand_for(tiling/tiling_api.h tiling/${part} lib/${part} adv_api/${part})
endforeach()
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/host DESTINATION ${destination})
