cmake_minimum_required(VERSION 3.21)
project(opdiff VERSION 0.1.0 LANGUAGES CXX)

option(OPDIFF_BUILD_TESTS "Build the tests" ON)
option(OPDIFF_BUILD_BENCHMARK "Build the programs of tools/benchmark" OFF)
option(OPDIFF_BUILD_FUZZER "Link the fuzzer; the sanitize preset has the flags for it" OFF)
option(OPDIFF_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${OPDIFF_WERROR}>:-Werror>)
# GCC 12 sees overlaps and overruns inside std::string and std::vector where there are none
# (its bugs 105329 and 107852).
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-array-bounds>")
add_compile_definitions(OPDIFF_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})

# A folder's files are compiled as one unit, which reads and instantiates the standard headers once
# and is about three times as quick. Two files of one unit therefore cannot share a private name.
option(OPDIFF_UNITY_BUILD "Compile each folder as one unit" ON)

function(opdiff_compile_by_folder)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ${OPDIFF_UNITY_BUILD} UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

# Sources are found by globs, so that a new operator is one new file.
function(opdiff_sources variable)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

opdiff_sources(sdk_sources operators/core/*.cpp operators/sdk/*.cpp)
add_library(opdiff_sdk STATIC ${sdk_sources})
add_library(opdiff::sdk ALIAS opdiff_sdk)
target_link_libraries(opdiff_sdk PUBLIC ${CMAKE_DL_LIBS})
target_compile_features(opdiff_sdk PUBLIC cxx_std_20)
target_include_directories(opdiff_sdk PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR};${PROJECT_SOURCE_DIR}/operators/sdk/include>"
  "$<INSTALL_INTERFACE:include/opdiff;include>")
# Where the linker puts a loop can change its time by 40%. Aligned to a cache line, a function lies
# the same way in every build, whatever was added in front of it.
target_compile_options(opdiff_sdk PUBLIC "$<$<COMPILE_LANGUAGE:C,CXX>:-falign-functions=64>")
set_target_properties(opdiff_sdk PROPERTIES EXPORT_NAME sdk)
opdiff_compile_by_folder(opdiff_sdk)

# Under FetchContent only the SDK is built, which needs none of the libraries below.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(yaml_cpp REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-i18n icu-uc)
find_library(CSV_LIBRARY csv REQUIRED)

# Objects, not an archive: nothing refers to an operator's file, which registers itself.
opdiff_sources(registry_sources operators/registry/*.cpp)
add_library(opdiff_registry OBJECT ${registry_sources})
target_link_libraries(opdiff_registry PUBLIC opdiff_sdk)

add_library(opdiff_reference STATIC operators/backends/reference/reference_backend.cpp)
target_link_libraries(opdiff_reference PUBLIC opdiff_sdk)

# The page's style and scripts become part of the program.
set(page_files page.css elements.js charts.js panels.js rows.js page.js)
list(TRANSFORM page_files PREPEND ${PROJECT_SOURCE_DIR}/reports/page/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
set(page_text "")
foreach(path ${page_files})
  cmake_path(GET path FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ ${path} content)
  string(APPEND page_text "constexpr const char* ${name} = R\"page(${content})page\";\n")
endforeach()
file(CONFIGURE OUTPUT generated/page_files.inc CONTENT "@page_text@" @ONLY)

opdiff_sources(harness_sources harness/*/*.cpp reports/*.cpp)
# Neighbouring small folders share a unit, since the headers would take longer than their own code.
foreach(floor "model;statistics;machine;system" "builds;config;suites" "workers;accuracy;rounds"
    "runs;gate;history;bisect;repro;selftest;training" "screen;sampling;hunt;explain")
  list(GET floor 0 unit)
  list(TRANSFORM floor REPLACE ".+" "harness/\\0/*.cpp")
  file(GLOB floor_sources ${floor})
  set_source_files_properties(${floor_sources} PROPERTIES UNITY_GROUP ${unit})
endforeach()
add_library(opdiff_harness STATIC ${harness_sources})
target_include_directories(opdiff_harness SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(opdiff_harness PUBLIC opdiff_sdk fmt::fmt nlohmann_json::nlohmann_json
  spdlog::spdlog SQLite::SQLite3 Threads::Threads PkgConfig::yaml_cpp PkgConfig::xxhash
  PkgConfig::icu ${CSV_LIBRARY} ZLIB::ZLIB)

# The build folder is laid out like an install prefix, so the program finds its files the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(data_folders baselines configs operators)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/opdiff)
foreach(folder ${data_folders})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/opdiff/${folder}
    SYMBOLIC)
endforeach()

add_executable(reference-worker operators/backends/reference/main.cpp)
target_link_libraries(reference-worker PRIVATE opdiff_reference opdiff_registry)

foreach(backend blas mxnet)
  opdiff_sources(backend_sources operators/backends/${backend}/*.cpp)
  add_executable(${backend}-worker ${backend_sources})
  target_link_libraries(${backend}-worker PRIVATE opdiff_sdk)
  opdiff_compile_by_folder(${backend}-worker)
  # The library under test may bring newer ones along, which must then be the only ones loaded.
  target_link_options(${backend}-worker PRIVATE -static-libstdc++ -static-libgcc)
endforeach()

add_executable(gbench-worker operators/backends/gbench/main.cpp)
target_link_libraries(gbench-worker PRIVATE opdiff_sdk nlohmann_json::nlohmann_json)
# It is never timed, and compiles three times as quickly so.
target_compile_options(gbench-worker PRIVATE -O0)
add_library(eviction MODULE operators/sdk/eviction.cpp)
add_library(throttling MODULE operators/backends/python/throttling.cpp operators/backends/cuda/nvml.cpp
  operators/core/text.cpp)
target_include_directories(throttling PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(throttling PRIVATE ${CMAKE_DL_LIBS})
# A Python environment may bring an older libstdc++ along.
target_link_options(throttling PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)

set(helpers reference-worker blas-worker mxnet-worker gbench-worker eviction throttling)
set_target_properties(${helpers} PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/opdiff
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/opdiff)

opdiff_sources(command_sources tools/opdiff/*.cpp)
add_executable(opdiff-command ${command_sources})
set_target_properties(opdiff-command PROPERTIES OUTPUT_NAME opdiff)
target_link_libraries(opdiff-command PRIVATE opdiff_harness opdiff_registry CLI11::CLI11)
opdiff_compile_by_folder(opdiff_registry opdiff_harness opdiff-command)
# CLI11 takes longer to compile than all the verbs, and its file seldom changes.
set_source_files_properties(tools/opdiff/arguments.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)

# The command with its workers. The quick start builds the command first, since oneDNN needs no more.
add_custom_target(opdiff)
add_dependencies(opdiff opdiff-command ${helpers})

install(TARGETS opdiff-command DESTINATION bin)
install(TARGETS ${helpers} DESTINATION libexec/opdiff)
install(DIRECTORY ${data_folders} DESTINATION share/opdiff USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE)

# find_package(opdiff), from an install prefix or from the build folder.
set(package lib/cmake/opdiff)
install(TARGETS opdiff_sdk EXPORT opdiff DESTINATION lib)
install(DIRECTORY operators/sdk/include/opdiff DESTINATION include)
install(DIRECTORY operators/core operators/sdk DESTINATION include/opdiff/operators
  FILES_MATCHING PATTERN *.hpp PATTERN include EXCLUDE)
install(EXPORT opdiff NAMESPACE opdiff:: FILE opdiffConfig.cmake DESTINATION ${package})
export(EXPORT opdiff NAMESPACE opdiff:: FILE ${package}/opdiffConfig.cmake)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${package}/opdiffConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/${package}/opdiffConfigVersion.cmake DESTINATION ${package})

install(FILES LICENSE README.md DESTINATION share/doc/opdiff)
install(DIRECTORY docs DESTINATION share/doc/opdiff)
install(FILES configs/completion.bash DESTINATION share/bash-completion/completions RENAME opdiff)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The opdiff maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tells which deep-learning operators got slower, or wrong")
set(CPACK_PACKAGE_FILE_NAME opdiff-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It times two builds of a library in pairs, and flags only what it can prove.")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, libdnnl-dev, git, linux-perf, python3-pip, python3-venv")
include(CPack)

if(OPDIFF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(OPDIFF_BUILD_BENCHMARK)
  add_subdirectory(tools/benchmark)
endif()
