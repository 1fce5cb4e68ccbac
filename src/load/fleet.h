// Fleet: simulated compute nodes, on a thread of their own. Each has its own certificate and the
// real agent's link to the controller, and keeps a spool as an agent does. It runs no process.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "node/agent/controller_link.h"

namespace rota::load {

using Clock = std::chrono::steady_clock;

// How often something has happened, and when last. For any thread.
class Tally {
 public:
  void add(std::int64_t step = 1) {
    last_ = Clock::now();
    count_ += step;
  }
  std::int64_t count() const { return count_; }
  Clock::time_point last() const { return last_; }

 private:
  std::atomic<std::int64_t> count_ = 0;
  std::atomic<Clock::time_point> last_;
};

class Fleet {
 public:
  Fleet(std::vector<wire::Credentials> credentials, const std::string& controller);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;
  ~Fleet();

  // Scripts end at once, also those that run now, until `starts` has reached `count`.
  void end_jobs_until(std::int64_t count);
  // How often each job's script was started.
  std::unordered_map<JobId, int> starts_by_job() const;

  Tally connected;  // Nodes that the controller has welcomed, less those that lost it.
  Tally welcomes;
  Tally starts;    // Of scripts.
  Tally launches;  // On any node.
  Tally signals;
  Tally spooled;  // Runs that nodes hold now, with those whose report is not stored yet.

 private:
  struct Run {
    bool has_script = false;
    std::optional<RunOutcome> outcome;
  };
  struct Host {
    std::unique_ptr<node::ControllerLink> link;
    std::map<RunKey, Run> spool;
    bool welcomed = false;
  };

  wire::Hello hello_of(std::uint32_t index) const;
  void connect_next();
  void on_message(Host& host, const wire::ToAgent& message);
  void on_launch(Host& host, const wire::Launch& launch);
  static void end(Host& host, RunKey key, EndCause cause);

  std::vector<wire::Credentials> credentials_;
  wire::EventLoop loop_;
  std::deque<Host> hosts_;
  std::size_t dialled_ = 0;
  std::int64_t ending_until_ = 0;
  mutable std::mutex mutex_;
  std::unordered_map<JobId, int> starts_by_job_;
  std::thread thread_;
};

}  // namespace rota::load
