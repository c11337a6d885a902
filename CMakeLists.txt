cmake_minimum_required(VERSION 3.26)
project(fitline VERSION 0.2.0 LANGUAGES CXX)

option(FITLINE_PYTHON "Build the Python module, and not the C++ package" ON)
option(FITLINE_WERROR "Treat compiler warnings as errors" OFF)
option(FITLINE_CORE_TESTS "Build the C++ library's own tests" OFF)
set(FITLINE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)  # it would mix the instruction sets

# Products are fused only where the source says so: error terms and ties depend on it.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math
                    -Wall -Wextra -Wpedantic -Wshadow)
if(FITLINE_WERROR)
  add_compile_options(-Werror)
endif()
if(FITLINE_SANITIZE)
  add_compile_options(-fsanitize=${FITLINE_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${FITLINE_SANITIZE})
elseif(CMAKE_BUILD_TYPE STREQUAL "Release")
  add_compile_options(-Wframe-larger-than=24576)  # every call must run on a stack of 128 KB
endif()

find_package(Threads REQUIRED)
if(FITLINE_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
endif()
include(GNUInstallDirs)
include(cmake/xsimd.cmake)

add_subdirectory(cpp/src)
if(FITLINE_CORE_TESTS)
  add_subdirectory(tests/core)
endif()

if(FITLINE_PYTHON)
  add_subdirectory(cpp/bindings)
else()
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fitline)
  write_basic_package_version_file(fitline-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(TARGETS fitline ${kernel_libraries} EXPORT fitline-targets)
  install(EXPORT fitline-targets NAMESPACE fitline:: DESTINATION ${package_dir})
  install(DIRECTORY cpp/include/ TYPE INCLUDE)
  install(FILES cmake/fitline-config.cmake ${PROJECT_BINARY_DIR}/fitline-config-version.cmake
          DESTINATION ${package_dir})
  install(FILES licenses/xsimd.txt TYPE DOC)
endif()
