#include "sim/faults/faults.h"

#include <deque>

#include "core/control.h"
#include "core/marks.h"
#include "core/reserving.h"
#include "core/submit.h"
#include "sim/faults/simulated_controller.h"
#include "sim/faults/simulated_node.h"

namespace rota::sim {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStorm = 30min;
constexpr std::uint32_t kSubmissions = 30;
constexpr std::uint32_t kOrders = 10;
constexpr std::uint32_t kReservations = 3;
constexpr std::uint32_t kFaults = 16;

Settings settings_for(std::uint32_t node_count) {
  Settings settings{.nodes = {{.share = kTimeSharers}}, .licenses = {{"solver", 2}}};
  for (std::uint32_t i = 1; i <= node_count; ++i)
    settings.nodes.front().names.push_back(compose("n{}", i));
  settings.site.health.suspect_time = 1min;
  settings.queues = {{.name = "main"},
                     {.name = "few", .max_running = 2, .max_running_per_user = 1},
                     {.name = "urgent", .urgent = true},
                     {.name = "spare", .preemptible = true}};
  Right open{.who = "user1", .during = "open"};
  for (std::int32_t hour = 0; hour < kWeekSeconds; hour += 3600)
    open.hours.push_back({hour, hour + static_cast<std::int32_t>(kOpenPart / 1s)});
  settings.rights = {{.who = "user1", .jobs = {.max_nodes = 1}}, open};
  settings.projects = {{.name = "small",
                        .members = {"user2"},
                        .per = GrantPeriod::Day,
                        .grant = 1h,
                        .soft_quota = 2h,
                        .hard_quota = 3h}};
  settings.priority.fair_share = 10;
  return settings;
}

policy::Caller user(std::uint32_t uid) {
  return {.user = {.uid = UserId{uid}, .name = compose("user{}", uid)}, .admin = uid == 0};
}

class Scenario {
 public:
  Scenario(std::uint32_t seed, PlantedFault planted)
      : world_(seed, planted),
        node_count_(world_.roll(2, 5)),
        controller_(world_, referee_, settings_for(node_count_)) {
    for (std::uint32_t i = 1; i <= node_count_; ++i) {
      const Resources resources = world_.one_in(3) ? Resources{8, 2, 4096} : Resources{4, 0, 2048};
      nodes_.emplace_back(world_, referee_, controller_, compose("n{}", i), resources);
    }
  }

  Result<FaultTally> run() {
    const auto some_time = [this] { return World::kBeginning + 20s + world_.up_to(kStorm - 20s); };
    for (std::uint32_t i = 0; i < kSubmissions; ++i)
      world_.at(some_time(), [=, this] { submit(i); });
    for (std::uint32_t i = 0; i < kOrders; ++i)
      world_.at(some_time(), [=, this] { give_order(i); });
    for (std::uint32_t i = 0; i < kReservations; ++i)
      world_.at(some_time(), [=, this] { reserve(i); });
    for (std::uint32_t i = 0; i < kFaults; ++i) world_.at(some_time(), [this] { strike(); });
    world_.at(World::kBeginning + kStorm, [this] { world_.stormy = false; });
    world_.at(World::kBeginning + kStorm + 1h, [this] { heal(); });
    world_.run_until(World::kBeginning + std::chrono::days{30});
    referee_.check_end(controller_.stored_jobs());
    if (world_.violation) return fail("{}", *world_.violation);
    return world_.tally;
  }

 private:
  // As a client does: again and again until it is answered. An answer may be lost, too.
  void call(
      const SimulatedController::Event& event, const std::function<void()>& on_answer = [] {}) {
    const auto answered = std::make_shared<bool>(false);
    controller_.on_call(event, [this, answered, on_answer] {
      if (world_.stormy && world_.one_in(10)) return;
      *answered = true;
      on_answer();
    });
    // The controller can be made to crash just as it writes.
    if (world_.stormy && world_.one_in(30))
      world_.after(world_.up_to(20ms), [this] { crash_controller(); });
    world_.after(45s, [=, this] {
      if (!*answered) call(event, on_answer);
    });
  }

  JobId some_job() {
    const auto count = static_cast<std::uint32_t>(controller_.stored_jobs().size());
    return JobId{world_.roll(count > 8 ? count - 8 : 1, std::max(1U, count))};
  }

  JobSpec some_spec(std::uint32_t serial) {
    JobSpec spec{.name = std::to_string(serial),
                 .limit = 5s + world_.up_to(8min),
                 .requeue = !world_.one_in(4)};
    Shape& shape = spec.shape;
    shape.tasks = world_.roll(1, 8);
    if (world_.one_in(3)) shape.min_nodes = shape.max_nodes = world_.roll(1, node_count_);
    if (world_.one_in(4))
      shape.sharing = world_.one_in(2) ? Sharing::Exclusive : Sharing::TimeShared;
    if (world_.one_in(5)) shape.memory_per_node = world_.roll(1, 1900);
    if (world_.one_in(8)) shape.gpus_per_node = 1;
    if (world_.one_in(8)) shape.named_nodes = {compose("n{}", world_.roll(1, node_count_))};
    if (world_.one_in(8)) shape.licenses = {{"solver", 1}};
    if (world_.one_in(10))
      spec.array = ArraySpec{IndexSet::parse("1-4").value(), world_.roll(0, 2)};
    if (world_.one_in(6)) {
      spec.dependency.conditions = {{static_cast<DependencyKind>(world_.roll(0, 4)), some_job()}};
    }
    if (world_.one_in(3)) spec.queue = std::array{"few", "urgent", "spare"}.at(world_.roll(0, 2));
    if (spec.requeue && world_.one_in(2)) spec.checkpoint = Checkpoint{10, 1s + world_.up_to(20s)};
    if (spec.checkpoint && world_.one_in(4)) spec.quantum = 1min + world_.up_to(3min);
    const auto& reservations = controller_.stored_reservations();
    if (!reservations.empty() && world_.one_in(5))
      spec.reservation = reservations.rbegin()->second.name;
    return spec;
  }

  void submit(std::uint32_t serial) {
    const core::Submission submission{user(world_.roll(1, 3)), std::to_string(serial),
                                      some_spec(serial)};
    const auto id = std::make_shared<std::optional<JobId>>();
    call(
        [=, this](core::Cluster& cluster, Time now) {
          core::Submission sent = submission;
          if (world_.planted == PlantedFault::ForgetRequestKeys)
            sent.key += compose(" {}", world_.roll(0, 1U << 30U));
          const Result<core::Receipt> receipt = core::on_submit(cluster, std::move(sent), now);
          *id = receipt ? std::optional{receipt->job} : std::nullopt;
        },
        [=, this] {
          if (*id) referee_.on_acknowledged(serial, **id);
        });
  }

  void give_order(std::uint32_t serial) {
    const Control control{
        compose("order {}", serial),
        world_.one_in(5) ? Action::Preempt : static_cast<Action>(world_.roll(0, 3)),
        {.refs = {{some_job()}}}};
    call([=, this](core::Cluster& cluster, Time now) {
      const JobId id = control.filter.refs.front().id;
      if (control.action != Action::Preempt) {
        referee_.on_meddled(id);
        if (const Job* job = cluster.jobs.find(id)) referee_.on_meddled(job->payload_id());
      }
      if (control.action == Action::Requeue) {
        referee_.on_requeue_ordered(id);
        for (const JobId task : cluster.jobs.tasks_of(id)) referee_.on_requeue_ordered(task);
      }
      ROTA_ASSERT(core::on_control(cluster, user(0), control, now));
    });
  }

  void reserve(std::uint32_t serial) {
    const ReservationOrder order{.key = std::to_string(serial),
                                 .name = compose("r{}", serial),
                                 .begin = world_.now() + world_.up_to(15min),
                                 .length = 1min + world_.up_to(10min),
                                 .node_count = world_.roll(1, 2),
                                 .users = {"*"},
                                 .force = world_.one_in(10)};
    call([=, this](core::Cluster& cluster, Time now) {
      if (order.force) referee_.on_forced();
      (void)core::on_reserve(cluster, user(0), order, now);  // Many clash.
    });
  }

  Duration some_outage() { return world_.up_to(world_.one_in(2) ? 3s : 10min); }

  void crash_controller() {
    ++world_.tally.faults;
    controller_.crash();
    world_.after(some_outage(), [this] { controller_.start(); });
  }

  void strike() {
    const std::uint32_t kind = world_.roll(1, 10);
    if (kind <= 2) return crash_controller();
    ++world_.tally.faults;
    SimulatedNode& node = nodes_[world_.roll(0, node_count_ - 1)];
    if (kind <= 5) return node.go_silent(some_outage());
    if (kind == 6) return node.reboot(some_outage());
    if (kind == 7) return node.fall_ill(some_outage());
    if (kind <= 9) return controller_.jump_clock(world_.up_to(20min) - 10min);
    call([name = node.name()](core::Cluster& cluster, Time now) {
      (void)core::on_drain(cluster, user(0), name, "a test", now);  // It may never have connected.
    });
  }

  // Lifts whatever only an admin can.
  void heal() {
    call([this](core::Cluster& cluster, Time now) {
      for (const SimulatedNode& node : nodes_)
        ROTA_ASSERT(core::on_resume(cluster, user(0), node.name(), now));
      ROTA_ASSERT(core::on_control(cluster, user(0), {.action = Action::Release}, now));
    });
  }

  World world_;
  Referee referee_{world_};
  std::uint32_t node_count_;
  SimulatedController controller_;
  std::deque<SimulatedNode> nodes_;
};

}  // namespace

Result<FaultTally> simulate_faults(std::uint32_t seed, PlantedFault planted) {
  return Scenario{seed, planted}.run();
}

}  // namespace rota::sim
