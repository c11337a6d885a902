// Chooses the instruction set.
#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include "kernels/kernels.hpp"

namespace fitline {

#ifdef __x86_64__
namespace sse2 {
extern const Kernels kKernels;
}
namespace avx2 {
extern const Kernels kKernels;
}
namespace avx512 {
extern const Kernels kKernels;
}
#else
namespace neon {
extern const Kernels kKernels;
}
#endif

namespace {

struct Candidate {
  const Kernels* kernels;
  bool supported;
};

// From the baseline up.
std::vector<Candidate> candidates() {
#ifdef __x86_64__
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512cd") &&
                          __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return {{&sse2::kKernels, true}, {&avx2::kKernels, has_avx2}, {&avx512::kKernels, has_avx512}};
#else
  return {{&neon::kKernels, true}};
#endif
}

const Kernels& choose() {
  const char* setting = std::getenv("FITLINE_SIMD");
  const std::string_view cap = setting != nullptr ? setting : "";
  const std::vector<Candidate> all = candidates();
  const Kernels* best = all.front().kernels;
  std::string names;
  for (const auto& [candidate, supported] : all) {
    if (supported) best = candidate;
    if (cap == candidate->name) return *best;
    names.append(names.empty() ? "" : ", ").append(candidate->name);
  }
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
