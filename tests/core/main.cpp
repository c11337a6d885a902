#include <cstdio>

#include "checks.hpp"

namespace {

int passed = 0;
int failed = 0;

}  // namespace

void checks::expect(bool holds, const char* what) {
  ++(holds ? passed : failed);
  if (!holds) std::printf("FAILED: %s\n", what);
}

int main() try {
  checks::lines();
  checks::regressions();
  checks::ranks();
  checks::geometry();
  checks::refusals();
  checks::c_interface();
  checks::quotas();
  std::printf("%s: %d passed, %d failed\n", std::string(fitline::instruction_set()).c_str(), passed,
              failed);
  return failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::printf("FAILED: %s\n", error.what());
  return 1;
}
