#include "core/reserving.h"

#include <algorithm>

#include "core/breaches.h"
#include "core/feasibility.h"
#include "core/lifecycle.h"
#include "core/nodes.h"
#include "core/reservations.h"
#include "model/host_list.h"
#include "model/natural_order.h"
#include "model/text.h"
#include "model/time_text.h"
#include "policy/allowances.h"
#include "policy/validation.h"

namespace rota::core {
namespace {

constexpr std::size_t kOverrunnersListed = 20;

// Whether two timetables have a moment in common from `time` on.
bool ever_overlap(const Timetable& one, const Timetable& other, Time time) {
  const Time give_up = std::max({time, one.settled(), other.settled()}) + Timetable::kCycle;
  while (time < give_up) {
    const Interval mine = one.window_after(time);
    const Interval theirs = other.window_after(time);
    if (std::max(mine.begin, theirs.begin) >= kNever) return false;
    if (std::max(mine.begin, theirs.begin) < std::min(mine.end, theirs.end)) return true;
    time = std::max(mine.begin, theirs.begin);
  }
  return false;
}

class Reserving {
 public:
  Reserving(Cluster& cluster, const policy::Caller& caller, const ReservationOrder& order)
      : cluster_(cluster), caller_(caller), order_(order) {}

  Result<Reserved> run() {
    return draft().and_then([&] { return find_nodes(); }).map([&] { return record(); });
  }

  // It fails only for an order that no state of the plan would allow.
  Result<ReservationQuote> quote() {
    trial_ = true;
    if (const Result<void> drafted = draft(); !drafted) return pass_on(drafted);
    if (const Result<void> found = find_nodes(); !found)
      return ReservationQuote{.refusal = found.error().message, .nearest = nearest_};
    draft_.nodes = verdict_.nodes;
    draft_.key.clear();
    return ReservationQuote{
        .granted = ReservationView{draft_, names_of(cluster_, draft_.nodes),
                                   closure().times->window_after(cluster_.now), true},
        .remarks = std::move(remarks_)};
  }

 private:
  Result<void> draft() {
    return check_order().and_then([&] { return settle_name(); }).and_then([&] {
      return settle_span();
    });
  }

  Result<void> find_nodes() {
    const bool yields = order_.hours.empty() && !order_.maintenance && !order_.force;
    return yields ? book_free_nodes() : take_nodes();
  }

  Shape shape() const {
    const std::uint32_t nodes =
        std::max({1U, order_.node_count, static_cast<std::uint32_t>(order_.named_nodes.size())});
    return {.min_nodes = nodes,
            .max_nodes = nodes,
            .sharing = Sharing::Exclusive,
            .features = order_.features,
            .named_nodes = order_.named_nodes};
  }
  std::int64_t node_count() const { return *shape().min_nodes; }
  Duration length() const { return draft_.span.end - draft_.span.begin; }

  Result<void> check_order() const {
    Result<void> valid = policy::validate(order_, cluster_.now);
    if (valid && order_.maintenance) valid = policy::require_admin(caller_, "declare maintenance");
    if (valid && !order_.hours.empty())
      valid = policy::require_admin(caller_, "make a standing reservation");
    if (valid && order_.force) valid = policy::require_admin(caller_, "force a reservation");
    if (!valid) return valid;
    if (cluster_.borrowing)
      return fail("the nodes of this cluster are Slurm's to give; use --begin instead");
    if (cluster_.reservations.all().size() >= kMaxReservations) {
      return fail("a cluster may have {} reservations; cancel some, or make a standing one",
                  kMaxReservations);
    }
    return check_feasible(cluster_, shape(), 0);
  }

  Result<void> settle_name() {
    draft_ = {.name = order_.name,
              .owner = caller_.user,
              .users = order_.users,
              .hours = order_.hours,
              .maintenance = order_.maintenance,
              .reason = order_.reason,
              .key = order_.key};
    if (!order_.name.empty() && find_reservation(cluster_, order_.name)) {
      return fail("there is a reservation {} already; use another --name", order_.name);
    }
    const std::string stem = order_.maintenance ? "maintenance" : printable(caller_.user.name);
    for (int serial = 1; draft_.name.empty() || find_reservation(cluster_, draft_.name); ++serial) {
      draft_.name = compose("{}_{}", stem, serial);
    }
    return {};
  }

  Result<void> settle_span() {
    const Time begin = std::max(order_.begin.value_or(cluster_.now), cluster_.now);
    draft_.span = {begin, order_.length ? begin + *order_.length : order_.end.value_or(kNever)};
    if (closure().times->window_after(begin).begin < draft_.span.end) return {};
    return fail("the reservation would end before it begins; give a later --until");
  }

  plan::Closure closure() const { return closure_for(cluster_, id_, draft_); }

  // The hours in which the caller may have it. An admin who books for others is not bound.
  Result<WeekHours> allowed_hours() const {
    if (caller_.admin && !order_.users.empty()) return whole_week();
    const Settings& settings = cluster_.settings;
    const policy::Person person{caller_.user.name, caller_.groups};
    if (const Right* right = policy::right_with(settings, person, &Right::max_reservations)) {
      const auto own = [this](const auto& entry) {
        return entry.second.owner.uid == caller_.user.uid;
      };
      if (std::ranges::count_if(cluster_.reservations.all(), own) >= *right->max_reservations) {
        return fail(ErrorKind::Denied,
                    "max_reservations in the rights of {}{} allows you {} at once; cancel one, or "
                    "wait until one has ended",
                    right->who,
                    cite(settings, policy::path_of(settings, *right) + ".max_reservations"),
                    counted(*right->max_reservations, "reservation"));
      }
    }
    return policy::hours_for_reservation(settings, person, caller_.admin, {node_count(), length()});
  }

  // The nearest time that a person would type, if that is free too.
  std::optional<Time> nearest_free(const plan::Demand& demand) const {
    plan::Planner& planner = cluster_.planner;
    const Time wanted = draft_.span.begin;
    // One that is offered must still lie ahead when it is asked for.
    plan::Demand ahead = demand;
    ahead.not_before = std::min(wanted, cluster_.now + std::chrono::minutes{1});
    std::optional<Time> nearest = planner.nearest_start(ahead, wanted, cluster_.now);
    if (!nearest) return nearest;
    for (const Duration unit : {Duration{60'000}, Duration{1000}}) {
      const Duration past = nearest->time_since_epoch() % unit;
      const Time round = *nearest - past +
                         (*nearest > wanted && past != Duration::zero() ? unit : Duration::zero());
      if (round >= cluster_.now && planner.nearest_start(demand, round, cluster_.now) == round)
        return round;
    }
    // The gap has no room from a whole second on, so a later one must do.
    while (nearest && *nearest != std::chrono::floor<std::chrono::seconds>(*nearest)) {
      ahead.not_before = std::chrono::ceil<std::chrono::seconds>(*nearest);
      nearest = planner.nearest_start(ahead, ahead.not_before, cluster_.now);
    }
    return nearest;
  }

  Failure refuse_clash(const plan::Demand& demand, const WeekHours& hours) const {
    const std::string nodes = order_.named_nodes.empty() ? counted(node_count(), "node")
                                                         : format_host_list(order_.named_nodes);
    const std::string begin = cluster_time(cluster_, draft_.span.begin);
    std::string problem = compose("the plan has no room for {} for {} from {}", nodes,
                                  format_duration(length()), begin);
    if (!demand.windows.front()->holds(draft_.span)) {
      const Settings& settings = cluster_.settings;
      const Timetable& allowed = *demand.windows.front();
      const Time outside = allowed.holds({draft_.span.begin, draft_.span.begin})
                               ? allowed.window_after(draft_.span.begin).end
                               : draft_.span.begin;
      std::string citation;
      for (const policy::RightInForce& in_force :
           policy::rights_of(settings, {caller_.user.name, caller_.groups})) {
        if (in_force.right != nullptr &&
            Timetable{kAllTime, in_force.hours, settings.zone}.holds({outside, outside})) {
          citation = cite(settings, policy::path_of(settings, *in_force.right) + ".reserve");
        }
      }
      problem = compose("your rights{} do not allow {} for {} from {}, but only on {}", citation,
                        nodes, format_duration(length()), begin, format_week_hours(hours));
    }
    if (!nearest_)
      return fail(ErrorKind::WrongState,
                  "{}, and the nodes that are up never will; ask for fewer or for less time",
                  problem);
    return fail(ErrorKind::WrongState, "{}; the nearest free time is --begin {}", problem,
                cluster_time(cluster_, *nearest_));
  }

  Result<void> book_free_nodes() {
    const Result<WeekHours> hours = allowed_hours();
    if (!hours) return pass_on(hours);
    plan::Demand demand = plan::make_demand(shape(), 0);
    demand.length = length();
    demand.windows = {std::make_shared<const Timetable>(kAllTime, *hours, cluster_.settings.zone)};
    if (!order_.begin && order_.length) {
      const Time begin =
          cluster_.planner.nearest_start(demand, cluster_.now, cluster_.now).value_or(cluster_.now);
      draft_.span = {begin, begin + demand.length};
    }
    plan::Planner& planner = cluster_.planner;
    if (trial_) {
      verdict_.nodes = planner.reservable(closure(), demand, draft_.span.begin, cluster_.now);
      verdict_.done = !verdict_.nodes.empty();
    } else {
      verdict_ = planner.reserve(closure(), demand, draft_.span.begin, cluster_.now);
    }
    if (verdict_.done) return {};
    nearest_ = nearest_free(demand);
    return refuse_clash(demand, *hours);
  }

  // The reservations that have some of the same time, by node.
  std::map<NodeId, std::string> rivals() const {
    std::map<NodeId, std::string> by_node;
    const plan::Closure own = closure();
    for (const auto& [id, other] : cluster_.reservations.all()) {
      if (other.maintenance ||
          !ever_overlap(*own.times, *cluster_.reserved_times.at(id), cluster_.now))
        continue;
      for (const NodeId node : other.nodes) by_node[node] = other.name;
    }
    return by_node;
  }

  Time busy_until(const NodeStatus& node) const {
    Time end = cluster_.now;
    for (const JobId id : node.jobs) end = std::max(end, run_deadline(cluster_.jobs.at(id)));
    return end;
  }

  bool has_features(const NodeStatus& node) const {
    return std::ranges::all_of(order_.features, [&node](const std::vector<std::string>& choices) {
      return std::ranges::find_first_of(choices, node.planned.features) != choices.end();
    });
  }

  // The named ones, and then those that are up and free soonest. Jobs take the first in natural
  // order, so these are the last.
  std::vector<NodeId> choose_nodes(const std::map<NodeId, std::string>& taken) const {
    const std::set<std::string> named{order_.named_nodes.begin(), order_.named_nodes.end()};
    const Time first_begin = closure().times->window_after(cluster_.now).begin;
    std::vector<const NodeStatus*> nodes;
    for (const NodeStatus& node : cluster_.nodes) {
      if (!node.record.removed && has_features(node)) nodes.push_back(&node);
    }
    std::ranges::sort(nodes, [](const NodeStatus* left, const NodeStatus* right) {
      return naturally_before(right->record.name, left->record.name);
    });
    std::ranges::stable_sort(nodes, {}, [&](const NodeStatus* node) {
      return std::tuple{!named.contains(node->record.name), taken.contains(node->record.id),
                        !node->planned.up, std::max(first_begin, busy_until(*node))};
    });
    const bool all = order_.maintenance && order_.node_count == 0 && named.empty();
    if (!all) nodes.resize(std::min(nodes.size(), static_cast<std::size_t>(node_count())));
    std::vector<NodeId> ids;
    ids.reserve(nodes.size());
    for (const NodeStatus* node : nodes) ids.push_back(node->record.id);
    std::ranges::sort(ids);
    return ids;
  }

  // Running jobs and other reservations that would lose by it, a line each.
  std::vector<std::string> collisions(const std::vector<NodeId>& nodes,
                                      const std::map<NodeId, std::string>& taken) const {
    const Time first_begin = closure().times->window_after(cluster_.now).begin;
    std::set<JobId> jobs;
    std::set<std::string> others;
    for (const NodeId id : nodes) {
      if (taken.contains(id)) others.insert(taken.at(id));
      for (const JobId job : cluster_.node(id).jobs) {
        if (run_deadline(cluster_.jobs.at(job)) > first_begin) jobs.insert(job);
      }
    }
    std::vector<std::string> lines;
    for (const JobId id : jobs) {
      if (lines.size() == kOverrunnersListed) {
        lines.push_back(
            compose("{} more running jobs may reach into it", jobs.size() - kOverrunnersListed));
        break;
      }
      const Job& job = cluster_.jobs.at(id);
      lines.push_back(compose("job {} of {} may run into it, until {}, and is not stopped",
                              job_label(job), printable(job.owner.name),
                              cluster_time(cluster_, run_deadline(job))));
    }
    for (const std::string& name : others)
      lines.push_back(compose("the reservation {} loses nodes to it", name));
    return lines;
  }

  Result<void> take_nodes() {
    const std::map<NodeId, std::string> taken = rivals();
    const std::vector<NodeId> nodes = choose_nodes(taken);
    const auto rival =
        std::ranges::find_if(nodes, [&taken](NodeId id) { return taken.contains(id); });
    if (rival != nodes.end() && !order_.maintenance) {
      return fail(ErrorKind::WrongState,
                  "the reservation {} has {} for some of that time; ask for fewer or other nodes, "
                  "or cancel it",
                  taken.at(*rival), cluster_.node(*rival).record.name);
    }
    remarks_ = collisions(nodes, taken);
    auto consent = remarks_.empty() ? plan::Consent::IfHarmless : plan::Consent::Never;
    if (order_.force) consent = plan::Consent::Always;
    verdict_ = cluster_.planner.reserve(closure(), nodes, trial_ ? plan::Consent::Never : consent,
                                        cluster_.now);
    for (std::string& line : describe_breaches(cluster_, verdict_.breaches))
      remarks_.push_back(std::move(line));
    if (trial_ ? order_.force || remarks_.empty() : verdict_.done) return {};
    const std::string what = order_.maintenance ? "the maintenance" : "the reservation";
    const std::string harm =
        verdict_.breaches.empty()
            ? "meets other work"
            : "would break " + counted(std::ssize(verdict_.breaches), "promise");
    return fail(ErrorKind::WrongState,
                "{} {}:\n  {}\nnothing was changed; choose a later time, or add --force", what,
                harm, join(remarks_, "\n  "));
  }

  Reserved record() {
    draft_.nodes = verdict_.nodes;
    cluster_.reserved_times[id_] = closure().times;
    cluster_.reservations.edit(id_) = draft_;
    std::vector<std::string> groups;
    groups.reserve(cluster_.settings.groups.size());
    for (const UserGroup& group : cluster_.settings.groups) groups.push_back(group.name);
    for (const std::string& who : draft_.users) {
      const std::optional<std::string> near =
          who.size() < 4 ? std::nullopt : nearest_word(who, groups);
      if (near && *near != who)
        remarks_.push_back(
            compose("{} is taken for a user; the group is {}", in_quotes(who), *near));
    }
    if (caller_.admin) {
      cluster_.audit(
          caller_,
          compose("reserve {} as {}{}", format_host_list(names_of(cluster_, draft_.nodes)),
                  draft_.name,
                  verdict_.breaches.empty()
                      ? ""
                      : ", breaking " + counted(std::ssize(verdict_.breaches), "promise")));
    }
    return {id_, std::move(remarks_)};
  }

  Cluster& cluster_;
  const policy::Caller& caller_;
  const ReservationOrder& order_;
  std::int64_t id_ = cluster_.reservations.next_id();
  Reservation draft_;
  bool trial_ = false;  // Nothing is to change.
  plan::Verdict verdict_;
  std::optional<Time> nearest_;  // After a clash.
  std::vector<std::string> remarks_;
};

}  // namespace

Result<Reserved> on_reserve(Cluster& cluster, const policy::Caller& caller,
                            const ReservationOrder& order, Time now) {
  cluster.advance(now);
  for (const auto& [id, reservation] : cluster.reservations.all()) {
    if (!order.key.empty() && reservation.key == order.key &&
        reservation.owner.uid == caller.user.uid)
      return Reserved{.id = id};
  }
  Result<Reserved> reserved = Reserving{cluster, caller, order}.run();
  settle(cluster);
  return reserved;
}

Result<ReservationQuote> on_reservation_trial(Cluster& cluster, const policy::Caller& caller,
                                              const ReservationOrder& order, Time now) {
  cluster.advance(now);
  Result<ReservationQuote> quote = Reserving{cluster, caller, order}.quote();
  settle(cluster);
  return quote;
}

}  // namespace rota::core
