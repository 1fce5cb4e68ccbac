#include "cli/archive.h"

#include <sys/stat.h>

#include <algorithm>

#include "cli/archive_file.h"
#include "cli/job_text.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "client/connection.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::cli {
namespace {

using ArchiveStep = wire::ArchiveRequest::Step;

constexpr std::size_t kRemovedAtOnce = 500;

struct ArchiveOutcome {
  std::uint64_t jobs = 0;  // In the file.
  std::uint64_t removed = 0;
  std::uint64_t kept = 0;
};

// Makes no file if there is nothing to put in it.
Result<void> fill_archive(client::Connection& cluster, const std::string& path, Time until,
                          ArchiveOutcome& outcome) {
  ArchiveWriter writer{path};
  for (std::optional<JobId> after = JobId{}; after;) {
    Result<wire::ArchiveReport> part =
        cluster.call<wire::ArchiveReport>(wire::ArchiveRequest{ArchiveStep::Read, until, *after});
    if (!part) return pass_on(part);
    Result<void> written;
    if (after == JobId{}) written = writer.begin({part->cluster, until, std::move(part->nodes)});
    outcome.jobs += part->jobs.size();
    outcome.kept += part->kept;
    if (written && !part->jobs.empty()) {
      written =
          writer.add({std::move(part->jobs), std::move(part->receipts), std::move(part->runs)});
    }
    if (!written) return written;
    after = part->next;
  }
  return outcome.jobs == 0 ? Result<void>{} : writer.finish();
}

Result<std::vector<wire::ArchivedJob>> read_receipts(const std::string& path, Time until) {
  std::vector<wire::ArchivedJob> receipts;
  const auto check_head = [&](const ArchiveHead& head) -> Result<void> {
    if (head.until == until) return {};
    return fail(
        "{} exists, and an archive is never overwritten; name another file, or finish that "
        "one with --until {}",
        in_quotes(path), format_rfc3339(head.until));
  };
  const auto note = [&receipts](const ArchivePart& part) {
    receipts.insert(receipts.end(), part.receipts.begin(), part.receipts.end());
  };
  return read_archive(path, check_head, note)
      .and_then([&] { return os::sync_path(path); })
      .and_then([&] { return os::sync_path(os::parent_path(path)); })
      .map([&receipts] { return std::move(receipts); });
}

// The newest first, so that an array outlasts its tasks.
Result<void> remove_what_is_held(client::Connection& cluster, const std::string& path, Time until,
                                 ArchiveOutcome& outcome) {
  Result<std::vector<wire::ArchivedJob>> receipts = read_receipts(path, until);
  if (!receipts) return pass_on(receipts);
  outcome.jobs = receipts->size();
  while (!receipts->empty()) {
    wire::ArchiveRequest request{.step = ArchiveStep::Remove, .until = until, .file = path};
    for (; !receipts->empty() && request.jobs.size() < kRemovedAtOnce; receipts->pop_back()) {
      request.jobs.push_back(receipts->back());
    }
    const Result<wire::ArchiveReport> answer = cluster.call<wire::ArchiveReport>(request);
    if (!answer && answer.error().kind == ErrorKind::Denied) return pass_on(answer);
    if (!answer) {
      return fail(answer.error().kind,
                  "{}. The archive is whole; go on with `rota history "
                  "--archive {} --until {}`",
                  answer.error().message, path, format_rfc3339(until));
    }
    outcome.removed += answer->removed;
  }
  return {};
}

void print_archive_outcome(const std::string& path, Time until, const ArchiveOutcome& outcome) {
  const auto jobs = [](std::uint64_t count) {
    return counted(static_cast<std::int64_t>(count), "job");
  };
  const std::string before = local_timestamp(until, ' ');
  if (outcome.jobs == 0) {
    print_line(compose("No job to archive ended before {}, so no file was made.", before));
  } else {
    print_line(compose("{} holds {} that ended before {}; {} left the store now.", printable(path),
                       jobs(outcome.jobs), before, outcome.removed));
  }
  if (outcome.kept > 0) {
    remark(compose("Kept {} for the sake of newer jobs that depend on them or share their arrays.",
                   jobs(outcome.kept)));
  }
}

}  // namespace

int archive_history(const std::string& file, Time until, bool json) {
  const Result<std::string> path = os::absolute_path(file);
  if (!path) return report(path.error());
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  ArchiveOutcome outcome;
  struct stat status {};
  const bool exists = ::lstat(path->c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    return report({compose("{} exists, and is not a plain file; name a new one", in_quotes(file))});
  }
  Result<void> done = exists ? Result<void>{} : fill_archive(*cluster, *path, until, outcome);
  if (done && (exists || outcome.jobs > 0)) {
    done = remove_what_is_held(*cluster, *path, until, outcome);
  }
  if (!done) return report(done.error());
  if (!json) {
    print_archive_outcome(*path, until, outcome);
    return 0;
  }
  Json object;
  object["file"] = outcome.jobs == 0 ? Json() : Json(*path);
  object["until"] = time_or_null(until);
  object["jobs"] = outcome.jobs;
  object["removed"] = outcome.removed;
  object["kept"] = outcome.kept;
  print_line(text_of(object));
  return 0;
}

}  // namespace rota::cli
