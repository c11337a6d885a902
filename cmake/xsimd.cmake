# An installed xsimd, or else the headers in the pythran wheel.
find_package(xsimd 14 CONFIG QUIET)
if(NOT xsimd_FOUND)
  find_package(Python QUIET COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('pythran').submodule_search_locations[0])"
    OUTPUT_VARIABLE pythran_dir OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(FITLINE_XSIMD_DIR "" CACHE PATH "A folder that has xsimd/xsimd.hpp, in place of pythran's")
  if(FITLINE_XSIMD_DIR)
    set(pythran_dir "${FITLINE_XSIMD_DIR}")
  endif()
  if(NOT EXISTS "${pythran_dir}/xsimd/xsimd.hpp")
    message(FATAL_ERROR "fitline needs xsimd 14. Install it, or run `pip install pythran`.")
  endif()
  add_library(xsimd INTERFACE IMPORTED)
  target_include_directories(xsimd INTERFACE "${pythran_dir}")
endif()
