// Threads for one call. They are started and joined inside `run`, so a fork finds none alive.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "input/column.hpp"

namespace fitline {

// The CPUs that this process may use: its affinity, capped by OMP_NUM_THREADS.
int available_workers();

class Team {
 public:
  // `poll` runs now and then on the calling thread, and stops the call by throwing.
  explicit Team(int workers = 1, void (*poll)() = nullptr)
      : workers_(workers),
        poll_(poll),
        caller_(poll != nullptr ? std::this_thread::get_id() : std::thread::id()) {}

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

  [[nodiscard]] int workers() const { return workers_; }

  // Long tasks call this every few milliseconds at most. Throws once the call is to stop.
  void checkpoint();

 private:
  void share(Index tasks, double work, const std::function<void(Index)>& task);
  void share_among(int threads, Index tasks, const std::function<void(Index)>& task);

  int workers_;
  void (*poll_)();
  std::thread::id caller_;
  std::chrono::steady_clock::time_point next_poll_;
  std::exception_ptr interruption_;
  std::atomic<bool> stopping_ = false;
  bool busy_ = false;
};

}  // namespace fitline
