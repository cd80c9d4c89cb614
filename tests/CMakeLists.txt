find_package(doctest REQUIRED)
include(${doctest_DIR}/doctest.cmake)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(scripted-worker workers/scripted_worker.cpp)
target_link_libraries(scripted-worker PRIVATE opdiff_reference opdiff_registry)

# The tests build it against the installed package. Here it meets the warnings and the linters.
add_library(example OBJECT ${PROJECT_SOURCE_DIR}/operators/example/bench.cpp)
target_link_libraries(example PRIVATE opdiff::sdk)

# The last release's example on that release's SDK. Its code is frozen, so it meets no linter.
set(released ${CMAKE_CURRENT_BINARY_DIR}/released)
file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/released/81b59ed.tar.gz DESTINATION ${released})
file(GLOB released_sources ${released}/operators/*/*.cpp)
add_executable(released-worker ${released_sources})
target_include_directories(released-worker BEFORE PRIVATE ${released} ${released}/operators/sdk/include)
target_link_libraries(released-worker PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(released-worker PRIVATE -O0 -w)
set_target_properties(released-worker PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(test_basics OBJECT support/main.cpp support/random_cases.cpp support/random_params.cpp)
target_link_libraries(test_basics PUBLIC opdiff_sdk doctest::doctest)
target_compile_definitions(test_basics PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  OPDIFF_SOURCE_DIR="${PROJECT_SOURCE_DIR}" OPDIFF_BINARY_DIR="${PROJECT_BINARY_DIR}")
# Tests run for moments and are compiled often.
target_compile_options(test_basics PUBLIC -O0)

opdiff_sources(test_sources
  support/*.cpp operators/*.cpp harness/*.cpp reports/*.cpp end_to_end/*.cpp)
list(FILTER test_sources EXCLUDE REGEX "support/(main|random_cases|random_params).cpp$")
add_executable(opdiff-tests ${test_sources})
target_link_libraries(opdiff-tests PRIVATE test_basics opdiff_harness opdiff_registry)
opdiff_compile_by_folder(opdiff-tests)
# The simulations run for longer than they take to optimise, above all under the sanitizers.
set_source_files_properties(harness/verdict_test.cpp harness/nightly_test.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1)
add_dependencies(opdiff-tests opdiff scripted-worker)
doctest_discover_tests(opdiff-tests EXTRA_ARGS --report-skip
  PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800)

add_library(fuzz_targets OBJECT fuzz/targets.cpp)
target_link_libraries(fuzz_targets PUBLIC opdiff_harness)
if(OPDIFF_BUILD_FUZZER)
  add_executable(opdiff-fuzzer)
  target_link_libraries(opdiff-fuzzer PRIVATE fuzz_targets opdiff_registry)
  target_link_options(opdiff-fuzzer PRIVATE -fsanitize=fuzzer)
  return()
endif()

# They stand for a user's build without the SDK's alignment.
function(add_placed_worker name padding_bytes rotation)
  add_executable(${name} workers/placed_worker.cpp)
  target_compile_definitions(${name} PRIVATE PADDING_BYTES=${padding_bytes} ROTATION=${rotation})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/operators/sdk/include)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE $<TARGET_FILE:opdiff_sdk> ${CMAKE_DL_LIBS})
  add_dependencies(${name} opdiff_sdk)
  add_dependencies(opdiff-tests ${name})
endfunction()
add_placed_worker(placed-worker 16 2)
add_placed_worker(moved-worker 32 2)
add_placed_worker(edited-worker 32 3)

add_dependencies(opdiff-tests released-worker)
find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(gbench-program workers/gbench_program.cpp)
  target_link_libraries(gbench-program PRIVATE benchmark::benchmark)
  add_dependencies(opdiff-tests gbench-program)
endif()
add_library(full-disk MODULE workers/full_disk.cpp)
target_link_libraries(full-disk PRIVATE ${CMAKE_DL_LIBS})
foreach(script docs faults gpu_check hunt models packages scripts skips)
  add_test(NAME "scripts/test_${script}.py"
    COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/scripts/test_${script}.py)
  set_tests_properties("scripts/test_${script}.py" PROPERTIES
    ENVIRONMENT OPDIFF_BINARY_DIR=${PROJECT_BINARY_DIR} SKIP_RETURN_CODE 77)
endforeach()

add_subdirectory(cuda)
