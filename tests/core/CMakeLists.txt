# These use the public headers alone, as any program would, except for system.cpp.
add_executable(core_tests main.cpp c_api.cpp geometry.cpp lines.cpp regressions.cpp refusals.cpp system.cpp)
target_include_directories(core_tests PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src/platform)
target_link_libraries(core_tests PRIVATE fitline::fitline)
set_target_properties(core_tests PROPERTIES UNITY_BUILD ON)
