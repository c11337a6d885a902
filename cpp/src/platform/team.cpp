#include "platform/team.hpp"

#include <cmath>
#include <cstdlib>
#include <future>
#include <mutex>
#include <system_error>
#include <vector>

#include "platform/system.hpp"

namespace fitline {
namespace {

constexpr auto kPollInterval = std::chrono::milliseconds(50);

// Starting a thread costs about as much as summing this many points.
constexpr double kThreadCost = 100'000;

struct Stopped : std::exception {};

}  // namespace

int available_workers() {
  const int cpus = usable_cpus();
  const char* text = std::getenv("OMP_NUM_THREADS");
  const long cap = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
  return cap > 0 && cap < cpus ? static_cast<int>(cap) : cpus;
}

void Team::start_long_call(const Execution& execution) {
  workers_ = std::max(execution.workers, 0);
  observer_ = execution.observer;
  caller_ = std::this_thread::get_id();
  if (observer_ != nullptr) observer_->on_long_call();
}

int Team::workers() {
  if (workers_ == 0) workers_ = available_workers();
  return workers_;
}

void Team::checkpoint() {
  if (stopping_.load(std::memory_order_relaxed)) throw Stopped();
  if (observer_ == nullptr || std::this_thread::get_id() != caller_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_poll_) return;
  const bool first = next_poll_ == decltype(next_poll_)();
  next_poll_ = now + kPollInterval;
  try {
    if (!first) observer_->poll();
  } catch (...) {
    interruption_ = std::current_exception();
    stopping_ = true;
    throw;
  }
}

void Team::share(Index tasks, double work, const std::function<void(Index)>& task) {
  // work / t + t * kThreadCost is least at t = sqrt(work / kThreadCost).
  const double useful = std::min(std::sqrt(work / kThreadCost), static_cast<double>(tasks));
  if (useful >= 2 && !busy_ && workers() > 1) {
    share_among(static_cast<int>(std::min<double>(workers(), useful)), tasks, task);
    return;
  }
  for (Index i = 0; i < tasks; ++i) {
    checkpoint();
    task(i);
  }
}

void Team::share_among(int threads, Index tasks, const std::function<void(Index)>& task) {
  // Each thread starts on its own stretch of tasks, so that threads fault in different pages of
  // the result, and then helps with the others' stretches.
  struct alignas(64) Stretch {
    std::atomic<Index> next;
    Index end = 0;
  };
  std::vector<Stretch> stretches(threads);
  for (int t = 0; t < threads; ++t) {
    stretches[t].next = tasks * t / threads;
    stretches[t].end = tasks * (t + 1) / threads;
  }

  std::mutex mutex;
  std::exception_ptr failure;
  std::atomic<Index> failed_task = tasks;
  const auto work = [&](int thread) {
    for (int t = 0; t < threads; ++t) {
      Stretch& stretch = stretches[(thread + t) % threads];
      for (Index i = stretch.next++; i < stretch.end && i < failed_task; i = stretch.next++) {
        try {
          checkpoint();
          task(i);
        } catch (...) {
          const std::scoped_lock lock(mutex);
          if (i < failed_task) {
            failed_task = i;
            failure = std::current_exception();
          }
        }
      }
    }
  };

  std::vector<std::future<void>> helpers;
  helpers.reserve(threads);
  busy_ = true;
  for (int t = 1; t < threads; ++t) {
    try {
      helpers.push_back(std::async(std::launch::async, work, t));
    } catch (const std::system_error&) {
      break;  // the threads that did start take over this one's stretch
    }
  }
  work(0);
  for (const auto& helper : helpers) {
    while (helper.wait_for(kPollInterval) == std::future_status::timeout) {
      try {
        checkpoint();
      } catch (...) {
        break;  // kept in interruption_, and thrown once the helpers are joined
      }
    }
  }
  helpers.clear();
  busy_ = false;
  if (interruption_) std::rethrow_exception(interruption_);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace fitline
