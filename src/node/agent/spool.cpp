#include "node/agent/spool.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "launch/pbs_variables.h"
#include "model/text.h"
#include "os/files.h"
#include "os/machine.h"

namespace rota::node {
namespace {

constexpr std::string_view kSeatPrefix = "seat";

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
  std::string fresh = compose("{:016x}", os::random_number());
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

SeatFiles Spool::seat(std::uint64_t number) const {
  return {compose("{}/{}{}", path_, kSeatPrefix, number)};
}

Result<std::vector<SeatFiles>> Spool::seats() const {
  const Result<std::vector<std::string>> names = os::list_directory(path_);
  if (!names) return pass_on(names);
  std::vector<SeatFiles> found;
  for (const std::string_view name : *names) {
    if (!name.starts_with(kSeatPrefix)) continue;
    if (const auto number = parse_unsigned(name.substr(kSeatPrefix.size()))) {
      found.push_back(seat(*number));
    }
  }
  return found;
}

Result<std::vector<RunKey>> Spool::list() const {
  const Result<std::vector<SeatFiles>> all = seats();
  if (!all) return pass_on(all);
  std::vector<RunKey> runs;
  for (const SeatFiles& files : *all) {
    if (const auto record = os::open_file(files.record, O_RDONLY)) {
      runs.push_back(read_record(record->get()).run);
    }
  }
  return runs;
}

Result<void> Spool::sync(const SeatFiles& seat) const {
  if (Result<void> synced = os::sync_path(seat.record); !synced) return synced;
  return os::sync_path(path_);
}

void Spool::remove(const SeatFiles& seat) {
  // The record goes last, so that whatever a crash leaves is found again.
  for (const std::string& path : {seat.socket(), seat.script(), seat.nodes(),
                                  seat.nodes() + launch::kGpuFileSuffix, seat.record}) {
    ::unlink(path.c_str());
  }
}

}  // namespace rota::node
