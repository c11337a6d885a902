# Compiled once, for any CPU of the target.
add_library(fitline STATIC
  api/c_api.cpp
  api/eigh.cpp
  api/figures.cpp
  api/finding.cpp
  api/fitting.cpp
  api/line.cpp
  api/meeting.cpp
  api/moments.cpp
  api/moments_table.cpp
  api/queries.cpp
  api/ranks.cpp
  api/records.cpp
  api/regression.cpp
  api/result.cpp
  api/toward.cpp
  input/source.cpp
  kernels/dispatch.cpp
  platform/memory.cpp
  platform/system.cpp
  platform/team.cpp
  selections/buckets.cpp
  selections/chords.cpp
  selections/labels.cpp
  selections/numbering.cpp
  selections/plan.cpp
  selections/window_bounds.cpp
  solvers/layouts.cpp)
add_library(fitline::fitline ALIAS fitline)
target_compile_features(fitline PUBLIC cxx_std_20)
target_include_directories(fitline
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE .)
target_link_libraries(fitline PRIVATE Threads::Threads $<BUILD_LOCAL_INTERFACE:xsimd>)
# A small fit passes through most of these files, and gains from their being inlined.
set_target_properties(fitline PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# Compiled once for each instruction set, in a namespace of that name.
set(kernel_sources
  input/cloud.cpp
  input/gather.cpp
  kernels/eigh.cpp
  kernels/figures.cpp
  kernels/finding.cpp
  kernels/lines.cpp
  kernels/lines_with_errors.cpp
  kernels/meetings.cpp
  kernels/queries.cpp
  kernels/regressions.cpp
  kernels/summaries.cpp
  kernels/table.cpp
  moments/measure.cpp
  moments/saved.cpp
  selections/cubes.cpp
  selections/interleaved.cpp
  selections/kdtree.cpp
  selections/neighborhoods.cpp
  selections/ranges.cpp
  selections/routes.cpp
  selections/windows.cpp
  solvers/errors/errors.cpp
  solvers/errors/lanes.cpp
  solvers/errors/points.cpp
  solvers/errors/york.cpp
  solvers/finding/find.cpp
  solvers/finding/split.cpp
  solvers/jackknife.cpp
  solvers/line.cpp
  solvers/ranks/ranks.cpp
  solvers/regression.cpp
  solvers/robust/m_estimate.cpp
  solvers/robust/ransac.cpp
  solvers/serial.cpp
  solvers/weighted_deming.cpp)

foreach(isa IN LISTS FITLINE_INSTRUCTION_SETS)
  set(kernels fitline_${isa})
  add_library(${kernels} STATIC ${kernel_sources})
  target_include_directories(${kernels} PRIVATE .)
  target_compile_options(${kernels} PRIVATE ${kernel_flags} ${${isa}_flags})
  target_compile_definitions(${kernels} PRIVATE FITLINE_ISA=${isa} FITLINE_ISA_NAME="${isa}")
  target_link_libraries(${kernels} PRIVATE fitline $<BUILD_LOCAL_INTERFACE:xsimd>)
  target_precompile_headers(${kernels} PRIVATE platform/lanes.hpp platform/team.hpp input/source.hpp)
  target_link_libraries(fitline PRIVATE ${kernels})
  target_compile_definitions(fitline PRIVATE FITLINE_HAS_${isa})
  list(APPEND kernel_libraries ${kernels})
  if(${isa}_flags)
    add_custom_command(TARGET ${kernels} POST_BUILD
      COMMAND ${CMAKE_COMMAND} -DARCHIVE=$<TARGET_FILE:${kernels}> -DSUFFIX=${isa}
              -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY}
              -P ${PROJECT_SOURCE_DIR}/cmake/isolate.cmake
      VERBATIM)
  endif()
endforeach()
set(kernel_libraries ${kernel_libraries} PARENT_SCOPE)
