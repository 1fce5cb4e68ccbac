#include "core/reservations.h"

#include <algorithm>

#include "core/acceptance.h"
#include "core/lifecycle.h"
#include "model/limits.h"
#include "model/natural_order.h"
#include "model/text.h"
#include "policy/people.h"

namespace rota::core {
namespace {

void end_reservation(Cluster& cluster, std::int64_t id, const policy::Caller* caller) {
  const std::string name = cluster.reservations.at(id).name;
  std::vector<JobId> waiting;
  cluster.jobs.scan([&](const Job& job) {
    const bool waits = job.array ? !has_ended(job.state) : job.state == JobState::Pending;
    if (waits && job.spec->reservation == name) waiting.push_back(job.id);
    return true;
  });

  for (const JobId job_id : waiting) {
    Job& job = cluster.jobs.at(job_id);
    make_ineligible(
        cluster, job,
        caller != nullptr ? policy::cause_of_change(*caller, job) : PromiseCause::ControllerOutage);
    cluster.to_review.push_back(job_id);
  }
  cluster.reservations.erase(id);
  cluster.reserved_times.erase(id);
  cluster.planner.remove_closure(plan::ClosureId{id}, cluster.now);
  settle(cluster);
}

}  // namespace

Result<std::int64_t> find_reservation(const Cluster& cluster, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& [id, reservation] : cluster.reservations.all()) {
    if (reservation.name == name) return id;
  }
  for (const auto& entry : cluster.reservations.all()) names.push_back(entry.second.name);
  const std::optional<std::string> nearest = nearest_word(name, names);
  return fail(ErrorKind::NotFound, "there is no reservation {}; {}", in_quotes(name),
              nearest ? compose("did you mean {}?", *nearest) : "`rota reserve` lists them");
}

Result<void> check_may_use(const Cluster& cluster, const Reservation& reservation, const User& user,
                           const std::vector<std::string>& groups) {
  const Settings& settings = cluster.settings;
  if (user.uid == reservation.owner.uid ||
      policy::among(settings, reservation.users, {user.name, groups}) ||
      (reservation.maintenance && policy::is_admin(settings.site.admins, user, groups))) {
    return {};
  }
  return fail(ErrorKind::Denied,
              "the reservation {} is not for {}; ask {}, who made it, or leave --reservation out",
              reservation.name, printable(user.name), reservation.owner.name);
}

Duration longest_run_in(const Cluster& cluster, const std::string& name, Duration overhead) {
  const Result<std::int64_t> id = find_reservation(cluster, name);
  if (!id) return kMaxDuration;
  const Reservation& reservation = cluster.reservations.at(*id);
  Duration length =
      reservation.span.end -
      std::max(reservation.span.begin, cluster.now + cluster.settings.planner.launch_margin);
  if (!reservation.hours.empty()) length = std::min(length, longest_stretch(reservation.hours));
  // The cleanup may reach past the end, but only where nothing follows.
  if (length > 2 * overhead) length -= overhead;
  return std::max<Duration>(std::chrono::seconds{1},
                            std::chrono::floor<std::chrono::seconds>(length));
}

std::vector<std::string> names_of(const Cluster& cluster, const std::vector<NodeId>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeId id : nodes) names.push_back(cluster.node(id).record.name);
  std::ranges::sort(names, naturally_before);
  return names;
}

ReservationView view_of_reservation(const Cluster& cluster, const policy::Caller& caller,
                                    std::int64_t id) {
  const Reservation& reservation = cluster.reservations.at(id);
  ReservationView view{reservation, names_of(cluster, reservation.nodes),
                       cluster.reserved_times.at(id)->window_after(cluster.now),
                       check_may_use(cluster, reservation, caller.user, caller.groups).has_value()};
  view.reservation.key.clear();
  return view;
}

std::optional<std::string> reservation_before(const Cluster& cluster, const Job& job,
                                              std::optional<Time> expected) {
  if (!expected || *expected <= cluster.now) return std::nullopt;
  for (const auto& [id, other] : cluster.reservations.all()) {
    if (other.name == job.spec->reservation ||
        cluster.reserved_times.at(id)->window_after(*expected - Duration{1}).end != *expected)
      continue;
    return compose("the {} {}{}", other.maintenance ? "maintenance" : "reservation", other.name,
                   other.reason.empty() ? "" : compose(" ({})", printable(other.reason)));
  }
  return std::nullopt;
}

std::vector<std::string> reservations_on(const Cluster& cluster, NodeId node) {
  std::vector<std::string> names;
  for (const auto& [id, reservation] : cluster.reservations.all()) {
    if (std::ranges::binary_search(reservation.nodes, node) &&
        cluster.reserved_times.at(id)->window_after(cluster.now).begin <= cluster.now) {
      names.push_back(reservation.name);
    }
  }
  return names;
}

bool review_reservation_of(Cluster& cluster, Job& job) {
  const std::string name = job.spec->reservation;
  if (name.empty()) return true;
  // Another may have its name by now.
  const Result<std::int64_t> id = find_reservation(cluster, name);
  if (id && check_may_use(cluster, cluster.reservations.at(*id), job.owner, job.owner_groups))
    return true;
  JobSpec spec = *job.spec;
  spec.reservation.clear();
  Job wanted = job;
  const Result<std::vector<std::string>> accepted =
      accept_spec(cluster, std::move(spec), wanted, Scrutiny::Changes);
  if (!accepted) {
    job.hold = Hold::Owner;
    add_note(
        cluster, job,
        compose("held, because the reservation {} is over and {}", name, accepted.error().message));
    return false;
  }
  job.terms = wanted.terms;
  replace_spec(cluster, job, wanted.spec);
  add_note(cluster, job,
           compose("the reservation {} is over, so it waits as an ordinary job", name));
  return true;
}

plan::Closure closure_for(const Cluster& cluster, std::int64_t id, const Reservation& reservation) {
  return {
      plan::ClosureId{id},
      std::make_shared<const Timetable>(reservation.span, reservation.hours, cluster.settings.zone),
      reservation.maintenance};
}

void restore_reservations(Cluster& cluster) {
  for (const auto& [id, reservation] : cluster.reservations.all()) {
    const plan::Closure closure = closure_for(cluster, id, reservation);
    cluster.reserved_times[id] = closure.times;
    cluster.planner.restore_closure(closure, reservation.nodes);
  }
}

Time next_reservation_end(const Cluster& cluster) {
  Time end = kNever;
  for (const auto& entry : cluster.reservations.all()) end = std::min(end, entry.second.span.end);
  return end;
}

void review_reservations(Cluster& cluster) {
  std::vector<std::int64_t> over;
  for (const auto& [id, reservation] : cluster.reservations.all()) {
    if (reservation.span.end <= cluster.now) over.push_back(id);
  }
  for (const std::int64_t id : over) end_reservation(cluster, id, nullptr);
}

Result<void> on_cancel_reservations(Cluster& cluster, const policy::Caller& caller,
                                    const std::vector<std::string>& names, Time now) {
  cluster.advance(now);
  std::set<std::int64_t> ids;
  for (const std::string& name : names) {
    const Result<std::int64_t> id = find_reservation(cluster, name);
    if (!id) return pass_on(id);
    const User& owner = cluster.reservations.at(*id).owner;
    if (owner.uid != caller.user.uid && !caller.admin) {
      return fail(ErrorKind::Denied, "the reservation {} belongs to {}; ask its owner or an admin",
                  name, owner.name);
    }
    ids.insert(*id);
  }
  for (const std::int64_t id : ids) {
    const Reservation& reservation = cluster.reservations.at(id);
    if (caller.admin)
      cluster.audit(caller, compose("cancel the reservation {} of {}", reservation.name,
                                    reservation.owner.name));
    end_reservation(cluster, id, &caller);
  }
  return {};
}

}  // namespace rota::core
