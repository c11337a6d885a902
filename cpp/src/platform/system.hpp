// What the library asks of the operating system, beyond the standard.
#pragma once

#include <cstddef>
#include <string>

namespace fitline {

// Those that this process may run on, and has the time of.
int usable_cpus();

// The least CPU quota of a process's control groups, in CPUs. Infinite if they set none. `listing`
// is its /proc/PID/cgroup, and `mount` the folder that has the groups.
double cpu_quota(const std::string& listing, const std::string& mount);

// Faulting a large result in by 4 KB pages takes longer than computing it.
void ask_for_huge_pages(void* memory, std::size_t bytes);

}  // namespace fitline
