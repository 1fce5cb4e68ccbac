// Random clusters and random users, checked against a model that knows nothing of calendars: it
// adds up what the launched jobs hold on each real node.
#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "core/test_cluster.h"
#include "core/tick.h"
#include "core/update.h"
#include "seeds.h"

namespace rota::core {
namespace {

constexpr std::int32_t kLicenses = 3;

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}
  std::uint32_t roll(std::uint32_t least, std::uint32_t most) {
    return least + random_() % (most - least + 1);
  }
  bool one_in(std::uint32_t odds) { return roll(1, odds) == 1; }
  std::chrono::seconds seconds(std::uint32_t most) { return std::chrono::seconds{roll(1, most)}; }
  template <typename T>
  T pick(const std::vector<T>& items) {
    return items.at(random_() % items.size());
  }

 private:
  std::mt19937 random_;
};

struct Site {
  std::vector<Resources> nodes;
  Settings settings;
};

Site random_site(Dice& dice) {
  Site site;
  PlannerSettings& planner = site.settings.planner;
  planner.policy =
      dice.one_in(6) ? dice.pick<Policy>({Policy::Fifo, Policy::Easy}) : Policy::Promise;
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
  explicit Trial(unsigned seed)
      : dice_(seed), site_(random_site(dice_)), cluster_(site_.nodes, site_.settings) {}

  void run() {
    for (int event = 0; event < 150; ++event) {
      act();
      observe();
      if (dice_.one_in(2)) advance(dice_.seconds(120));
    }
    for (const auto& [id, job] : std::map{cluster_.jobs}) {
      if (job.hold != Hold::None) cluster_.control(Action::Release, label(id), user(0, true));
    }
    observe();
    advance(std::chrono::days{30});
    for (const auto& [id, job] : cluster_.jobs) REQUIRE(has_ended(job.state));
    REQUIRE(cluster_.bookings.empty());
    REQUIRE(cluster_.core->jobs.ids().empty());
  }

 private:
  struct Run {
    Job job;
    Time end;
  };

  static std::string label(JobId id) { return std::to_string(number(id)); }
  std::uint32_t node_count() const { return static_cast<std::uint32_t>(site_.nodes.size()); }
  JobId any_job() {
    const auto last = static_cast<std::uint32_t>(number(cluster_.core->jobs.last_id()));
    return JobId{dice_.roll(last > 20 ? last - 20 : 1, std::max(1U, last))};
  }

  void act() {
    const std::uint32_t roll = dice_.roll(1, 20);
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
    // Many of these can never run, and are refused.
    (void)cluster_.try_submit({.caller = user(dice_.roll(1, 3)),
                               .spec = spec,
                               .hold = dice_.one_in(15),
                               .advise = dice_.one_in(10)});
  }

  void meddle() {
    const JobId id = any_job();
    const auto action =
        dice_.pick<Action>({Action::Cancel, Action::Hold, Action::Release, Action::Requeue});
    cluster_.control(action, label(id) + (dice_.one_in(8) ? "_2" : ""), user(0, true));
  }

  void update() {
    const Job* job = cluster_.core->jobs.find(any_job());
    if (job == nullptr || (job->state != JobState::Pending && !job->array)) return;
    JobSpec spec = *job->spec;
    spec.limit = dice_.seconds(900);
    if (dice_.one_in(2)) spec.shape = random_shape(dice_, node_count());
    (void)on_update(*cluster_.core, user(0, true), {job->id}, spec, cluster_.now);
    cluster_.commit();
  }

  void restart() {
    cluster_.restart();
    for (std::size_t node = 1; node <= node_count(); ++node) reconnect(node);
  }

  void reconnect(std::size_t node) {
    std::vector<RunKey> running;
    std::vector<RunReport> ended;
    for (const auto& [key, run] : runs_[node]) {
      if (run.end > cluster_.now) running.push_back(key);
      if (run.end <= cluster_.now) ended.push_back({key, {.exit = exit_of(key), .at = run.end}});
    }
    for (const RunReport& report : ended) runs_[node].erase(report.run);
    cluster_.connect(node, running, ended);
    observe();
  }

  static ExitStatus exit_of(RunKey run) { return {number(run.job) % 5 == 0 ? 1 : 0}; }

  void advance(Duration time) {
    const Time goal = cluster_.now + time;
    do {
      Time next = std::min(goal, next_deadline(*cluster_.core));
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
        cluster_.report(node, key, EndCause::Exited, exit_of(key));
        observe();
      }
    }
  }

  // Carries out the effects as nodes would, and checks what follows.
  void observe() {
    for (const Effect& effect : std::exchange(cluster_.effects, {})) {
      if (const auto* launch = std::get_if<LaunchRun>(&effect)) start(*launch);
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
    // Most jobs end early. Some use their limit and then their grace.
    const Time end = cluster_.now + (dice_.one_in(4) ? launch.time_left + dice_.seconds(10)
                                                     : launch.time_left * dice_.roll(0, 99) / 100);
    for (const NodeShare& share : job.nodes) {
      const std::size_t node = number(share.node) + 1;
      if (launch.only_node.value_or(share.node) != share.node) continue;
      REQUIRE(launched_.insert({launch.run, node}).second);
      runs_[node][launch.run] = {job, end};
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
    std::int32_t licenses = 0;
    std::map<JobId, std::uint32_t> tasks;
    for (const auto& [node, runs] : runs_) {
      for (const auto& [key, run] : runs) {
        if (!seen.insert(key.job).second) continue;
        for (const Counted& license : run.job.spec->shape.licenses) licenses += license.count;
        const std::uint32_t most = run.job.task ? run.job.spec->array->max_running : 0;
        if (most > 0) REQUIRE(++tasks[run.job.task->array] <= most);
      }
    }
    REQUIRE(licenses <= kLicenses);
  }

  // A promise holds until the record names what withdrew it.
  void check_promise(const Job& job) {
    INFO(story_of(job));
    if (job.promised) REQUIRE(job.start.value_or(cluster_.now) <= *job.promised);
    auto& [promise, withdrawals] = promises_[job.run()];
    if (promise && job.withdrawn_promises.size() == withdrawals) REQUIRE(job.promised == promise);
    promise = job.promised;
    withdrawals = job.withdrawn_promises.size();
    if (job.start && site_.settings.planner.policy == Policy::Promise) REQUIRE(job.promised);
    for (const WithdrawnPromise& withdrawn : job.withdrawn_promises) {
      REQUIRE(withdrawn.cause == PromiseCause::AdminChange);
    }
  }

  Dice dice_;
  Site site_;
  TestCluster cluster_;
  std::map<std::size_t, std::map<RunKey, Run>> runs_;
  std::set<std::pair<RunKey, std::size_t>> launched_;
  std::map<RunKey, std::pair<std::optional<Time>, std::size_t>> promises_;
};

}  // namespace

TEST_CASE("nothing is oversubscribed, and only an order moves a promise, whatever users do") {
  seeds("1-150").for_each([](std::uint32_t seed) {
    CAPTURE(seed);
    Trial{seed}.run();
  });
}

}  // namespace rota::core
