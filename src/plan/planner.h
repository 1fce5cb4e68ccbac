// Planner: decides when each eligible job starts, and on which nodes.
//
// Under the policy `promise` the calendar persists, with this invariant: running jobs at their
// full limits and planned jobs fit together, and every planned start is at or before its promise.
// Every step between calls keeps it. Only a change of nodes or counters, a job that outlives its
// slot, or a start that was missed can withdraw a promise, and the notice then names the cause.
// Under the other policies the calendar holds only running jobs.
//
// The planner has no clock. Calls give the time, which must not go back; decisions collect until
// take_notices(). docs/architecture.md describes the algorithm.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "model/records.h"
#include "model/settings.h"
#include "plan/entry.h"
#include "plan/node_pool.h"

namespace rota::plan {

struct Request {
  JobId job{};
  UserId user{};
  std::int64_t priority = 0;  // Higher goes first. It breaks no promise.
  Time eligible{};
  Duration limit{};
  Demand demand;
  bool urgent = false;     // It has a budget of its own.
  bool gaps_only = false;  // It gets no promise, and only the room that others leave.
};

struct Breach {
  JobId job{};
  Time promised{};
  std::optional<Time> instead;
};

// When a change is made: never, to learn its cost; if it breaks no promise; or whatever it breaks.
enum class Consent : std::uint8_t { Never, IfHarmless, Always };

// What came of a change that may break promises.
struct Verdict {
  bool done = false;
  std::vector<Breach> breaches;  // Those that it broke, or would have.
  std::vector<NodeId> nodes;     // A reservation's.
};

// A running job whose slot could be made to end early.
struct Victim {
  JobId job{};
  Time end{};
};

struct Cast;  // In plan/casting.h.

// A promise is given, or one is withdrawn for a cause.
struct PromiseNotice {
  JobId job{};
  std::optional<Time> promise;
  std::optional<PromiseCause> cause;
};

struct StartNotice {
  JobId job{};
  std::vector<NodeShare> shares;
};

// A job's promise comes before its start.
struct Notices {
  std::vector<PromiseNotice> promises;
  std::vector<StartNotice> starts;
};

// Where a waiting job stands, or would.
struct Standing {
  Stage stage = Stage::Parked;
  std::optional<Time> expected;
  std::optional<Time> promise;
  std::int64_t nodes = 0;
  std::int64_t cpus = 0;
};

class Planner {
 public:
  explicit Planner(const PlannerSettings& settings) : settings_(settings) {}
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  Planner(Planner&&) = default;
  Planner& operator=(Planner&&) = default;
  ~Planner() = default;

  // Adds or changes a node. `cause` is recorded on any promise that the change makes impossible.
  void set_node(PlanNode node, PromiseCause cause);
  void remove_node(NodeId node, PromiseCause cause);
  void set_counter(const std::string& name, std::int32_t capacity, PromiseCause cause);
  // No job may still use it.
  void remove_counter(const std::string& name);

  // Promises that were made stay, unless the policy changes.
  void reconfigure(const PlannerSettings& settings);
  // Straight after that: takes what the site's rules make of a job now. Its slot stays as long.
  void amend(Request request);
  void set_boost(UserId user, std::int64_t boost);
  // For a job that has a promise, in case it should lose it.
  void set_gaps_only(JobId job, bool gaps_only) { entries_.at(job).gaps_only = gaps_only; }

  // Take up a stored plan, before any other call about jobs.
  void restore_waiting(Request request, std::optional<Time> promise,
                       std::optional<Booking> booking);
  void restore_running(Request request, std::vector<NodeShare> shares, Interval slot);
  // Replaces any with its id. `nodes` are sorted.
  void restore_closure(const Closure& closure, std::vector<NodeId> nodes);

  // Step 1: gives the job its place and promise, or starts it. It moves no other job.
  void add(Request request, Time now);
  // Gives a waiting job a new request. Its promise stays if it still can be kept.
  void change(Request request, PromiseCause cause, Time now);
  // Forgets a waiting job, or frees the nodes of a running one. Unknown jobs are ignored.
  void remove(JobId job);
  void record_run(UserId user, Duration runtime) { account({user}).record_run(runtime); }
  // Frees those of a running job's nodes that are not among `nodes`, which is sorted.
  void shrink(JobId job, const std::vector<NodeId>& nodes);
  // Moves the end of a running job's slot. Without `force`, only if that breaks no promise and
  // reaches into no reservation.
  Verdict resize(JobId job, Time end, bool force, Time now);
  // Unless it ends sooner already.
  void shorten(JobId job, Time end, Time now);
  // Ends the slots of as few `victims`, from the front, as let the job start sooner, gives it that
  // place, and returns them.
  std::vector<JobId> make_room(JobId job, std::vector<Victim> victims, Time now);

  // Closes nodes for `demand` from `begin` on, if the plan leaves them free.
  Verdict reserve(const Closure& closure, const Demand& demand, Time begin, Time now);
  // The nodes that this would close; none if there is no room.
  std::vector<NodeId> reservable(const Closure& closure, const Demand& demand, Time begin,
                                 Time now);
  // Closes these nodes, which are sorted. Running jobs go on.
  Verdict reserve(const Closure& closure, std::vector<NodeId> nodes, Consent consent, Time now);
  // No waiting job may still be in it.
  void remove_closure(ClosureId id, Time now);
  // The start nearest to `wanted` at which the plan leaves room for `demand`.
  std::optional<Time> nearest_start(const Demand& demand, Time wanted, Time now);

  // For plan/absence.h. One that must wait for its node is given to add(), and remove() ends any.
  // This one begins or changes an absence of a node with no jobs, whatever that breaks.
  void impose_absence(Request request, NodeId node, Interval slot, PromiseCause cause);
  // As many of `nodes`, which are idle or asleep, as can be away until then with no waiting job
  // starting later, and no reservation lacking them. The first are spared first.
  std::vector<NodeId> spare(const std::vector<NodeId>& nodes, Time until, Time now);
  // Straight after spare(), and no further.
  void extend_sleep(NodeId node, Time until);

  // Steps 2 to 4, and the start of every job that is due.
  void replan(Time now);
  // Moves the next few jobs behind the window forward. For idle moments, while untidy().
  void tidy(Time now);
  bool untidy() const { return tidy_cursor_ || tidy_wanted_; }
  // When replan() next has work; Time::min() if it has some now.
  Time next_deadline() const;

  // What add() and then make_room() would give, at the least. The job's id is not used.
  Standing quote(const Request& request, Time now, std::vector<Victim> victims = {});
  // Whether the nodes could run it if all were up and idle.
  // With a time, its windows and the reservations count from then on.
  bool could_ever_run(const Demand& demand, std::optional<Time> from = {}) const;
  // An empty calendar of all nodes, up or not, in which `demand` and its like can be tried.
  Calendar idle_calendar(const Demand& demand) const;
  // Forecasts are made when a job is added, and again only by this.
  void refresh_forecasts(Time now);
  std::optional<Standing> standing(JobId job) const;
  // The counter, if any, that keeps a waiting job from starting now.
  std::optional<std::string> blocking_counter(JobId job, Time now) const;
  bool is_first_in_line(JobId job) const;
  // Up to `count` planned jobs and as many others, each kind in its order.
  std::vector<JobId> next_in_line(std::size_t count) const;
  std::int64_t idle_cpus() const { return pool_.idle_cpus(); }
  bool has_waiting_jobs() const { return entries_.size() > running_.size(); }
  std::size_t job_count() const { return entries_.size(); }
  // For drawing the plan. Until the next replan(), a booking may name a class that is gone.
  const Schedule& planned() const { return planned_; }
  const Schedule& running() const { return running_; }
  const Calendar& calendar() const { return calendar_; }

  Notices take_notices() { return std::exchange(notices_, {}); }
  // The bookings that changed since the last call.
  std::vector<BookingRecord> take_bookings();

 private:
  // planner.cpp: the entries and their indexes.
  Account& account(AccountKey key);
  Account& account_for(const Request& request, bool promised);
  Entry& make_entry(Request request, std::optional<Time> promise = {});
  void may_grant(const Account& account);
  bool is_open(const Entry& entry, Time now);
  Backlog& backlog_of(Account& account);
  void enter(Entry& entry, Stage stage);
  void leave(Entry& entry);
  void mark_unsaved(Entry& entry);
  void start(Entry& entry);
  void start_due(Time now);
  void note_freed_room();

  // admission.cpp: promises, the budget and forecasts.
  void admit(Entry& entry, Time now);
  bool within_budget(const Account& account, std::int64_t work) const;
  bool joins_backlog(Account& account, std::int64_t work);
  bool starts_at_once(const Account& account, Time start, Time now) const;
  Time promise_for(const Demand& demand, Time start, Time now) const;
  void plan(Entry& entry, Booking booking, Time now);
  void grant_promises(Time now);
  Time forecast(Time first_fit, std::int64_t work_ahead) const;
  void refresh_forecasts(const Backlog& backlog, Time now, int& searches_left);
  void shut_out(Entry& entry, Time now);

  // promise_pass.cpp: steps 2 to 4.
  void promise_pass(Time now);
  std::vector<Entry*> first_planned(std::size_t count) const;
  std::vector<Entry*> movable_window() const;
  std::vector<Entry*> start_candidates(Time now);
  bool might_start(const Entry& entry) const;
  bool fill_present(const std::vector<Entry*>& candidates, Time now);
  void push_back(const std::vector<Entry*>& entries);
  void pull_forward(const std::vector<Entry*>& entries, Time now);
  void move_earlier(Entry& entry, Interval starts);
  void reindex(Entry& entry);

  // classic_pass.cpp: fifo, easy and priority.
  void classic_pass(Time now);

  // trials.cpp: reservations, and more time for a running job.
  Planner twin() const;
  Verdict judge(Planner trial, Consent consent, Time now);
  Verdict close(const Closure& closure, Cast cast, Consent consent, Time now);
  void apply_closures(PlanNode& node) const;
  void set_end(Entry& entry, Time end);

  // absences.cpp.
  using Pencilled =
      std::pair<const Demand*, Booking>;  // In the calendar, until the caller lifts it.
  std::vector<Pencilled> pencil_in_unplanned(Time now);
  void withdraw_absences(std::vector<Entry*>& displaced, Time now);

  // preemption.cpp.
  void drop_ending(std::vector<Victim>& victims) const;
  std::optional<Time> start_after_victims(const Claim& claim, std::vector<Victim> victims,
                                          Interval starts);
  std::optional<Booking> choose_victims(const Claim& claim, std::vector<Victim>& victims,
                                        Interval starts);

  // repair.cpp: what to do when the world differs from the calendar.
  void catch_up(Time now);
  void set_apart(const Demand& demand, Time now);
  void invalidate(PromiseCause cause);
  void extend_overruns(Time now);
  void rebuild(Time now, NodeNames apart);
  std::vector<const PlanNode*> ordered_nodes(bool include_down) const;
  void rebook_running();
  std::vector<Entry*> rebook_planned(const std::vector<const PlanNode*>& nodes,
                                     const NodeNames& newly_apart, const Calendar& before,
                                     Time now);
  void replace(std::vector<Entry*> displaced, PromiseCause cause, Time now);
  bool replace_within_promise(Entry& entry, Time now);
  void withdraw_promise(Entry& entry, PromiseCause cause);
  NodeNames names_in_use() const;
  bool missed(const Entry& entry, Time now) const;

  struct ClosedNodes {
    Closure closure;
    std::vector<NodeId> nodes;
  };

  PlannerSettings settings_;
  std::map<NodeId, PlanNode> nodes_;
  std::map<ClosureId, ClosedNodes> closures_;
  Capacities capacities_;
  NodeNames apart_;  // Nodes that have a class of their own.
  Calendar calendar_;
  NodePool pool_;
  // Set while the calendar awaits a rebuild. Bookings are then only hints, and are not lifted.
  std::optional<PromiseCause> stale_;
  bool heeds_limits_ = false;  // In that rebuild, places that the site's limits forbid are lost.

  std::unordered_map<JobId, Entry> entries_;
  std::map<AccountKey, Account> accounts_;
  std::map<UserId, std::int64_t> boosts_;
  Schedule planned_;
  Schedule running_;
  Backlog unplanned_;
  std::set<AccountKey> may_be_granted_;  // Users with a backlog whose budget has freed.

  // Users whose next job finds no place before the nodes' end, unless room is freed.
  std::set<AccountKey> shut_out_;

  // Step 3 tries each candidate once in a round, which may take several passes.
  std::uint32_t round_ = 0;
  bool round_unfinished_ = false;
  bool room_freed_ = false;  // Since the round began.
  bool pass_wanted_ = false;
  Time next_opening_ = kNever;  // When time alone may let a job with no place start.
  bool forecasts_stale_ = false;
  Time forecasts_due_ = Time::min();  // A long backlog's are not made again before then.
  bool tidy_wanted_ = false;
  std::optional<std::pair<Time, JobId>> tidy_cursor_;

  Notices notices_;
  std::vector<JobId> unsaved_;
};

}  // namespace rota::plan
