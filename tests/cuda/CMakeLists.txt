# What stands in for a GPU. None of it is installed.
foreach(library nvidia-ml cuda)
  add_library(standin-${library} SHARED standin/nvml.cpp)
  target_link_libraries(standin-${library} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(standin-${library} PROPERTIES OUTPUT_NAME ${library} SOVERSION 1)
  add_dependencies(opdiff-tests standin-${library})
endforeach()

# The rest needs NVIDIA's headers.
find_path(CUDA_INCLUDE cublasLt.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
find_path(CUDNN_INCLUDE cudnn.h HINTS ${CUDA_INCLUDE})
find_library(CUDNN_LIBRARY cudnn HINTS ${CUDNN_INCLUDE}/../lib64 ${CUDNN_INCLUDE}/../lib)
if(NOT CUDA_INCLUDE OR NOT CUDNN_INCLUDE OR NOT CUDNN_LIBRARY)
  add_test(NAME "our descriptors agree with cuDNN" COMMAND sh -c "echo SKIPPED: no cuDNN && exit 77")
  set_tests_properties("our descriptors agree with cuDNN" PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()
include_directories(SYSTEM ${CUDNN_INCLUDE} ${CUDA_INCLUDE})
set(backend ${PROJECT_SOURCE_DIR}/operators/backends/cuda)

opdiff_sources(standin_sources ${backend}/*.cpp standin/*.cpp)
list(FILTER standin_sources EXCLUDE REGEX "standin/nvml.cpp$")
add_executable(cuda-standin-worker ${standin_sources})
target_link_libraries(cuda-standin-worker PRIVATE opdiff_sdk)
opdiff_compile_by_folder(cuda-standin-worker)
target_compile_options(cuda-standin-worker PRIVATE -O0 -Wno-unknown-pragmas)
set_source_files_properties(standin/cudnn_convolution.cpp PROPERTIES COMPILE_OPTIONS -O2)
# A load of 16 bytes from an unaligned address is a fault on a GPU.
set_source_files_properties(standin/kernels.cpp PROPERTIES COMPILE_OPTIONS
  "-fsanitize=alignment,signed-integer-overflow;-fsanitize-undefined-trap-on-error")
set_target_properties(cuda-standin-worker PROPERTIES BUILD_RPATH ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(cuda-standin-worker PRIVATE LINKER:--export-dynamic-symbol=standin_is_busy)
add_dependencies(cuda-standin-worker standin-nvidia-ml)
add_dependencies(opdiff-tests cuda-standin-worker)

add_executable(cudnn-tests descriptors_test.cpp ${backend}/descriptors.cpp)
target_link_libraries(cudnn-tests PRIVATE test_basics opdiff_registry ${CUDNN_LIBRARY})
target_link_options(cudnn-tests PRIVATE LINKER:--disable-new-dtags)
doctest_discover_tests(cudnn-tests)
