# These see the public headers alone, as any program would.
add_executable(core_tests main.cpp geometry.cpp lines.cpp regressions.cpp refusals.cpp)
target_link_libraries(core_tests PRIVATE fitline::fitline)
set_target_properties(core_tests PROPERTIES UNITY_BUILD ON)
