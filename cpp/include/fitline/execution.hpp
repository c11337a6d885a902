// Where and how calls run.
#pragma once

#include <string_view>
#include <vector>

namespace fitline {

// Lets a caller attend to a long call. Both functions run on the calling thread.
class Observer {
 public:
  // Before the work starts, unless it will take only a few microseconds.
  virtual void on_long_call() = 0;
  // About every 50 ms from then on. To stop the call, throw.
  virtual void poll() = 0;

 protected:
  ~Observer() = default;
};

// Threads start and end inside a call, and their number never changes a result.
struct Execution {
  int workers = 0;  // the most threads to use; 0 for available_workers()
  Observer* observer = nullptr;
};

// The CPUs that this process may use: its affinity, capped by a container's quota, rounded up, and
// by OMP_NUM_THREADS.
int available_workers();

// The best that this CPU runs and FITLINE_SIMD allows. It is chosen on first use.
std::string_view instruction_set();
// From the baseline up.
std::vector<std::string_view> supported_instruction_sets();

}  // namespace fitline
