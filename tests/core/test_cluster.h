// A cluster with a clock and a store, whose nodes do only what the test says.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/control.h"
#include "core/reserving.h"
#include "core/submit.h"

namespace rota::core {

using namespace std::chrono_literals;

inline constexpr Time kDawn{std::chrono::days{20'000}};

JobSpec spec_of(Shape shape = {}, Duration limit = 1h);
JobSpec dependent(const std::string& dependency, JobSpec spec = spec_of());
JobSpec array_of(const std::string& indices, std::uint32_t max_running = 0);
policy::Caller user(std::uint32_t uid, bool admin = false);

class TestCluster {
 public:
  // Nodes n1, n2, ...
  explicit TestCluster(std::vector<Resources> nodes, Settings settings = {});

  Result<Receipt> try_submit(Submission submission);
  Result<Receipt> try_submit(JobSpec spec) { return try_submit({user(1), {}, std::move(spec)}); }
  JobId submit(JobSpec spec = spec_of()) { return try_submit(std::move(spec)).value().job; }
  // The error, or an empty text.
  std::string control(Action action, const std::string& ref, const policy::Caller& caller = user(1),
                      const std::string& key = {});
  std::string control(Action action, JobId id) {
    return control(action, std::to_string(number(id)));
  }

  Result<Reserved> reserve(const ReservationOrder& order,
                           const policy::Caller& caller = user(0, true));
  // The job's spec as `edit` leaves it.
  Result<Receipt> update(JobId id, const std::function<void(JobSpec&)>& edit,
                         const policy::Caller& caller = user(1), bool force = false);
  // Every node that still owes a report sends this one.
  void end(JobId id, std::int32_t exit_code = 0);
  void report(std::size_t node, RunKey run, EndCause cause, std::optional<ExitStatus> exit = {},
              bool checkpointed = false);
  void connect(std::size_t node, std::vector<RunKey> running = {},
               std::vector<RunReport> ended = {}, const std::string& incarnation = "first");
  void disconnect(std::size_t node) const;
  // Runs every deadline on the way.
  void pass(Duration time);
  // A new controller on the same store, with no node connected yet.
  void restart(Duration outage = {});
  // Ticks while that has work now, and stores the changes.
  void commit();
  void recall(const JobRef& ref);

  // From the store, so that a change that was not marked for saving fails the test.
  const Job& job(JobId id) const { return jobs.at(id); }
  JobState state(JobId id) const { return job(id).state; }
  const Job& task(JobId array, std::uint32_t index) const;
  JobView view(const std::string& ref);
  std::vector<JobId> in_state(JobState state) const;

  // Removes and returns the effects of one kind.
  template <typename Kind>
  std::vector<Kind> take() {
    std::vector<Kind> taken;
    std::erase_if(effects, [&taken](const Effect& effect) {
      if (const auto* found = std::get_if<Kind>(&effect)) taken.push_back(*found);
      return std::holds_alternative<Kind>(effect);
    });
    return taken;
  }

  Time now = kDawn;
  std::unique_ptr<Cluster> core;
  std::map<JobId, Job> jobs;
  std::map<JobId, Booking> bookings;
  std::map<std::int64_t, Reservation> reservations;
  std::vector<RunRecord> runs;
  Effects effects;

 private:
  std::vector<Resources> resources_;
  std::map<NodeId, Node> nodes_;
  std::map<std::int64_t, Balance> balances_;
};

}  // namespace rota::core
