#include "core/acceptance.h"

#include "core/allocation_limits.h"
#include "core/allocations.h"
#include "core/books.h"
#include "core/device_limits.h"
#include "core/feasibility.h"
#include "core/overhead.h"
#include "core/plan_request.h"
#include "core/reservations.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"
#include "plan/search.h"
#include "policy/allowances.h"
#include "policy/checkpoints.h"
#include "policy/device_rules.h"
#include "policy/isolation.h"
#include "policy/projects.h"
#include "policy/queues.h"
#include "policy/validation.h"

namespace rota::core {
namespace {

using Remarks = std::vector<std::string>;

class Acceptance {
 public:
  Acceptance(const Cluster& cluster, JobSpec spec, Job& job, Scrutiny scrutiny)
      : cluster_(cluster),
        spec_(std::move(spec)),
        job_(job),
        earlier_(job.spec),
        scrutiny_(scrutiny) {}

  Result<Remarks> run() {
    for (const auto step :
         {&Acceptance::settle_shape, &Acceptance::check_access, &Acceptance::settle_memory,
          &Acceptance::settle_limit, &Acceptance::settle_files, &Acceptance::adopt,
          &Acceptance::check_size, &Acceptance::settle_terms, &Acceptance::check_room}) {
      if (const Result<void> passed = (this->*step)(); !passed) return pass_on(passed);
    }
    if (!policy::asks_for_devices(spec_.shape) && spec_.reservation.empty()) {
      job_.owner_groups = policy::named_groups(settings_, std::move(job_.owner_groups));
    }
    return std::move(remarks_);
  }

 private:
  const QueueSettings& queue() const { return *policy::find_queue(settings_, spec_.queue); }
  policy::Person owner() const { return policy::owner_of(job_); }
  bool runs() const {
    return job_.state != JobState::Pending && !has_ended(job_.state) && !job_.array;
  }
  bool is_bound_by_rights() const { return !settings_.rights.empty() && spec_.reservation.empty(); }
  template <typename... Members>
  bool changes(Members... members) const {
    return scrutiny_ == Scrutiny::Whole || ((spec_.*members != (*earlier_).*members) || ...);
  }
  template <typename... Members>
  bool must_check(Members... members) const {
    return scrutiny_ != Scrutiny::Forced && changes(members...);
  }
  bool changes_size() const {
    return changes(&JobSpec::shape, &JobSpec::limit, &JobSpec::quantum, &JobSpec::queue,
                   &JobSpec::reservation);
  }

  Result<void> settle_shape() {
    return policy::validate(spec_, cluster_.now)
        .and_then([&] { return policy::choose_build_queue(settings_, spec_); })
        .and_then([&] {
          // A queue can be gone, if the file was changed while the controller was down.
          const bool settled = !changes(&JobSpec::queue, &JobSpec::shape) &&
                               policy::find_queue(settings_, spec_.queue) != nullptr;
          return settled ? Result<void>{} : policy::apply_queue(settings_, spec_, remarks_);
        })
        .and_then([&] {
          return settle_devices(cluster_, spec_.shape, job_.default_memory_per_cpu, remarks_);
        })
        .and_then(
            [&] { return check_feasible(cluster_, spec_.shape, job_.default_memory_per_cpu); });
  }

  Result<void> check_access() {
    if (scrutiny_ != Scrutiny::Forced && (changes_size() || changes(&JobSpec::project))) {
      // A running job's project is settled, even if that is none.
      JobSpec charged{.project = spec_.project};
      Result<void> allowed =
          policy::check_access(settings_, queue(), owner())
              .and_then([&] {
                return policy::choose_project(settings_, owner(), runs() ? charged : spec_);
              })
              .and_then([&] { return check_credit(cluster_, spec_.project, remarks_); });
      if (!allowed) return allowed;
    }
    if (spec_.reservation.empty() || runs()) return {};
    Result<std::int64_t> id = find_reservation(cluster_, spec_.reservation);
    if (!id && !changes(&JobSpec::reservation)) {
      return fail("the reservation {} is over; add --reservation= to make this an ordinary job",
                  spec_.reservation);
    }
    if (!id) return pass_on(id);
    return check_may_use(cluster_, cluster_.reservations.at(*id), job_.owner, job_.owner_groups);
  }

  // A job that names no memory is not refused for the site's default.
  Result<void> settle_memory() {
    Shape& shape = spec_.shape;
    const std::optional<Mebibytes> most = queue().max_memory;
    if (!most || shape.memory_per_node || shape.memory_per_cpu ||
        !changes(&JobSpec::shape, &JobSpec::queue))
      return {};
    const plan::Demand demand = plan::make_demand(shape, job_.default_memory_per_cpu);
    if (demand.on_node((demand.tasks + demand.min_nodes - 1) / demand.min_nodes).memory <= *most)
      return {};
    shape.memory_per_node = most;
    remarks_.push_back(
        compose("no memory was given, so it has {} on a node, the most that the queue allows",
                format_memory(*most)));
    return {};
  }

  // The fewest nodes that will do.
  std::int32_t nodes_needed() {
    if (nodes_needed_) return *nodes_needed_;
    plan::Demand demand = demand_for_nodes(cluster_, spec_, job_.default_memory_per_cpu);
    demand.counters.clear();
    const std::int32_t most = std::exchange(demand.max_nodes, demand.min_nodes);
    if (most == demand.min_nodes || yardstick(cluster_).could_ever_run(demand)) {
      return nodes_needed_.emplace(demand.min_nodes);
    }
    const plan::Calendar idle = yardstick(cluster_).idle_calendar(demand);
    const std::int64_t too_few = largest_passing(demand.min_nodes, most, [&](std::int64_t nodes) {
      demand.max_nodes = static_cast<std::int32_t>(nodes);
      return !plan::fits_when_idle(idle, idle.claim(demand));
    });
    // If none will, a later check says why.
    return nodes_needed_.emplace(too_few < most ? static_cast<std::int32_t>(too_few + 1)
                                                : demand.min_nodes);
  }

  policy::NodeOptions node_options() {
    const Shape& shape = spec_.shape;
    const std::int64_t nodes = nodes_needed();
    return {shape.min_nodes.has_value(), (shape.tasks.value_or(0) + nodes - 1) / nodes};
  }

  Result<Terms> terms_for(Duration slice) {
    const policy::Wish wish{runs() ? std::ssize(job_.nodes) : nodes_needed(), slice, node_options(),
                            spec_.quantum ? "--quantum" : "-t"};
    return policy::terms_for_job(settings_, owner(), wish,
                                 queue().hours.empty() ? whole_week() : queue().hours);
  }

  // The queue's, unless the job could then not run in all the hours that it otherwise may.
  void give_default_limit() {
    const Duration usual = policy::default_limit(queue());
    Duration limit = usual;
    if (is_bound_by_rights()) {
      limit = std::min(
          limit, policy::longest_everywhere(policy::rights_of(settings_, owner()), nodes_needed()));
    }
    if (!spec_.reservation.empty()) {
      const Job draft{.spec = std::make_shared<const JobSpec>(spec_),
                      .kill_grace = settings_.kill_grace};
      limit = std::min(limit,
                       longest_run_in(cluster_, spec_.reservation, overhead_of(settings_, draft)));
    }
    spec_.limit = limit;
    const char* source = spec_.reservation.empty() ? "your rights allow" : "its reservation allows";
    remarks_.push_back(
        limit == usual
            ? compose(
                  "no time limit was given, so the queue's default of {} applies; set one with -t",
                  format_duration(limit))
            : compose("no time limit was given, so it is {}, as {}; set one with -t",
                      format_duration(limit), source));
  }

  Result<void> settle_limit() {
    if (spec_.quantum && !spec_.limit) {
      return fail("--quantum is the length of one slice; give the whole job's limit too, with -t");
    }
    const Result<std::optional<std::string>> fitted = fit_limit(cluster_, spec_, job_);
    if (!fitted) return pass_on(fitted);
    if (*fitted) remarks_.push_back(**fitted);
    if (!spec_.limit) give_default_limit();
    if (*spec_.limit <= job_.spent && scrutiny_ != Scrutiny::Whole) {
      return fail("the job's earlier quanta have taken {}, which -t counts too; ask for more",
                  format_duration(job_.spent));
    }
    if (!must_check(&JobSpec::limit, &JobSpec::quantum, &JobSpec::queue)) return {};
    // The tighter rule speaks, so that its advice works.
    if (is_bound_by_rights() && policy::slice_of(spec_) > policy::longest_in(queue()) &&
        !terms_for(policy::longest_in(queue())))
      return {};
    return policy::check_time(settings_, spec_, owner(), !runs());
  }

  Result<void> settle_files() {
    if (Result<void> isolated = policy::apply_isolation(settings_, spec_, remarks_); !isolated)
      return isolated;
    if ((spec_.sealed || !settings_.site.shared_files) &&
        !std::exchange(spec_.no_shared_files, true) && !spec_.interactive && !spec_.input.empty() &&
        spec_.input != "/dev/null") {
      return fail(
          ErrorKind::WrongState,
          "{}, so the input file must travel with the job; add --no-shared-files",
          spec_.sealed ? "the queue is sealed" : "the nodes of this cluster share no files");
    }
    return policy::settle_checkpoint(settings_, spec_, remarks_).and_then([&] {
      return spec_.checkpoint ? policy::validate(spec_, cluster_.now) : Result<void>{};
    });
  }

  Result<void> adopt() {
    if (changes_size()) job_.terms = {};
    if (changes_size() && scrutiny_ != Scrutiny::Forced)
      job_.terms = {queue().hours, queue().max_nodes.value_or(0), queue().max_memory.value_or(0)};
    job_.kill_grace = settings_.kill_grace;
    job_.spec = std::make_shared<const JobSpec>(spec_);
    job_.overhead = overhead_of(settings_, job_);
    return check_devices(cluster_, job_);
  }

  void limit_nodes(std::int64_t most) {
    std::int32_t& limit = job_.terms.max_nodes;
    if (most > 0 && (limit == 0 || most < limit)) limit = static_cast<std::int32_t>(most);
  }

  // The least that one of the nodes which could run it has.
  Resources least_node(const plan::Demand& demand) const {
    const plan::Calendar idle = yardstick(cluster_).idle_calendar(demand);
    std::optional<Resources> least;
    for (const plan::Host& host : idle.claim(demand).hosts) {
      const Resources& has = host.node_class->sample.resources;
      least = Resources{.cpus = std::min(has.cpus, least.value_or(has).cpus),
                        .memory = std::min(has.memory, least.value_or(has).memory)};
    }
    return least.value_or(Resources{.cpus = 1});
  }

  Result<void> check_size() {
    const QueueSettings& limits = queue();
    const bool limited = limits.max_nodes || limits.max_running_nodes || limits.max_tasks ||
                         limits.max_cpus || limits.max_memory;
    if (!limited || scrutiny_ == Scrutiny::Forced || !changes_size()) return {};
    const plan::Demand demand = plan_request(cluster_, job_).demand;
    const std::int32_t fullest = (demand.tasks + demand.max_nodes - 1) / demand.max_nodes;
    const Mebibytes most = limits.max_memory.value_or(0);
    policy::JobSize size{
        nodes_needed(),
        demand.tasks,
        std::int64_t{demand.tasks} * demand.per_task.cpus,
        spec_.shape.memory_per_node == 0 ? kMaxMemoryMib : demand.on_node(fullest).memory,
        node_options(),
        spec_.shape.memory_per_cpu
            ? "use --mem-per-cpu " + format_memory(most / fullest / demand.per_task.cpus)
            : "use --mem " + format_memory(most)};
    if (demand.sharing != Sharing::PartNode && (limits.max_cpus || limits.max_memory)) {
      const Resources node = least_node(demand);
      size.cpus = std::max(size.cpus, size.nodes * node.cpus);
      limit_nodes(limits.max_cpus.value_or(0) / node.cpus);
      if (spec_.shape.sharing == Sharing::Exclusive && !limits.whole_nodes && node.memory > most) {
        size.memory_per_node = std::max(size.memory_per_node, node.memory);
        size.less_memory = "leave out --exclusive, which takes all of it";
      }
    }
    // Such a limit counts the nodes that a job may take, so the job must not leave that open.
    if (limits.max_running_nodes) limit_nodes(size.nodes);
    return changes(&JobSpec::shape, &JobSpec::queue) ? policy::check_size(settings_, limits, size)
                                                     : Result<void>{};
  }

  Result<void> settle_terms() {
    if (scrutiny_ == Scrutiny::Forced || !changes_size()) return {};
    if (is_bound_by_rights()) {
      const Result<Terms> terms = terms_for(policy::slice_of(spec_));
      if (!terms) return pass_on(terms);
      job_.terms.hours = terms->hours;
      limit_nodes(terms->max_nodes);
    }
    if (!job_.terms.hours.empty() && !runs()) {
      remarks_.push_back(compose("{}, so it is planned for then", describe_hours(settings_, job_)));
    }
    return {};
  }

  bool could_run(plan::Demand demand, std::optional<Time> from) const {
    demand.counters.clear();
    return cluster_.planner.could_ever_run(demand, from);
  }

  Failure refuse_size() const {
    if (const Result<std::int64_t> id = find_reservation(cluster_, spec_.reservation)) {
      return fail(
          "the reservation {} has {}, which cannot run this job in the queue {}; ask for less",
          spec_.reservation,
          format_host_list(names_of(cluster_, cluster_.reservations.at(*id).nodes)), spec_.queue);
    }
    if (!queue().nodes.empty()) {
      return fail(
          "{} keeps its jobs to {}, which cannot run this one; ask for less, or use another queue",
          policy::queue_rule(settings_, queue(), "nodes"), format_host_list(queue().nodes));
    }
    return fail(
        "its tasks do not fit within the limits of the queue {}{}; ask for fewer, or use another "
        "queue",
        spec_.queue, cite(settings_, "queues." + spec_.queue));
  }

  Failure refuse_length(plan::Demand demand) const {
    const std::int64_t asked = std::chrono::ceil<std::chrono::seconds>(run_limit(job_)).count();
    const std::int64_t longest = largest_passing(0, asked, [&](std::int64_t seconds) {
      demand.length = std::chrono::seconds{seconds} + job_.overhead;
      // What is left of a window shrinks while its user types.
      return could_run(demand, cluster_.now + std::min<Duration>(std::chrono::seconds{seconds} / 10,
                                                                 std::chrono::minutes{1}));
    });
    const std::string place = spec_.reservation.empty()
                                  ? "between the reservations (`rota reserve` lists them)"
                                  : "in what is left of the reservation " + spec_.reservation;
    return fail("a run of {} never fits {}; {}", format_duration(run_limit(job_)), place,
                longest == 0 ? "ask for other nodes, or another time"
                             : compose("use {} {}", spec_.quantum ? "--quantum" : "-t",
                                       format_duration(std::chrono::seconds{longest})));
  }

  // What the rules leave of the cluster and of the week.
  Result<void> check_room() {
    if (runs() || cluster_.borrowing || !(changes_size() || changes(&JobSpec::begin))) return {};
    const bool narrowed =
        !queue().nodes.empty() || job_.terms.max_nodes != 0 || job_.terms.max_memory != 0;
    if (!narrowed && cluster_.reservations.all().empty()) return {};
    plan::Demand demand = plan_request(cluster_, job_).demand;
    if (!could_run(demand, std::nullopt)) return refuse_size();
    demand.not_before = spec_.begin.value_or(cluster_.now);
    demand.spill = job_.overhead;
    if (cluster_.reservations.all().empty() || could_run(demand, cluster_.now)) return {};
    return refuse_length(std::move(demand));
  }

  const Cluster& cluster_;
  const Settings& settings_ = cluster_.settings;
  JobSpec spec_;
  Job& job_;
  std::shared_ptr<const JobSpec> earlier_;  // Null for a new job.
  Scrutiny scrutiny_;
  std::optional<std::int32_t> nodes_needed_;
  Remarks remarks_;
};

}  // namespace

Result<Remarks> accept_spec(const Cluster& cluster, JobSpec spec, Job& job, Scrutiny scrutiny) {
  return Acceptance{cluster, std::move(spec), job, scrutiny}.run();
}

Result<void> check_standing(const Cluster& cluster, const Job& job) {
  JobSpec spec = *job.spec;
  const QueueSettings* queue = policy::find_queue(cluster.settings, spec.queue);
  return policy::choose_project(cluster.settings, policy::owner_of(job), spec).and_then([&] {
    return queue == nullptr ? Result<void>{}
                            : policy::check_access(cluster.settings, *queue, policy::owner_of(job));
  });
}

}  // namespace rota::core
