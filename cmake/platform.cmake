# What the build needs to know of the compiler and of the target, which need not be this machine.
set(working_compilers
    "Use GCC 12 or Clang 14, or later. For Windows, use Clang with MinGW's runtime: "
    "`pip install ziglang` has one, and cmake/zig.cmake is its toolchain file.")
if(MSVC OR NOT CMAKE_CXX_COMPILER_ID MATCHES "^(GNU|Clang|AppleClang)$")
  message(FATAL_ERROR "fitline needs GCC's options and attributes, which this compiler lacks "
                      "(${CMAKE_CXX_COMPILER_ID}). " ${working_compilers})
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND (WIN32 OR CYGWIN))
  message(FATAL_ERROR "GCC for Windows misaligns AVX values on the stack. " ${working_compilers})
endif()
set(least_version 14)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(least_version 12)
endif()
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS least_version)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} is too old. "
                      ${working_compilers})
endif()

# The compiler knows its target. The names that systems give their processors vary.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" FITLINE_X86_64)
if(FITLINE_X86_64)
  set(target_instruction_sets sse2 avx2 avx512)
else()
  check_cxx_symbol_exists(__aarch64__ "" FITLINE_AARCH64)
  if(NOT FITLINE_AARCH64)
    message(FATAL_ERROR "fitline builds for x86-64 or for 64-bit Arm, one at a time.")
  endif()
  set(target_instruction_sets neon)
endif()
set(FITLINE_INSTRUCTION_SETS "${target_instruction_sets}" CACHE STRING
    "Those to build. Fewer take less time, but suit fewer CPUs")
foreach(isa IN LISTS FITLINE_INSTRUCTION_SETS)
  if(NOT isa IN_LIST target_instruction_sets)
    message(FATAL_ERROR "FITLINE_INSTRUCTION_SETS must be among ${target_instruction_sets}")
  endif()
endforeach()

set(avx2_flags -mavx2 -mfma)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl
                 -mprefer-vector-width=512)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC would copy packs in halves, or by string instructions, and each load of a copy then stalls.
  list(APPEND avx2_flags -mmove-max=256 -mstore-max=256 -mstringop-strategy=libcall)
  # GCC 12 warns about its own AVX-512 headers. The other targets check the same sources.
  list(APPEND avx512_flags -Wno-uninitialized -Wno-maybe-uninitialized)
endif()
if(FITLINE_INSTRUCTION_SETS MATCHES "avx" AND NOT (CMAKE_OBJCOPY AND CMAKE_NM))
  message(FATAL_ERROR "Keeping the AVX code apart needs nm and objcopy. Install LLVM's and set "
                      "CMAKE_NM and CMAKE_OBJCOPY, or pass -DFITLINE_INSTRUCTION_SETS=sse2.")
endif()

# Products are fused only where the source says so: error terms and ties depend on it.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math
                    -Wall -Wextra -Wpedantic -Wshadow)
if(FITLINE_WERROR)
  add_compile_options(-Werror)
endif()
if(FITLINE_SANITIZE)
  add_compile_options(-fsanitize=${FITLINE_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${FITLINE_SANITIZE})
  # These checks take the address of every pack, which makes the kernels many times slower still.
  set(kernel_flags -fno-sanitize=null,alignment,pointer-overflow,object-size,vptr
                   -fno-sanitize-address-use-after-scope)
elseif(CMAKE_BUILD_TYPE STREQUAL "Release")
  add_compile_options(-Wframe-larger-than=24576)  # every call must run on a stack of 128 KB
endif()
if(FITLINE_AARCH64 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-psabi)  # a thousand notes on how packs were passed before GCC 10
endif()
