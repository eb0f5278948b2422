# One suite for every build of the kernels: as C++ loops, on the AscendC model, on emulated CUDA, and on a GPU.
set(kernels mhc_post vec_add relu_reduce_sum w8a16_matmul)
list(TRANSFORM kernels APPEND _kernel OUTPUT_VARIABLE libraries)
include(${CMAKE_CURRENT_LIST_DIR}/../../testing/testing.cmake)

add_library(kernel_suite OBJECT numbers.cpp test_mhc_post.cpp test_vec_add.cpp test_relu_reduce_sum.cpp
                                test_w8a16_matmul.cpp)
target_include_directories(kernel_suite PUBLIC ../include)
target_link_libraries(kernel_suite PUBLIC testing)
target_compile_options(kernel_suite PRIVATE -O1 -ffp-contract=off)

if(CMAKE_CUDA_COMPILER)
  find_package(CUDAToolkit REQUIRED)
  add_executable(test_gpu_kernels device_cuda.cpp)
  target_link_libraries(test_gpu_kernels PRIVATE kernel_suite ${libraries} CUDA::cudart_static)
  add_test(NAME gpu_kernels COMMAND test_gpu_kernels)
  set_tests_properties(gpu_kernels PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

add_executable(test_cpu_kernels device_host.cpp)
target_link_libraries(test_cpu_kernels PRIVATE kernel_suite mhc_post_cpu vec_add_cpu relu_reduce_sum_cpu
                                               w8a16_matmul_cpu ascendcl simd)
target_compile_options(test_cpu_kernels PRIVATE -O1)
simd_test(cpu_kernels test_cpu_kernels)

# Here a hazard faults the stream, so every test also shows that its shapes have none.
add_executable(test_ascendc_kernels device_host.cpp)
target_link_libraries(test_ascendc_kernels PRIVATE kernel_suite ${libraries} ascendcl simd)
target_compile_options(test_ascendc_kernels PRIVATE -O1 -DKERNELS_ARE_ASCENDC)
add_native_test_run(ascendc_kernels test_ascendc_kernels)
# One test traps on purpose, after which the model makes a program's exit code 1.
set_tests_properties(ascendc_kernels PROPERTIES PASS_REGULAR_EXPRESSION "tests passed"
                                                FAIL_REGULAR_EXPRESSION "FAIL;Sanitizer")

# The emulation is one thread that switches stacks, which only confuses the thread sanitizer.
if(NOT RUNNER_SANITIZE MATCHES thread AND NOT CMAKE_CROSSCOMPILING)
  list(TRANSFORM kernels REPLACE "(.+)" "../cuda/\\1.cu" OUTPUT_VARIABLE cuda_sources)
  set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX)
  add_executable(test_emulated_cuda_kernels device_cuda.cpp emulation/scheduler.cpp ../planning/reduce_axes.cpp
                                            ${cuda_sources})
  target_include_directories(test_emulated_cuda_kernels PRIVATE emulation ../planning)
  target_link_libraries(test_emulated_cuda_kernels PRIVATE kernel_suite simd)
  # A misaligned access faults on a GPU, so it traps here.
  target_compile_options(test_emulated_cuda_kernels PRIVATE -O1 -fno-strict-aliasing -Wno-unknown-pragmas
                         -Wno-maybe-uninitialized -fsanitize=alignment -fsanitize-undefined-trap-on-error)
  add_native_test_run(emulated_cuda_kernels test_emulated_cuda_kernels)
endif()
