#include "core/books.h"

#include <algorithm>
#include <cmath>

#include "core/fair_share.h"
#include "core/overdraft.h"
#include "model/time_text.h"
#include "policy/projects.h"

namespace rota::core {
namespace {

std::vector<NodeCharge> charges_of(const Cluster& cluster, const Job& job) {
  std::vector<NodeCharge> charges;
  charges.reserve(job.nodes.size());
  for (const NodeShare& share : job.nodes) {
    const std::int64_t sharers =
        job.spec->shape.sharing == Sharing::TimeShared ? cluster.node(share.node).planned.share : 1;
    charges.push_back({share.node, std::int64_t{share.resources.cpus} * 1000 / sharers});
  }
  return charges;
}

const Balance* find_balance(const Cluster& cluster, const std::string& project) {
  const auto id = cluster.books->balance_ids.find({project, UserId{}});
  return id == cluster.books->balance_ids.end() ? nullptr : &cluster.balances.at(id->second);
}

// A change of the time zone moves a period's beginning, but by less than this.
bool same_period(Time one, Time other) {
  return std::chrono::abs(one - other) < std::chrono::hours{20};
}

double running_use(const ProjectBook& book, Time now) {
  return book.running + static_cast<double>((now - book.running_at).count()) *
                            static_cast<double>(book.millicpus) / 1000;
}

void accrue(ProjectBook& book, const OpenRun& run, int sign, Time now) {
  const Duration so_far = now - std::min(now, std::max(run.start, book.period.begin));
  book.running = running_use(book, now) + static_cast<double>(so_far.count()) *
                                              static_cast<double>(sign * run.millicpus) / 1000;
  book.running_at = now;
  book.millicpus += sign * run.millicpus;
  if (book.millicpus == 0) book.running = 0;
}

Duration used_of(const Cluster& cluster, const Project& project, const ProjectBook& book) {
  Duration used{std::llround(running_use(book, cluster.now))};
  const Balance* balance = find_balance(cluster, project.name);
  if (balance == nullptr || balance->periods.size() <= number(project.per)) return used;
  const PeriodCharge& ended = balance->periods[number(project.per)];
  return same_period(ended.begin, book.period.begin) ? used + ended.charge : used;
}

Credit credit_at(const Project& project, Duration used) {
  if (project.hard_quota && used >= *project.hard_quota) return Credit::Exhausted;
  return project.grant && used >= *project.grant ? Credit::Overdrawn : Credit::Good;
}

bool owes_warning(const Cluster& cluster, const Project& project, const ProjectBook& book,
                  Duration used) {
  if (!project.soft_quota || used < *project.soft_quota) return false;
  const Balance* balance = find_balance(cluster, project.name);
  return balance == nullptr || !same_period(balance->warned_for, book.period.begin);
}

// When review_books() next has work for the project.
Time next_turn(const Cluster& cluster, const Project& project, const ProjectBook& book) {
  const Duration used = used_of(cluster, project, book);
  if (credit_at(project, used) != book.credit || owes_warning(cluster, project, book, used))
    return cluster.now;
  Time turn = book.period.end;
  for (const std::optional<Duration>& mark :
       {project.grant, project.soft_quota, project.hard_quota}) {
    if (!mark || *mark <= used || book.millicpus == 0) continue;
    const double ticks = std::ceil(static_cast<double>((*mark - used).count()) * 1000 /
                                   static_cast<double>(book.millicpus));
    turn = std::min(turn, cluster.now + Duration{std::llround(std::min(ticks, 1e15))});
  }
  return turn;
}

void count_run(Cluster& cluster, const Job& job, const OpenRun& run, int sign) {
  Books& books = *cluster.books;
  const auto book = books.projects.find(job.spec->project);
  if (book == books.projects.end()) return;
  accrue(book->second, run, sign, cluster.now);
  const Project& project = *policy::find_project(cluster.settings, book->first);
  const bool must_end = sign > 0 && book->second.credit == Credit::Exhausted;
  books.due =
      std::min(books.due, must_end ? cluster.now : next_turn(cluster, project, book->second));
}

void forget_run(Cluster& cluster, const Job& job) {
  if (const auto open = cluster.books->open.extract(job.id))
    count_run(cluster, job, open.mapped(), -1);
}

void charge_project(Cluster& cluster, const RunRecord& run) {
  std::vector<PeriodCharge>& periods = edit_balance(cluster, run.project).periods;
  periods.resize(kGrantPeriodNames.size());
  for (std::size_t kind = 0; kind < periods.size(); ++kind) {
    const Interval period =
        period_around(static_cast<GrantPeriod>(kind), *cluster.settings.zone, cluster.now);
    if (!same_period(periods[kind].begin, period.begin)) periods[kind] = {.begin = period.begin};
    periods[kind].charge += charge_for(millicpus_of(run.nodes), run.held, period);
  }
}

std::vector<JobId> running_jobs_of(const Cluster& cluster, const std::string& project) {
  std::vector<JobId> ids;
  for (const auto& entry : cluster.books->open) {
    if (cluster.jobs.at(entry.first).spec->project == project) ids.push_back(entry.first);
  }
  std::ranges::sort(ids);
  return ids;
}

// Returns whether what its waiting jobs may do has changed.
bool review_project(Cluster& cluster, const Project& project, ProjectBook& book) {
  const bool new_period = cluster.now >= book.period.end;
  if (new_period) {
    book = {period_around(project.per, *cluster.settings.zone, cluster.now), book.credit};
    for (const JobId id : running_jobs_of(cluster, project.name))
      accrue(book, cluster.books->open.at(id), 1, cluster.now);
  }
  const Duration used = used_of(cluster, project, book);
  const Credit before = std::exchange(book.credit, credit_at(project, used));
  if (owes_warning(cluster, project, book, used)) {
    edit_balance(cluster, project.name).warned_for = book.period.begin;
    if (book.credit != Credit::Exhausted)
      warn_of_soft_quota(cluster, running_jobs_of(cluster, project.name));
  }
  if (book.credit == Credit::Exhausted && book.millicpus > 0)
    end_for_hard_quota(cluster, running_jobs_of(cluster, project.name));
  return book.credit != before || (new_period && before == Credit::Exhausted);
}

}  // namespace

void open_books(Cluster& cluster) {
  Books& books = *cluster.books;
  books.projects.clear();
  books.open.clear();
  for (const auto& [id, balance] : cluster.balances.all())
    books.balance_ids[{balance.project, balance.user}] = id;
  for (const Project& project : cluster.settings.projects) {
    books.projects[project.name].period =
        period_around(project.per, *cluster.settings.zone, cluster.now);
  }
  for (const auto& entry : cluster.run_clocks) open_run(cluster, cluster.jobs.at(entry.first));
  for (const Project& project : cluster.settings.projects) {
    ProjectBook& book = books.projects.at(project.name);
    book.credit = credit_at(project, used_of(cluster, project, book));
  }
  books.due = books.projects.empty() ? kNever : cluster.now;
  review_fair_shares(cluster);
}

void open_run(Cluster& cluster, const Job& job) {
  Books& books = *cluster.books;
  if (books.projects.empty() && !shares_fairly(cluster.settings)) return;
  forget_run(cluster, job);
  const OpenRun run{job.owner.uid, *job.start, millicpus_of(charges_of(cluster, job))};
  books.open[job.id] = run;
  count_run(cluster, job, run, 1);
  note_usage(cluster);
}

void close_run(Cluster& cluster, Job& job, JobState fate) {
  RunRecord& run = cluster.unsaved_runs.emplace_back(run_so_far(cluster, job));
  run.fate = fate;
  const Duration charge = charge_for(millicpus_of(run.nodes), run.held, kAllTime);
  job.charged += charge;
  if (!run.project.empty()) charge_project(cluster, run);
  charge_user(cluster, job.owner.uid, charge);
  forget_run(cluster, job);
}

void review_books(Cluster& cluster) {
  Books& books = *cluster.books;
  if (books.shares_due <= cluster.now) review_fair_shares(cluster);
  if (books.due > cluster.now) return;
  std::set<std::string> changed;
  books.due = kNever;
  for (const Project& project : cluster.settings.projects) {
    ProjectBook& book = books.projects.at(project.name);
    if (review_project(cluster, project, book)) changed.insert(project.name);
    books.due = std::min(books.due, next_turn(cluster, project, book));
  }
  if (!changed.empty()) follow_credit(cluster, changed);
}

const ProjectBook* find_book(const Cluster& cluster, const std::string& project) {
  const auto book = cluster.books->projects.find(project);
  return book == cluster.books->projects.end() ? nullptr : &book->second;
}

ProjectStanding standing_of(const Cluster& cluster, const Project& project) {
  const ProjectBook& book = cluster.books->projects.at(project.name);
  const Duration used = used_of(cluster, project, book);
  return {book.period, used, credit_at(project, used)};
}

Result<void> check_credit(const Cluster& cluster, const std::string& project,
                          std::vector<std::string>& remarks) {
  const ProjectBook* book = find_book(cluster, project);
  if (book == nullptr || book->credit == Credit::Good) return {};
  const bool ends = book->period.end < kNever;
  if (book->credit == Credit::Overdrawn) {
    remarks.push_back(
        compose("the project {} is overdrawn, so {}its jobs get no promise and run only in gaps",
                project, ends ? "until its period ends " : ""));
    return {};
  }
  const std::string fact = compose("the project {} has used its hard quota{}", project,
                                   cite(cluster.settings, compose("projects.{}.quota", project)));
  if (!ends) return fail(ErrorKind::Denied, "{}; use another with -A, or ask an admin", fact);
  remarks.push_back(fact + ", so its jobs wait for its next period");
  return {};
}

RunRecord run_so_far(const Cluster& cluster, const Job& job) {
  const Time start = job.start.value_or(cluster.now);
  RunRecord run{.run = job.run(),
                .task = job.task,
                .user = job.owner.uid,
                .user_name = job.owner.name,
                .project = job.spec->project,
                .queue = job.spec->queue,
                .submitted = job.submitted,
                .eligible = std::min(start, job.eligible.value_or(start)),
                .held = {start, std::max(start, job.end.value_or(cluster.now))},
                .limit = run_limit(job),
                .nodes = charges_of(cluster, job),
                .usage = job.usage,
                .fate = job.state,
                .exit = job.exit};
  for (const NodeShare& share : job.nodes) run.resources = run.resources + share.resources;
  return run;
}

Balance& edit_balance(Cluster& cluster, const std::string& project, UserId user) {
  const auto id =
      cluster.books->balance_ids.try_emplace({project, user}, cluster.balances.next_id());
  Balance& balance = cluster.balances.edit(id.first->second);
  balance.project = project;
  balance.user = user;
  return balance;
}

}  // namespace rota::core
