cmake_minimum_required(VERSION 3.26)
project(first_line LANGUAGES C CXX)

find_package(fitline 0.2 REQUIRED)
add_executable(first_line first_line.cpp)
target_link_libraries(first_line PRIVATE fitline::fitline)
add_executable(from_c from_c.c)
target_link_libraries(from_c PRIVATE fitline::fitline)
