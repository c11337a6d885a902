#include "platform/system.hpp"

#include <cmath>
#include <fstream>
#include <thread>

#ifdef __linux__
#include <sched.h>
#include <sys/mman.h>
#endif

#include "platform/numbers.hpp"

namespace fitline {
namespace {

// No quota is "max" in version 2 of the control groups, and -1 in version 1.
double quota_of_group(const std::string& folder) {
  double time = 0;
  double period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> time >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> time;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return time > 0 && period > 0 ? time / period : kInfinity;
}

}  // namespace

double cpu_quota(const std::string& listing, const std::string& mount) {
  double least = kInfinity;
  std::ifstream lines(listing);
  for (std::string id, controllers, group;
       std::getline(std::getline(std::getline(lines, id, ':'), controllers, ':'), group);) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos)
      continue;
    const std::string root = controllers.empty() ? mount : mount + "/cpu";
    // A group has its parents' limits too, and a container may see its own group as the root.
    for (std::size_t end = group.size(); end != std::string::npos; end = group.rfind('/')) {
      group.resize(end);
      least = std::min(least, quota_of_group(root + group));
    }
  }
  return least;
}

int usable_cpus() {
#ifdef __linux__
  static const double kQuota = std::ceil(cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup"));
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  const double cpus = std::min<double>(
      kQuota, known ? CPU_COUNT(&allowed) : static_cast<int>(std::thread::hardware_concurrency()));
#else
  const double cpus = std::thread::hardware_concurrency();
#endif
  return std::max(1, static_cast<int>(cpus));
}

void ask_for_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr std::size_t kPage = 4096;
  if (bytes < 1024 * kPage) return;
  const std::size_t skipped = kPage - reinterpret_cast<std::uintptr_t>(memory) % kPage;
  madvise(static_cast<std::byte*>(memory) + skipped, bytes - skipped, MADV_HUGEPAGE);
#endif
}

}  // namespace fitline
