// Chooses the instruction set. CMake defines FITLINE_HAS_name for each that it builds.
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <xsimd/config/xsimd_cpuid.hpp>

#include "kernels/kernels.hpp"

namespace fitline {

namespace sse2 {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace avx512 {
extern const Kernels kKernels;
}
namespace neon {
extern const Kernels kKernels;
}

namespace {

struct Candidate {
  const Kernels* kernels;
  bool supported;
};

// From the baseline up.
std::vector<Candidate> candidates() {
  [[maybe_unused]] const auto cpu = xsimd::available_architectures();
  return {
#ifdef FITLINE_HAS_neon
      {&neon::kKernels, true},
#endif
#ifdef FITLINE_HAS_sse2
      {&sse2::kKernels, true},
#endif
#ifdef FITLINE_HAS_avx2
      {&avx2::kKernels, cpu.fma3_avx2 != 0},
#endif
#ifdef FITLINE_HAS_avx512
      // Every processor that has these has AVX512VL too.
      {&avx512::kKernels, (cpu.fma3_avx2 & cpu.avx512cd & cpu.avx512dq & cpu.avx512bw) != 0},
#endif
  };
}

const Kernels& choose() {
  const char* setting = std::getenv("FITLINE_SIMD");
  const std::string_view cap = setting != nullptr ? setting : "";
  const Kernels* best = nullptr;
  std::string names;
  for (const auto& [candidate, supported] : candidates()) {
    if (supported) best = candidate;
    if (best == nullptr) break;
    if (cap == candidate->name) return *best;
    names.append(names.empty() ? "" : ", ").append(candidate->name);
  }
  if (best == nullptr) throw std::runtime_error("this build of fitline needs a later processor");
  if (cap.empty()) return *best;
  throw std::invalid_argument("FITLINE_SIMD must be one of " + names + "; got " + std::string(cap));
}

}  // namespace

const Kernels& kernels() {
  static const Kernels& chosen = choose();
  return chosen;
}

std::string_view instruction_set() { return kernels().name; }

std::vector<std::string_view> supported_instruction_sets() {
  std::vector<std::string_view> names;
  for (const auto& [candidate, supported] : candidates()) {
    if (supported) names.emplace_back(candidate->name);
  }
  return names;
}

}  // namespace fitline
