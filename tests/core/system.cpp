// CPU quotas, from folders laid out as the two versions of Linux's control groups are.
#include "system.hpp"

#include <filesystem>
#include <fstream>
#include <map>
#include <random>

#include "checks.hpp"

namespace checks {
namespace {

double quota_given(const std::map<std::string, std::string>& files) {
  namespace fs = std::filesystem;
  const fs::path root =
      fs::temp_directory_path() / ("fitline" + std::to_string(std::random_device()()));
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const double quota = fitline::cpu_quota((root / "listing").string(), root.string());
  fs::remove_all(root);
  return quota;
}

}  // namespace

void quotas() {
  expect(std::isinf(quota_given({})), "no control groups");
  expect(std::isinf(quota_given({{"listing", "0::/"}, {"cpu.max", "max 100000"}})), "no quota");
  expect(quota_given({{"listing", "0::/"}, {"cpu.max", "150000 100000"}}) == 1.5, "a container");
  expect(quota_given({{"listing", "0::/pod/job"},
                      {"pod/job/cpu.max", "400000 100000"},
                      {"pod/cpu.max", "100000 50000"},
                      {"other/cpu.max", "1000 100000"}}) == 2,
         "a parent's quota");
  expect(quota_given({{"listing", "5:cpuset:/small\n4:cpu,cpuacct:/docker/hidden\n0::/"},
                      {"cpu/small/cpu.cfs_quota_us", "1000"},
                      {"cpu/small/cpu.cfs_period_us", "100000"},
                      {"cpu/cpu.cfs_quota_us", "300000"},
                      {"cpu/cpu.cfs_period_us", "100000"}}) == 3,
         "version 1");
  expect(std::isinf(quota_given({{"listing", "4:cpu:/"},
                                 {"cpu/cpu.cfs_quota_us", "-1"},
                                 {"cpu/cpu.cfs_period_us", "100000"}})),
         "version 1 with no quota");
}

}  // namespace checks
