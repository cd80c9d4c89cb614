find_package(doctest REQUIRED)
include(${doctest_DIR}/doctest.cmake)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(scripted-worker workers/scripted_worker.cpp)
target_link_libraries(scripted-worker PRIVATE opdiff_reference opdiff_registry)

opdiff_sources(test_sources
  support/*.cpp operators/*.cpp harness/*.cpp reports/*.cpp end_to_end/*.cpp)
add_executable(opdiff-tests ${test_sources})
target_link_libraries(opdiff-tests PRIVATE opdiff_harness opdiff_registry doctest::doctest)
target_compile_definitions(opdiff-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  OPDIFF_SOURCE_DIR="${PROJECT_SOURCE_DIR}" OPDIFF_BINARY_DIR="${PROJECT_BINARY_DIR}")
# Tests run for moments and are compiled often.
target_compile_options(opdiff-tests PRIVATE -O0)
add_dependencies(opdiff-tests opdiff scripted-worker)

doctest_discover_tests(opdiff-tests PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:" TIMEOUT 900)
