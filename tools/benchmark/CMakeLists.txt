set(ONEDNN_PREFIX /usr CACHE PATH "The oneDNN that the benchmark's programs load")
find_package(benchmark REQUIRED)
find_library(ONEDNN_LIBRARY dnnl HINTS ${ONEDNN_PREFIX}/lib NO_CACHE REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

opdiff_sources(onednn_sources ${PROJECT_SOURCE_DIR}/operators/backends/onednn/*.cpp)
list(FILTER onednn_sources EXCLUDE REGEX "main.cpp$")
add_library(opdiff_onednn OBJECT ${onednn_sources})
opdiff_compile_by_folder(opdiff_onednn)
target_include_directories(opdiff_onednn SYSTEM PUBLIC ${ONEDNN_PREFIX}/include)
target_link_libraries(opdiff_onednn PUBLIC opdiff_sdk ${ONEDNN_LIBRARY})
target_link_options(opdiff_onednn PUBLIC LINKER:--disable-new-dtags,--allow-shlib-undefined)

add_executable(peer-program peer_program.cpp)
target_link_libraries(peer-program PRIVATE opdiff_onednn opdiff_registry benchmark::benchmark)

add_executable(extra-rows-worker extra_rows_worker.cpp)
target_link_libraries(extra-rows-worker PRIVATE opdiff_onednn)

add_executable(faulty-worker faulty_worker.cpp)
target_link_libraries(faulty-worker PRIVATE opdiff_onednn)

add_executable(planted-worker planted_worker.cpp)
target_link_libraries(planted-worker PRIVATE opdiff_onednn)

# opdiff compiles this one for each build. Here it meets the warnings and the linters.
add_library(onednn_main OBJECT ${PROJECT_SOURCE_DIR}/operators/backends/onednn/main.cpp)

# compilations.py builds this one from git. Here it meets the warnings and the linters.
opdiff_sources(small_library_sources small_library/*.cpp)
add_library(small_library OBJECT ${small_library_sources})
opdiff_compile_by_folder(small_library)
target_link_libraries(small_library PRIVATE opdiff_sdk)

# tools/findings/run compiles these for each release. Here they meet the warnings and the linters.
add_library(findings OBJECT ../findings/onednn.cpp ../findings/openblas.cpp)
target_include_directories(findings SYSTEM PRIVATE ${ONEDNN_PREFIX}/include)
