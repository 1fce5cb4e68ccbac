#include "node/agent/spool.h"

#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "model/text.h"
#include "os/files.h"
#include "os/machine.h"

namespace rota::node {
namespace {

// An agent that was killed a moment ago may not have let go yet.
Result<os::Descriptor> lock_patiently(const std::string& directory) {
  constexpr int kTries = 100;
  for (int tries = 0; tries < kTries; ++tries) {
    Result<os::Descriptor> lock = os::lock_file(directory + "/agent.lock");
    if (lock || lock.error().kind != ErrorKind::WrongState) return lock;
    std::this_thread::sleep_for(Duration{10});
  }
  return fail(ErrorKind::WrongState,
              "another agent is using {}; stop it, or give this one another --dir", directory);
}

Result<std::string> spool_identity(const std::string& path) {
  Result<std::string> identity = os::read_file(path);
  if (identity ? !identity->empty() : identity.error().kind != ErrorKind::NotFound) return identity;
  const std::string fresh = compose("{:016x}", os::random_number());
  // Not synced: if a crash loses it, the boot id has changed anyway.
  if (const Result<void> written = os::write_file(path, fresh, 0600); !written)
    return pass_on(written);
  return fresh;
}

}  // namespace

Result<Spool> Spool::open(const std::string& directory) {
  const Result<std::string> path = os::absolute_path(directory + "/spool");
  if (!path) return pass_on(path);
  if (const Result<void> made = os::make_directories(*path); !made) return pass_on(made);
  Result<os::Descriptor> lock = lock_patiently(directory);
  if (!lock) return pass_on(lock);
  ::chmod(path->c_str(), 0711);  // Owners reach their scripts, and see no others.
  const Result<std::string> identity = spool_identity(*path + "/identity");
  if (!identity) return pass_on(identity);

  Spool spool;
  spool.path_ = *path;
  spool.lock_ = std::move(*lock);
  spool.incarnation_ = compose("{}/{}", os::boot_id(), *identity);
  return spool;
}

RunFiles Spool::files(RunKey run) const {
  return {compose("{}/{}.{}", path_, number(run.job), number(run.attempt))};
}

Result<std::vector<RunKey>> Spool::list() const {
  const Result<std::vector<std::string>> names = os::list_directory(path_);
  if (!names) return pass_on(names);
  std::vector<RunKey> runs;
  for (const std::string& name : *names) {
    const std::vector<std::string_view> parts = split(name, '.');
    if (parts.size() != 2) continue;
    const std::optional<std::uint64_t> job = parse_unsigned(parts[0]);
    const std::optional<std::uint64_t> attempt = parse_unsigned(parts[1]);
    if (job && attempt) runs.push_back({JobId{*job}, static_cast<Attempt>(*attempt)});
  }
  return runs;
}

Result<void> Spool::sync(RunKey run) const {
  if (Result<void> synced = os::sync_path(files(run).record); !synced) return synced;
  return os::sync_path(path_);
}

void Spool::remove(RunKey run) const {
  const RunFiles paths = files(run);
  // The record goes last, so that whatever a crash leaves is found again.
  for (const std::string& path : {paths.socket(), paths.script(), paths.nodes(), paths.record}) {
    ::unlink(path.c_str());
  }
}

}  // namespace rota::node
