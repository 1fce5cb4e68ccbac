// The part of AccountCalls that hands out old jobs for an archive, and then removes them.
#include <spdlog/spdlog.h>

#include "controller/account_calls.h"
#include "controller/replies.h"
#include "core/job_views.h"
#include "model/text.h"
#include "model/time_text.h"
#include "store/archive.h"

namespace rota::controller {
namespace {

using Needed = std::shared_ptr<const store::NeededJobs>;

constexpr std::size_t kMostRemovedAtOnce = 1000;  // Commits wait for a removal.
constexpr std::size_t kLongestArchiveName = 4096;

struct Removal {
  Time until{};
  std::vector<store::JobPrint> jobs;
  Needed needed;
  Result<std::uint64_t> removed;
};

// A job that was requeued while its record was being removed comes back with the next commit. So
// the scripts are removed only after that.
void remove_in_turn(Journal& journal, const ReturnAddress& address,
                    const std::shared_ptr<Removal>& removal) {
  const Journal::Reading scripts{
      .read =
          [removal](store::Store& store) {
            const Result<void> done = store::remove_stray_payloads(store.database(), removal->jobs);
            if (!done) removal->removed = pass_on(done);
          },
      .then =
          [removal, address] {
            if (!removal->removed) return reply_now(address, removal->removed.error());
            reply_now(address, wire::ArchiveReport{.removed = *removal->removed});
          }};
  journal.add_caller(address);
  journal.add_reading({.read =
                           [removal](store::Store& store) {
                             removal->removed = store::remove_old_jobs(
                                 store.database(), removal->until, removal->jobs, *removal->needed);
                           },
                       .then =
                           [&journal, address, scripts] {
                             journal.add_caller(address);
                             journal.add_reading(scripts);
                           }});
}

}  // namespace

// Finding what must stay reads every live job. An archive takes many requests, so the finding is
// used again for ten times as long as it took. Only the reading thread touches it.
class AccountCalls::Needs {
 public:
  Result<Needed> find(store::Database& database, Time until) {
    const Clock::time_point began = Clock::now();
    if (found_ && until == until_ && began < good_until_) return found_;
    Result<store::NeededJobs> needed = store::find_needed_jobs(database, until);
    if (!needed) return pass_on(needed);
    found_ = std::make_shared<const store::NeededJobs>(std::move(*needed));
    until_ = until;
    good_until_ = began + (Clock::now() - began) * 11;
    return found_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  Needed found_;
  Time until_{};
  Clock::time_point good_until_;
};

Answer AccountCalls::handle(const Origin& origin, const wire::ArchiveRequest& request) {
  using Step = wire::ArchiveRequest::Step;
  if (request.step == Step::Ask) {
    return store::archived_until(state_.reader.database()).map([](std::optional<Time> until) {
      return wire::ArchiveReport{.archived_until = until};
    });
  }
  if (const auto allowed = policy::require_admin(origin.caller, "archive the history"); !allowed) {
    return pass_on(allowed);
  }
  state_.cluster.advance(state_.now());
  if (request.until > state_.cluster.now) {
    return fail("{} is in the future by the controller's clock; give an earlier --until",
                format_rfc3339(request.until));
  }
  if (!needs_) needs_ = std::make_shared<Needs>();
  if (request.step == Step::Read) return read_for_archive(origin, request);
  if (request.step == Step::Remove) return remove_archived(origin, request);
  return fail("this controller knows no such step of an archive");
}

Answer AccountCalls::read_for_archive(const Origin& origin, const wire::ArchiveRequest& request) {
  const auto old = std::make_shared<store::OldJobs>();
  const auto read = [old, needs = needs_, until = request.until,
                     after = request.after](store::Database& database) {
    return needs->find(database, until)
        .and_then([&](const Needed& needed) {
          return store::read_old_jobs(database, until, after, *needed);
        })
        .map([&old](store::OldJobs found) {
          *old = std::move(found);
          return true;
        });
  };
  const auto answer = [old, &cluster = state_.cluster, first = request.after == JobId{}] {
    wire::ArchiveReport report{.runs = std::move(old->runs),
                               .next = old->reached,
                               .cluster = cluster.settings.cluster_name,
                               .kept = old->kept};
    for (const Job& job : old->jobs) report.jobs.push_back(core::view_of(cluster, job, false));
    for (const store::JobPrint& job : old->prints) report.receipts.push_back({job.id, job.digest});
    if (first) report.nodes = node_capacities(cluster);
    return Answer{std::move(report)};
  };
  return reads_.add(origin, {read, answer});
}

void AccountCalls::audit_removal(const Origin& origin, const wire::ArchiveRequest& request) {
  std::string action = compose("archive the jobs that ended before {} in {}",
                               format_rfc3339(request.until), printable(request.file));
  std::string deed = compose("{}@{}: {}", origin.caller.user.name, origin.caller.host, action);
  if (deed == audited_) return;
  spdlog::info("{}", deed);
  audited_ = std::move(deed);
  state_.cluster.audit(origin.caller, std::move(action));
}

Answer AccountCalls::remove_archived(const Origin& origin, const wire::ArchiveRequest& request) {
  if (request.jobs.size() > kMostRemovedAtOnce || request.file.size() > kLongestArchiveName) {
    return fail("one request removes at most {} jobs, and names a file of at most {} bytes",
                kMostRemovedAtOnce, kLongestArchiveName);
  }
  audit_removal(origin, request);
  const auto removal = std::make_shared<Removal>(Removal{request.until});
  for (const wire::ArchivedJob& job : request.jobs) removal->jobs.push_back({job.id, job.digest});
  const auto find = [removal, needs = needs_](store::Database& database) {
    return needs->find(database, removal->until).map([&removal](Needed needed) {
      removal->needed = std::move(needed);
      return true;
    });
  };
  const auto remove = [removal, &journal = state_.journal, address = origin.address] {
    remove_in_turn(journal, address, removal);
    return Answer{std::nullopt};
  };
  return reads_.add(origin, {find, remove});
}

}  // namespace rota::controller
