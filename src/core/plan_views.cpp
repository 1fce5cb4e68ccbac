#include "core/plan_views.h"

#include <algorithm>

#include "core/absences.h"
#include "core/activity.h"
#include "core/node_views.h"
#include "plan/absence.h"

namespace rota::core {
namespace {

constexpr std::size_t kMostWindows = 5000;  // Of all standing reservations together.
constexpr std::size_t kMostWindowsOfOne = 400;

std::int64_t millicpus_on(const plan::PlanNode& node, Sharing sharing, std::int32_t cpus) {
  const std::int64_t whole = std::int64_t{node.resources.cpus} * 1000;
  if (sharing == Sharing::TimeShared) return whole / node.share;
  return sharing == Sharing::Exclusive ? whole : std::int64_t{cpus} * 1000;
}

std::optional<Time> unless_never(Time time) {
  return time < kNever ? std::optional{time} : std::nullopt;
}

class PlanSurvey {
 public:
  PlanSurvey(const Cluster& cluster, const Onlooker& onlooker, Interval range)
      : cluster_(cluster), onlooker_(onlooker), range_(range) {}

  PlanFacts take() && {
    add_nodes();
    for (const auto& [id, reservation] : cluster_.reservations.all())
      add_reservation(reservation, *cluster_.reserved_times.at(id));
    add_stays();
    count_waiting_jobs();
    return std::move(facts_);
  }

 private:
  std::optional<Time> out_of_work_since(const Node& record) const {
    if (record.absence) return record.absence->since;
    Time since = kNever;
    for (const auto* mark : {&record.drain, &record.fault, &record.illness}) {
      if (*mark) since = std::min(since, (*mark)->at);
    }
    const std::map<NodeId, Time>& went_down = cluster_.activity->went_down;
    if (const auto down = went_down.find(record.id); record.down && down != went_down.end())
      since = std::min(since, down->second);
    return unless_never(since);
  }

  void add_nodes() {
    std::vector<std::uint32_t> classes(cluster_.nodes.size(), kNoClass);
    std::uint32_t place = 0;
    for (const plan::NodeClass& node_class : calendar_.classes()) {
      for (const NodeId member : node_class.members) classes[number(member)] = place;
      ++place;
    }
    const std::vector<Resources> used = use_of_nodes(cluster_);
    for (const NodeStatus& node : cluster_.nodes) {
      const Node& record = node.record;
      if (record.removed) continue;
      facts_.nodes.push_back({record.id, record.name, node.planned.resources.cpus,
                              state_of_node(node, used[number(record.id)].cpus),
                              onlooker_.anonymous ? "" : reason_of_node(cluster_, node),
                              classes[number(record.id)], out_of_work_since(record),
                              unless_never(record.absence ? record.absence->until : kNever),
                              unless_never(node.planned.until)});
    }
    NodeId id{static_cast<std::uint32_t>(cluster_.nodes.size())};
    for (const NodeView& node : unseen_nodes(cluster_)) {
      facts_.nodes.push_back(
          {id, node.name, 0, node.state, onlooker_.anonymous ? "" : node.reason});
      id = successor(id);
    }
  }

  // Whether there is room for what begins then.
  bool has_room(Time begin) {
    if (facts_.stays.size() < kMaxPlanJobs && seats_ < kMaxPlanSeats) return true;
    facts_.whole.end = std::min(facts_.whole.end, begin);
    return false;
  }

  void add_reservation(const Reservation& reservation, const Timetable& times) {
    Interval window = times.window_after(range_.begin);
    if (window.begin >= range_.end || !has_room(window.begin)) return;
    ReservationFact& fact = facts_.reservations.emplace_back();
    fact.kind = kind_of_reservation(reservation);
    if (!onlooker_.anonymous && onlooker_.caller.vouched_for) {
      fact.name = reservation.name;
      fact.owner = reservation.owner.name;
    }
    for (const NodeId node : reservation.nodes) add_seat(fact.seats, node, 0);
    seats_ += fact.seats.size();
    const std::size_t most =
        std::min(kMostWindowsOfOne, kMostWindows / cluster_.reservations.all().size());
    for (; window.begin < range_.end; window = times.window_after(window.end)) {
      if (fact.windows.size() >= most) {
        facts_.whole.end = std::min(facts_.whole.end, window.begin);
        return;
      }
      fact.windows.push_back(window);
      if (window.end >= kNever) return;
    }
  }

  Stay running_stay(const plan::Entry& entry) const {
    Stay stay{.tenure = Tenure::Running,
              .absence = plan::is_absence(entry.job),
              .time = entry.booking.slot,
              .slot_end = entry.booking.slot.end};
    for (const NodeShare& share : entry.shares) {
      const plan::PlanNode& node = cluster_.node(share.node).planned;
      add_seat(stay.seats, share.node,
               millicpus_on(node, entry.claim.demand.sharing, share.resources.cpus), share.lane);
    }
    if (stay.absence) return stay;
    const Job& job = cluster_.jobs.at(entry.job);
    const Time end = job.state == JobState::Running ? run_deadline(job) : cluster_.now;
    stay.id = job.id;
    stay.state = job.state;
    stay.time = {job.start.value_or(cluster_.now), std::max(end, cluster_.now)};
    if (!onlooker_.anonymous) stay.promised = job.promised;
    return stay;
  }

  Stay planned_stay(const plan::Entry& entry) const {
    const Interval slot = entry.booking.slot;
    Stay stay{.tenure = Tenure::Planned,
              .absence = plan::is_absence(entry.job),
              .time = slot,
              .slot_end = slot.end};
    const plan::Demand& demand = entry.claim.demand;
    for (const Piece& piece : entry.booking.pieces) {
      const plan::NodeClass* host = calendar_.find_class(piece.node_class);
      if (host == nullptr) {
        stay.seats.push_back({.where = kNoClass});
        continue;
      }
      stay.seats.push_back(
          {static_cast<std::uint32_t>(host - calendar_.classes().data()),
           static_cast<std::uint32_t>(piece.nodes),
           millicpus_on(host->sample, demand.sharing, demand.on_node(piece.tasks).cpus),
           piece.lane});
    }
    if (stay.absence) return stay;
    stay.time.end = std::min(slot.end, slot.begin + entry.limit);
    if (onlooker_.sees_requirements(entry.account->key.user)) {
      stay.id = entry.job;
      stay.promised = entry.promise;
    }
    return stay;
  }

  void add(Stay stay) {
    seats_ += stay.seats.size();
    facts_.stays.push_back(std::move(stay));
  }

  void add_stays() {
    for (const plan::Entry* entry : cluster_.planner.running()) {
      if (!has_room(kAllTime.begin)) return;
      add(running_stay(*entry));
    }
    for (const plan::Entry* entry : cluster_.planner.planned()) {
      if (entry->start() >= range_.end || !has_room(entry->start())) return;
      add(planned_stay(*entry));
    }
  }

  void count_waiting_jobs() {
    facts_.planned = cluster_.planner.planned().size();
    for (const NodeId node : cluster_.absences->booked) {
      const auto standing = cluster_.planner.standing(plan::reimage_id(node));
      if (standing && standing->stage == plan::Stage::Planned) --facts_.planned;
    }
    std::uint64_t waiting = 0;
    for (const auto& entry : waiting_jobs(cluster_)) waiting += entry.second;
    facts_.unplanned = waiting - std::min(waiting, facts_.planned);
  }

  const Cluster& cluster_;
  const Onlooker& onlooker_;
  const plan::Calendar& calendar_ = cluster_.planner.calendar();
  Interval range_;
  PlanFacts facts_{.cluster = cluster_.settings.cluster_name, .now = cluster_.now};
  std::size_t seats_ = 0;
};

}  // namespace

PlanFacts present_facts(const Cluster& cluster, const Onlooker& onlooker, Interval range) {
  return PlanSurvey{cluster, onlooker, range}.take();
}

std::vector<JobName> names_of_jobs(const Cluster& cluster, const Onlooker& onlooker,
                                   const std::vector<JobId>& jobs) {
  std::vector<JobName> names;
  if (onlooker.anonymous) return names;
  for (const JobId id : jobs) {
    // A scan leaves a packed job packed, where find() would have it packed again.
    cluster.jobs.scan(JobId{number(id) - 1}, {}, {}, [&](const Job& job) {
      if (job.id != id) return false;
      const UserId owner = job.owner.uid;
      names.push_back({id, job_label(job), job.task, job.spec->name, job.owner.name, owner,
                       job.spec->queue, onlooker.sees_requirements(owner) ? job.spec->project : "",
                       onlooker.owns(owner), job.submitted});
      return false;
    });
  }
  return names;
}

}  // namespace rota::core
