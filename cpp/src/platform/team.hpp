// Threads for one call. They are started and joined inside `run`, so a fork finds none alive.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "fitline/execution.hpp"
#include "platform/numbers.hpp"
#include "platform/subnormals.hpp"

namespace fitline {

class Team {
 public:
  // `work` is a rough cost of the whole call, in summed points.
  Team(const Execution& execution, double work) {
    if (work > kMostQuickWork) start_long_call(execution);
  }

  // Runs task(0) ... task(tasks - 1). `work` is the whole job's cost in summed points, and sets
  // how many threads pay off. Inside a task, `run` stays on its thread. If tasks throw, the
  // exception of the first is passed on.
  template <class Task>
  void run(Index tasks, double work, const Task& task) {
    if (tasks == 1) {
      task(Index{0});
    } else {
      share(tasks, work, std::cref(task));
    }
  }

  // Not for use inside a task.
  [[nodiscard]] int workers();

  // Long tasks call this every few milliseconds at most. Throws once the call is to stop.
  void checkpoint();

 private:
  static constexpr double kMostQuickWork = 8192;

  void start_long_call(const Execution& execution);
  void share(Index tasks, double work, const std::function<void(Index)>& task);
  void share_among(int threads, Index tasks, const std::function<void(Index)>& task);

  KeepSubnormals subnormals_;
  int workers_ = 1;  // 0 for all, until their number is needed
  Observer* observer_ = nullptr;
  std::thread::id caller_;
  std::chrono::steady_clock::time_point next_poll_;
  std::exception_ptr interruption_;
  std::atomic<bool> stopping_ = false;
  bool busy_ = false;
};

}  // namespace fitline
