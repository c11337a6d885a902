cmake_minimum_required(VERSION 3.26)
project(fitline LANGUAGES CXX)

option(FITLINE_WERROR "Treat compiler warnings as errors" OFF)
option(FITLINE_CORE_TESTS "Build the core's own tests, and no Python module" OFF)
set(FITLINE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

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
endif()

find_package(Threads REQUIRED)
if(NOT FITLINE_CORE_TESTS)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
endif()

# An installed xsimd, or else the headers in the pythran wheel.
find_package(xsimd 14 CONFIG QUIET)
if(NOT xsimd_FOUND)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('pythran').submodule_search_locations[0])"
    OUTPUT_VARIABLE pythran_dir OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  add_library(xsimd INTERFACE IMPORTED)
  target_include_directories(xsimd INTERFACE "${pythran_dir}")
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(instruction_sets sse2 avx2 avx512)
else()
  set(instruction_sets neon)
endif()
set(avx2_flags -mavx2 -mfma)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl
                 -mprefer-vector-width=512)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 warns about its own AVX-512 headers. The other targets check the same sources.
  list(APPEND avx512_flags -Wno-uninitialized -Wno-maybe-uninitialized)
endif()

include_directories(cpp cpp/src)
set(baseline_sources platform/team.cpp input/source.cpp selections/labels.cpp selections/orient.cpp kernels/dispatch.cpp)
list(TRANSFORM baseline_sources PREPEND ${PROJECT_SOURCE_DIR}/cpp/src/)
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS cpp/src/*.cpp)
list(REMOVE_ITEM simd_sources ${baseline_sources})

# The kernels have a namespace for each instruction set, but inline functions from elsewhere are
# shared, and the linker keeps the first copy that it meets. So the objects are listed from the
# baseline up: whatever calls such a function has a copy at or before its own place.
add_library(baseline OBJECT ${baseline_sources})
set(core_objects $<TARGET_OBJECTS:baseline>)
foreach(isa IN LISTS instruction_sets)
  add_library(${isa} OBJECT ${simd_sources})
  target_compile_options(${isa} PRIVATE ${${isa}_flags})
  target_compile_definitions(${isa} PRIVATE FITLINE_ISA=${isa} FITLINE_ISA_NAME="${isa}")
  target_link_libraries(${isa} PRIVATE xsimd)
  list(APPEND core_objects $<TARGET_OBJECTS:${isa}>)
endforeach()

if(FITLINE_CORE_TESTS)
  add_executable(core_tests tests/core/core_tests.cpp)
  target_link_libraries(core_tests PRIVATE ${core_objects} Threads::Threads)
  add_dependencies(core_tests baseline ${instruction_sets})
else()
  find_package(pybind11 3 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE ${core_objects} Threads::Threads)
  add_dependencies(_core baseline ${instruction_sets})
  set_target_properties(_core PROPERTIES UNITY_BUILD ON)  # pybind11 is parsed once
  install(TARGETS _core DESTINATION fitline)
endif()
