// Random clusters and random users, checked against a model that knows nothing of calendars: it
// adds up what the launched jobs hold on each real node.
#include <doctest/doctest.h>

#include <algorithm>

#include "core/random_rules.h"
#include "core/reservations.h"
#include "core/rollout.h"
#include "core/test_head.h"
#include "core/tick.h"
#include "core/update.h"
#include "model/time_text.h"
#include "plan/absence.h"
#include "seeds.h"

namespace rota::core {
namespace {

constexpr std::int32_t kLicenses = 3;

struct Site {
  std::vector<Resources> nodes;
  Settings settings;
  bool ruled = false;
  bool attended = false;  // Its nodes sleep, and are reimaged.
};

Site random_site(Dice& dice, bool attended) {
  Site site{.attended = attended};
  PlannerSettings& planner = site.settings.planner;
  planner.policy = dice.one_in(6)
                       ? dice.pick<Policy>({Policy::Fifo, Policy::Easy, Policy::Priority})
                       : Policy::Promise;
  planner.slack = dice.pick<double>({0, 0.25, 1});
  planner.window = dice.pick<std::uint32_t>({2, 32});
  planner.budget = dice.pick<Duration>({10min, 24h});
  site.settings.licenses = {{"solver", kLicenses}};
  const std::uint32_t count = dice.roll(1, 7);
  for (std::uint32_t node = 1; node <= count; ++node) {
    const bool special = dice.one_in(3);
    site.nodes.push_back(special ? Resources{8, 2, 32} : Resources{4, 0, 16});
    site.settings.nodes.push_back({.names = {compose("n{}", node)}, .share = 2});
    if (dice.one_in(4)) site.settings.nodes.back().features = {"fast"};
  }
  site.ruled = !dice.one_in(3);
  if (site.ruled) add_random_rules(dice, site.settings);
  if (attended && !dice.one_in(4)) {
    site.settings = saving_power(site.settings, dice.seconds(60), 30s + dice.seconds(300),
                                 dice.pick<std::int32_t>({0, 0, 2}));
  }
  return site;
}

Shape random_shape(Dice& dice, std::uint32_t nodes) {
  Shape shape;
  const auto any_node = [&] { return compose("n{}", dice.roll(1, nodes)); };
  if (dice.one_in(3)) shape.min_nodes = shape.max_nodes = dice.roll(1, nodes);
  if (dice.one_in(2)) shape.tasks = dice.roll(1, 12);
  if (dice.one_in(8)) shape.tasks_per_node = dice.roll(1, 4);
  if (dice.one_in(3)) shape.cpus_per_task = dice.roll(1, 4);
  if (dice.one_in(4)) shape.memory_per_node = dice.roll(0, 20);
  if (!shape.memory_per_node && dice.one_in(4)) shape.memory_per_cpu = dice.roll(1, 8);
  if (dice.one_in(8)) shape.gpus_per_node = dice.roll(1, 2);
  if (dice.one_in(3)) shape.sharing = dice.one_in(2) ? Sharing::Exclusive : Sharing::TimeShared;
  if (dice.one_in(10)) shape.features = {{"fast"}};
  if (dice.one_in(10)) shape.named_nodes = {any_node()};
  if (dice.one_in(15)) shape.excluded_nodes = {any_node()};
  if (dice.one_in(6)) shape.licenses = {{"solver", static_cast<std::int32_t>(dice.roll(1, 2))}};
  return shape;
}

// For a failure's message. Times are milliseconds since the trial began.
std::string story_of(const Job& job) {
  const auto since = [](std::optional<Time> time) { return time ? (*time - kDawn).count() : -1; };
  std::string text = compose("job {}, promised {}, start {}:", job_label(job), since(job.promised),
                             since(job.start));
  for (const StateChange& change : job.changes) {
    text += compose(" {} {} {};", since(change.at), state_name(change.state), change.note);
  }
  for (const WithdrawnPromise& withdrawn : job.withdrawn_promises) {
    text += compose(" {} {};", since(withdrawn.at), cause_name(withdrawn.cause));
  }
  return text;
}

class Trial {
 public:
  Trial(unsigned seed, bool attended)
      : dice_(seed), site_(random_site(dice_, attended)), cluster_(site_.nodes, site_.settings) {
    // Some take nearly all the time that they have.
    head_.boot_time = [this](const Errand& errand) {
      const NodeId id = cluster_.core->node_ids.at(errand.node);
      const Duration most = cluster_.core->node(id).record.absence->allowed - 10s;
      return dice_.one_in(2) ? most : most * dice_.roll(1, 99) / 100;
    };
  }

  void run() {
    for (int event = 0; event < 150; ++event) {
      act();
      observe();
      if (dice_.one_in(2)) advance(dice_.seconds(120));
      if (site_.attended && dice_.one_in(25)) advance(dice_.seconds(3600));
    }
    // Sleepers would be reviewed all through the coming months.
    cluster_.core->settings.power_saving.reset();
    while (!cluster_.reservations.empty()) cancel_reservation();
    for (const auto& [id, job] : std::map{cluster_.jobs}) {
      if (job.hold != Hold::None) order(Action::Release, id);
      // The rules may hold a job whose reservation is gone.
      if (cluster_.job(id).hold != Hold::None) order(Action::Cancel, id);
    }
    advance(std::chrono::days{30});
    for (const auto& [id, job] : std::map{cluster_.jobs}) {
      if (job.hold != Hold::None && !job.spec->reservation.empty()) order(Action::Cancel, id);
    }
    advance(std::chrono::days{30});
    for (const auto& entry : cluster_.jobs) {
      const Job& job = entry.second;
      INFO(story_of(job));
      REQUIRE(has_ended(job.state));
    }
    check_accounts();
    for (const TurnState turn : head_.turns())
      REQUIRE((turn == TurnState::Done || (cancelled_rollout_ && turn == TurnState::Skipped)));
    REQUIRE(cluster_.bookings.empty());
    REQUIRE(cluster_.core->jobs.ids().empty());
  }

  const std::vector<Errand>& errands() const { return head_.errands; }

 private:
  struct Run {
    Job job;
    Time end;
    Time signalled = kNever;  // When it gets its checkpoint signal.
    bool by_limit = false;
  };

  static std::string label(JobId id) { return std::to_string(number(id)); }
  std::uint32_t node_count() const { return static_cast<std::uint32_t>(site_.nodes.size()); }
  JobId any_job() {
    const auto last = static_cast<std::uint32_t>(number(cluster_.core->jobs.last_id()));
    return JobId{dice_.roll(last > 20 ? last - 20 : 1, std::max(1U, last))};
  }

  void act() {
    if (site_.attended && dice_.one_in(15)) return roll_out();
    const std::uint32_t roll = dice_.roll(1, site_.ruled ? 24 : 20);
    if (roll == 21) return cancel_reservation();
    if (roll > 21) return reserve();
    if (roll <= 11) return submit();
    if (roll <= 16) return meddle();
    if (roll == 17) return update();
    if (roll <= 19) {
      if (has_idle_work(*cluster_.core)) on_idle(*cluster_.core, cluster_.now);
      return cluster_.commit();
    }
    restart();
  }

  void submit() {
    JobSpec spec = spec_of(random_shape(dice_, node_count()), dice_.seconds(900));
    if (dice_.one_in(10)) spec.begin = cluster_.now + dice_.seconds(1000);
    if (dice_.one_in(10)) spec.array = array_of("0-5", dice_.roll(0, 2)).array;
    if (dice_.one_in(8)) {
      const std::string kind =
          dice_.pick<std::string>({"after", "afterok", "afternotok", "afterany", "aftercorr"});
      spec = dependent(dice_.one_in(8) ? "singleton" : kind + ':' + label(any_job()), spec);
    }
    if (site_.ruled) add_random_wishes(dice_, cluster_, spec);
    // Many of these can never run, and are refused.
    (void)cluster_.try_submit({.caller = user(dice_.roll(1, 3)),
                               .spec = spec,
                               .hold = dice_.one_in(15),
                               .advise = dice_.one_in(10)});
  }

  // Only what `event` does may withdraw promises, and only those of the jobs that `spoils` picks.
  void with_leave(const std::function<bool(const Job&)>& spoils,
                  const std::function<void()>& event) {
    std::set<JobId> allowed;
    for (const auto& [id, job] : cluster_.jobs) {
      if (spoils(job)) allowed.insert({id, job.payload_id()});
    }
    event();
    for (const JobId id : allowed) withdrawals_[id] = cluster_.job(id).withdrawn_promises.size();
    observe();
  }
  static auto family_of(JobId id) {
    return [id](const Job& job) { return job.id == id || job.payload_id() == id; };
  }

  void order(Action action, JobId id, const std::string& tasks = {}) {
    with_leave(family_of(id), [&] { cluster_.control(action, label(id) + tasks, user(0, true)); });
  }

  void meddle() {
    const JobId id = any_job();
    order(dice_.pick<Action>(
              {Action::Cancel, Action::Hold, Action::Release, Action::Requeue, Action::Preempt}),
          id, dice_.one_in(8) ? "_2" : "");
  }

  void update() {
    const Job* job = cluster_.core->jobs.find(any_job());
    if (job == nullptr) return;
    const JobId id = job->id;
    const bool runs = job->state != JobState::Pending && !job->array;
    const bool force = runs && dice_.one_in(4);
    const auto edit = [&](JobSpec& spec) {
      spec.limit = dice_.seconds(runs ? 1800 : 900);
      if (!runs && dice_.one_in(2)) spec.shape = random_shape(dice_, node_count());
    };
    with_leave([&](const Job& other) { return force || (!runs && family_of(id)(other)); },
               [&] { (void)cluster_.update(id, edit, user(0, true), force); });
  }

  void reserve() {
    const ReservationOrder wanted = random_order(dice_, cluster_.now, node_count());
    const policy::Caller caller = dice_.one_in(3) ? user(dice_.roll(1, 3)) : user(0, true);
    const std::map<JobId, Booking> before = cluster_.bookings;
    with_leave(
        [&wanted](const Job& /*job*/) { return wanted.force; },
        [&] {
          const Result<Reserved> made = on_reserve(*cluster_.core, caller, wanted, cluster_.now);
          const bool is_booking = wanted.hours.empty() && !wanted.maintenance && !wanted.force;
          // A booking takes only free room, and a refusal changes nothing.
          for (const auto& [id, booking] : made && !is_booking ? decltype(before){} : before) {
            if (plan::is_absence(id)) continue;
            REQUIRE(cluster_.core->planner.standing(id)->expected == booking.slot.begin);
          }
          if (!made && is_booking) take_offer(wanted, caller, made.error().message);
          cluster_.commit();
        });
  }

  void take_offer(ReservationOrder wanted, const policy::Caller& caller,
                  const std::string& refusal) {
    const std::size_t offer = refusal.find("--begin 2");
    if (offer == std::string::npos) return;
    wanted.begin = parse_time(refusal.substr(offer + 8), cluster_.now).value();
    const Result<Reserved> made = cluster_.reserve(wanted, caller);
    INFO(refusal, "; then: ", made ? "" : made.error().message);
    REQUIRE(made);
  }

  void cancel_reservation() {
    if (cluster_.reservations.empty()) return;
    const std::string name = cluster_.reservations.begin()->second.name;
    with_leave(
        [&name](const Job& job) { return job.spec->reservation == name; },
        [&] {
          REQUIRE(on_cancel_reservations(*cluster_.core, user(0, true), {name}, cluster_.now));
          cluster_.commit();
        });
  }

  void roll_out() {
    if (dice_.one_in(5)) {
      REQUIRE(on_cancel_rollout(*cluster_.core, user(0, true), cluster_.now));
      cancelled_rollout_ = true;
      return cluster_.commit();
    }
    std::vector<std::string> names;
    for (std::size_t node = 1; node <= node_count(); ++node) {
      if (!dice_.one_in(4)) names.push_back(compose("n{}", node));
    }
    const std::uint32_t at_once = dice_.roll(1, 3);
    if (head_.reimage(names, at_once, 30s + dice_.seconds(600))) cancelled_rollout_ = false;
  }

  void attend() {
    if (!site_.attended) return;
    head_.attend();
    REQUIRE(std::ranges::count(head_.turns(), TurnState::UnderWay) <=
            view_of_rollout(*cluster_.core).terms.at_once);
    for (const NodeStatus& node : cluster_.core->nodes) REQUIRE(!node.record.down);
  }

  void restart() {
    cluster_.restart();
    for (std::size_t node = 1; node <= node_count(); ++node) {
      if (head_.is_on(node)) reconnect(node);
    }
  }

  void reconnect(std::size_t node) {
    std::vector<RunKey> running;
    std::vector<RunReport> ended;
    for (const auto& [key, run] : runs_[node]) {
      if (run.end > cluster_.now) running.push_back(key);
      if (run.end <= cluster_.now) ended.push_back({key, outcome_of(node, run)});
    }
    for (const RunReport& report : ended) runs_[node].erase(report.run);
    cluster_.connect(node, running, ended, head_.incarnation(node));
    observe();
  }

  // Also counts the time for which the job's nodes were busy.
  RunOutcome outcome_of(std::size_t node, const Run& run) {
    const Job& job = run.job;
    if (node == number(job.nodes.front().node) + 1) {
      const int sharers = job.spec->shape.sharing == Sharing::TimeShared ? 2 : 1;
      for (const NodeShare& share : job.nodes)
        busy_ += (run.end - *job.start) * share.resources.cpus / sharers;
    }
    return {.cause = run.by_limit ? EndCause::TimeLimit : EndCause::Exited,
            .exit = ExitStatus{number(job.id) % 5 == 0 ? 1 : 0},
            .at = run.end,
            .checkpointed = run.signalled <= run.end};
  }

  void set_limit(Run& run, Duration time_left, bool checkpoint) const {
    const Time limit = cluster_.now + time_left;
    if (checkpoint || run.job.spec->quantum)
      run.signalled = limit - *run.job.spec->checkpoint->grace;
    const Time latest = limit + run.job.kill_grace;
    if (run.end > latest) run.by_limit = true;
    run.end = std::min(run.end, latest);
  }

  void check_accounts() const {
    Duration of_jobs{};
    Duration of_runs{};
    for (const auto& [id, job] : cluster_.jobs) of_jobs += job.array ? Duration{} : job.charged;
    std::set<RunKey> seen;
    for (const RunRecord& run : cluster_.runs) {
      REQUIRE(seen.insert(run.run).second);
      of_runs += charge_for(millicpus_of(run.nodes), run.held, kAllTime);
    }
    REQUIRE(of_jobs == of_runs);
    REQUIRE(of_runs == busy_);
  }

  void advance(Duration time) {
    const Time goal = cluster_.now + time;
    do {
      Time next = std::min({goal, next_deadline(*cluster_.core), head_.next_boot()});
      for (const auto& [node, runs] : runs_) {
        for (const auto& [key, run] : runs) next = std::min(next, run.end);
      }
      cluster_.now = std::max(cluster_.now, next);
      report_ends();
      cluster_.commit();
      observe();
    } while (cluster_.now < goal);
  }

  void report_ends() {
    for (auto& [node, runs] : runs_) {
      for (const auto& [key, run] : std::map{runs}) {
        if (run.end > cluster_.now) continue;
        runs.erase(key);
        const RunOutcome outcome = outcome_of(node, run);
        cluster_.report(node, key, outcome.cause, outcome.exit, outcome.checkpointed);
        observe();
      }
    }
  }

  // Carries out the effects as nodes would, and checks what follows.
  void observe() {
    attend();
    for (const Effect& effect : std::exchange(cluster_.effects, {})) {
      if (const auto* launch = std::get_if<LaunchRun>(&effect)) start(*launch);
      if (const auto* limit = std::get_if<LimitRun>(&effect)) {
        auto& runs = runs_[number(limit->node) + 1];
        if (runs.contains(limit->run))
          set_limit(runs.at(limit->run), limit->time_left, limit->checkpoint);
      }
      const auto* stop = std::get_if<StopRun>(&effect);
      if (stop == nullptr) continue;
      const auto run = runs_[number(stop->node) + 1].find(stop->run);
      if (run == runs_[number(stop->node) + 1].end()) continue;
      run->second.end = std::min(run->second.end, cluster_.now + dice_.seconds(10));
    }
    if (cluster_.core->recovering_until) return;
    for (const JobId id : cluster_.core->jobs.ids()) check_promise(cluster_.core->jobs.at(id));
  }

  void start(const LaunchRun& launch) {
    const Job& job = cluster_.job(launch.run.job);
    if (job.run() != launch.run || job.nodes.empty()) return;
    check_request_is_met(job);
    if (site_.ruled) check_rules_at_start(cluster_, job);
    // Most jobs end early. Some use their limit and then their grace.
    const Time end = cluster_.now + (dice_.one_in(4) ? launch.time_left + dice_.seconds(10)
                                                     : launch.time_left * dice_.roll(0, 99) / 100);
    for (const NodeShare& share : job.nodes) {
      const std::size_t node = number(share.node) + 1;
      if (launch.only_node.value_or(share.node) != share.node) continue;
      REQUIRE(head_.is_on(node));
      REQUIRE(launched_.insert({launch.run, node}).second);
      set_limit(runs_[node][launch.run] = {job, end}, launch.time_left, false);
      check_node(node);
    }
    check_counted_resources();
  }

  void check_request_is_met(const Job& job) const {
    const Shape& shape = job.spec->shape;
    std::set<std::string> names;
    std::uint32_t tasks = 0;
    for (const NodeShare& share : job.nodes) {
      const NodeSettings& node = site_.settings.nodes.at(number(share.node));
      REQUIRE(names.insert(node.names.front()).second);
      REQUIRE((shape.features.empty() || !node.features.empty()));
      REQUIRE(share.tasks >= 1);
      REQUIRE(share.tasks <= shape.tasks_per_node.value_or(share.tasks));
      const std::int64_t cpus = std::int64_t{share.tasks} * shape.cpus_per_task.value_or(1);
      REQUIRE(share.resources.cpus >= cpus);
      REQUIRE(share.resources.memory >= shape.memory_per_node.value_or(0));
      REQUIRE(share.resources.memory >= shape.memory_per_cpu.value_or(0) * cpus);
      REQUIRE(share.gpu_indices.size() >= shape.gpus_per_node);
      tasks += share.tasks;
    }
    REQUIRE(tasks == shape.tasks.value_or(tasks));
    if (shape.min_nodes) REQUIRE(names.size() == std::min(*shape.min_nodes, tasks));
    for (const std::string& name : shape.named_nodes) REQUIRE(names.contains(name));
    for (const std::string& name : shape.excluded_nodes) REQUIRE(!names.contains(name));
    REQUIRE(job.start >= job.spec->begin);
  }

  void check_node(std::size_t node) {
    const Resources& capacity = site_.nodes.at(node - 1);
    Resources used;
    std::set<std::uint32_t> gpus;
    std::size_t time_shared = 0;
    for (const auto& [key, run] : runs_[node]) {
      const Shape& shape = run.job.spec->shape;
      const NodeShare& share =
          *std::ranges::find(run.job.nodes, NodeId(node - 1), &NodeShare::node);
      used = used + share.resources;
      for (const std::uint32_t gpu : share.gpu_indices) {
        REQUIRE((gpus.insert(gpu).second && std::cmp_less(gpu, capacity.gpus)));
      }
      if (shape.sharing == Sharing::Exclusive) REQUIRE(runs_[node].size() == 1);
      if (shape.sharing == Sharing::TimeShared) ++time_shared;
    }
    if (time_shared > 0) {
      REQUIRE(time_shared == runs_[node].size());
      REQUIRE(time_shared <= 2);
      used.cpus = 0;
    }
    REQUIRE(used.fits_in(capacity));
  }

  void check_counted_resources() {
    std::set<JobId> seen;
    std::vector<const Job*> running;
    std::int32_t licenses = 0;
    std::map<JobId, std::uint32_t> tasks;
    for (const auto& [node, runs] : runs_) {
      for (const auto& [key, run] : runs) {
        if (!seen.insert(key.job).second) continue;
        running.push_back(&run.job);
        for (const Counted& license : run.job.spec->shape.licenses) licenses += license.count;
        const std::uint32_t most = run.job.task ? run.job.spec->array->max_running : 0;
        if (most > 0) REQUIRE(++tasks[run.job.task->array] <= most);
      }
    }
    REQUIRE(licenses <= kLicenses);
    if (site_.ruled) check_running_limits(running);
  }

  // A promise holds until the record names what withdrew it.
  void check_promise(const Job& job) {
    INFO(story_of(job));
    if (job.promised) REQUIRE(job.start.value_or(cluster_.now) <= *job.promised);
    auto& [promise, withdrawals] = promises_[job.run()];
    REQUIRE(job.withdrawn_promises.size() == withdrawals_[job.id]);
    if (promise && job.withdrawn_promises.size() == withdrawals) {
      // Preemption brings an urgent job's promise forward.
      REQUIRE((job.promised == promise ||
               (job.spec->queue == "urgent" && job.promised && job.promised < promise)));
    }
    promise = job.promised;
    withdrawals = job.withdrawn_promises.size();
    const bool may_lack_one = job.spec->queue == "spare" || job.spec->project == "small";
    if (job.start && site_.settings.planner.policy == Policy::Promise && !may_lack_one)
      REQUIRE(job.promised);
    if (job.cut && job.cut->checkpoint) REQUIRE(job.spec->checkpoint);
    for (const WithdrawnPromise& withdrawn : job.withdrawn_promises) {
      REQUIRE(withdrawn.cause == PromiseCause::AdminChange);
    }
  }

  Dice dice_;
  Site site_;
  TestCluster cluster_;
  TestHead head_{cluster_};
  bool cancelled_rollout_ = false;
  std::map<std::size_t, std::map<RunKey, Run>> runs_;
  std::set<std::pair<RunKey, std::size_t>> launched_;
  std::map<JobId, std::size_t> withdrawals_;  // Those that had leave.
  Duration busy_{};
  std::map<RunKey, std::pair<std::optional<Time>, std::size_t>> promises_;
};

}  // namespace

TEST_CASE("nothing is oversubscribed, and only an order moves a promise, whatever users do") {
  seeds("1-150").for_each([](std::uint32_t seed) {
    CAPTURE(seed);
    Trial{seed, false}.run();
  });
}

TEST_CASE("reimages and power saving move no promise, and no job meets a node that is away") {
  std::set<Chore> chores;
  int trials = 0;
  seeds("1-60").for_each([&](std::uint32_t seed) {
    CAPTURE(seed);
    Trial trial{seed, true};
    trial.run();
    ++trials;
    for (const Errand& errand : trial.errands()) chores.insert(errand.chore);
  });
  // A single seed, run to study it, may well lack one.
  for (const Chore chore : {Chore::SwitchOff, Chore::SwitchOn, Chore::CheckImage})
    CHECK((trials < 20 || chores.contains(chore)));
}

}  // namespace rota::core
