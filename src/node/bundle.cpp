#include "node/bundle.h"

#include <sys/stat.h>
#include <unistd.h>

#include "model/codec.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::node {
namespace {

constexpr mode_t kPassable = 0711;

Result<void> make_folder(const std::string& path, mode_t mode) {
  if (::mkdir(path.c_str(), mode) != 0) return fail_errno("cannot create the folder " + path);
  ::chmod(path.c_str(), mode);  // Whatever the daemon's umask.
  return {};
}

Result<void> give(const std::string& path, const User& owner) {
  if (::geteuid() != 0 || ::lchown(path.c_str(), number(owner.uid), owner.gid) == 0) return {};
  return fail_errno(compose("cannot give {} to {}", path, owner.name));
}

}  // namespace

std::string run_name(RunKey run) { return compose("{}.{}", number(run.job), number(run.attempt)); }

Bundle bundle_of(const std::string& spool, RunKey run) {
  return {compose("{}/outbox/{}", spool, run_name(run))};
}

std::vector<RunKey> list_bundles(const std::string& spool) {
  std::vector<RunKey> runs;
  for (const std::string& name :
       os::list_directory(spool + "/outbox").value_or(std::vector<std::string>{})) {
    const std::vector<std::string_view> parts = split(name, '.');
    const std::optional<std::uint64_t> job = parse_unsigned(parts.front());
    const std::optional<std::uint64_t> attempt = parse_unsigned(parts.back());
    if (parts.size() == 2 && job && attempt) {
      runs.push_back({JobId{*job}, static_cast<Attempt>(*attempt)});
    }
  }
  return runs;
}

Result<void> create_for_owner(const std::string& path, const User& owner, std::string_view bytes) {
  if (Result<void> written = os::write_file(path, bytes, 0600); !written) return written;
  return give(path, owner);
}

Result<void> create_bundle(const Bundle& bundle, const Ticket& ticket,
                           const std::vector<JobStream>& streams) {
  const User& owner = ticket.consignment.owner;
  (void)make_folder(os::parent_path(bundle.folder),
                    kPassable);  // The next call tells of a failure.
  Result<void> made = make_folder(bundle.folder, kPassable);
  if (made) made = make_folder(bundle.files(), 0700);
  if (made) made = give(bundle.files(), owner);
  for (const JobStream stream : streams) {
    if (made) made = create_for_owner(bundle.stream(stream), owner, "");
  }
  if (!made) return made;
  return os::write_file(bundle.ticket(), codec::encode(ticket), 0600);
}

Result<Ticket> read_ticket(const Bundle& bundle) {
  const Result<std::string> bytes = os::read_file(bundle.ticket());
  if (!bytes) return pass_on(bytes);
  if (bytes->empty()) return fail(ErrorKind::NotFound, "{} is empty", bundle.ticket());
  Result<Ticket> ticket = codec::decode<Ticket>(*bytes);
  if (!ticket) return fail(ErrorKind::System, "{} is damaged", bundle.ticket());
  return ticket;
}

void remove_bundle(const Bundle& bundle) {
  for (const std::string& path : {bundle.ticket(), bundle.input(), bundle.stream(JobStream::Output),
                                  bundle.stream(JobStream::Error), bundle.end_mark()}) {
    ::unlink(path.c_str());
  }
  ::rmdir(bundle.files().c_str());
  ::rmdir(bundle.folder.c_str());
}

}  // namespace rota::node
