cmake_minimum_required(VERSION 3.21)
project(mylib LANGUAGES CXX)

find_package(opdiff REQUIRED)

add_executable(bench bench.cpp)
target_link_libraries(bench PRIVATE opdiff::sdk)
