# The bindings see the library's public headers, and no others.
find_package(pybind11 3 CONFIG REQUIRED)
pybind11_add_module(_core NO_EXTRAS
  module.cpp  # first, as it holds NumPy's table of functions
  arrays.cpp
  c_api.cpp
  compat_opencv.cpp
  eigh.cpp
  figures.cpp
  finding.cpp
  fits.cpp
  labels.cpp
  moments.cpp
  moments_table.cpp
  queries.cpp
  request.cpp
  shortcut.cpp
  small_calls.cpp
  storage.cpp
  stored.cpp)
target_link_libraries(_core PRIVATE fitline Python::NumPy)
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)  # pybind11 is parsed once
install(TARGETS _core DESTINATION fitline)
install(FILES ../include/fitline/fitline.h DESTINATION fitline/include/fitline)
