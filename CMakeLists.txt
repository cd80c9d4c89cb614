cmake_minimum_required(VERSION 3.21)
project(opdiff VERSION 0.1.0 LANGUAGES CXX)

option(OPDIFF_BUILD_TESTS "Build the tests" ON)
option(OPDIFF_BUILD_BENCHMARK "Build the programs of tools/benchmark" OFF)
option(OPDIFF_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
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

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(yaml_cpp REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Globs, so that a new operator or verb is one new file.
function(opdiff_sources variable)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

opdiff_sources(sdk_sources operators/core/*.cpp operators/sdk/*.cpp)
add_library(opdiff_sdk STATIC ${sdk_sources})
target_link_libraries(opdiff_sdk PUBLIC ${CMAKE_DL_LIBS})

# Objects, not an archive: nothing refers to an operator's file, which registers itself.
opdiff_sources(registry_sources operators/registry/*.cpp)
add_library(opdiff_registry OBJECT ${registry_sources})
target_link_libraries(opdiff_registry PUBLIC opdiff_sdk)

add_library(opdiff_reference STATIC operators/backends/reference/reference_backend.cpp)
target_link_libraries(opdiff_reference PUBLIC opdiff_sdk)

opdiff_sources(harness_sources harness/*/*.cpp reports/*.cpp)
add_library(opdiff_harness STATIC ${harness_sources})
target_link_libraries(opdiff_harness PUBLIC opdiff_sdk fmt::fmt nlohmann_json::nlohmann_json
  spdlog::spdlog SQLite::SQLite3 Threads::Threads PkgConfig::yaml_cpp PkgConfig::xxhash)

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
set_target_properties(reference-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/opdiff)

opdiff_sources(command_sources tools/opdiff/*.cpp)
add_executable(opdiff ${command_sources})
target_link_libraries(opdiff PRIVATE opdiff_harness opdiff_registry CLI11::CLI11)
add_dependencies(opdiff reference-worker)

install(TARGETS opdiff DESTINATION bin)
install(TARGETS reference-worker DESTINATION libexec/opdiff)
install(DIRECTORY ${data_folders} DESTINATION share/opdiff)

if(OPDIFF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(OPDIFF_BUILD_BENCHMARK)
  add_subdirectory(tools/benchmark)
endif()
