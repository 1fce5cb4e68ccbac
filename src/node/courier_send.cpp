// The sending courier. See node/courier.h.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <span>

#include "node/as_owner.h"
#include "node/courier.h"
#include "node/root/seal.h"
#include "node/stage_out.h"
#include "os/files.h"
#include "wire/frame_socket.h"

namespace rota::node {
namespace {

constexpr Duration kDiscardTime = std::chrono::minutes{1};

struct Entry {
  std::string path;
  OpenFile file;
};

// A folder comes before what it holds.
void list_entries(const std::string& folder, const std::string& prefix, std::vector<Entry>& found) {
  for (const std::string& name : os::list_directory(folder).value_or(std::vector<std::string>{})) {
    const std::string path = compose("{}/{}", folder, name);
    struct stat status {};
    if (::lstat(path.c_str(), &status) != 0) continue;
    found.push_back({path, {prefix + name, status.st_mode}});
    if (S_ISDIR(status.st_mode)) list_entries(path, compose("{}{}/", prefix, name), found);
  }
}

std::vector<Entry> entries_of(const Bundle& bundle) {
  std::vector<Entry> entries;
  list_entries(bundle.files(), "", entries);
  return entries;
}

Result<void> empty_files(const Bundle& bundle) {
  const std::vector<Entry> entries = entries_of(bundle);
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    (void)std::remove(entry->path.c_str());
  }
  return {};
}

Result<std::string> read_at(int file, std::uint64_t offset, std::size_t size) {
  std::string bytes(size, '\0');
  const ssize_t count = ::pread(file, bytes.data(), size, static_cast<off_t>(offset));
  if (count < 0) return fail_errno("cannot read the node's copy");
  bytes.resize(static_cast<std::size_t>(count));
  return bytes;
}

bool starts_with_extent(int file, std::uint64_t size, const Extent& extent) {
  const std::size_t tail = extent.tail.size();
  return extent.size <= size && tail <= extent.size &&
         read_at(file, extent.size - tail, tail).value_or("") == extent.tail;
}

class Sender {
 public:
  Sender(wire::FrameSocket& peer, const Bundle& bundle, Round round)
      : peer_(peer), bundle_(bundle), round_(round) {}

  // What cannot be delivered does not hold up the rest.
  Result<void> run(const Consignment& consignment) {
    if (const auto admitted = exchange(encode_consignment(consignment)); !admitted) {
      return pass_on(admitted);
    }
    for (const JobStream stream : {JobStream::Output, JobStream::Error}) {
      const std::string path = bundle_.stream(stream);
      if (::access(path.c_str(), F_OK) == 0) note(send(path, OpenStream{stream}));
    }
    if (round_ == Round::Last) send_files();
    return verdict_;
  }

 private:
  void note(Result<void> result) {
    if (verdict_) verdict_ = std::move(result);
  }

  Result<Extent> exchange(const std::string& frame) {
    const Result<void> sent = peer_.send(frame);
    const Result<std::string> answer = sent ? peer_.receive() : pass_on(sent);
    if (!answer) return fail(ErrorKind::Unavailable, "its agent does not answer");
    return decode_answer(*answer);
  }

  Result<void> tell(const DeliveryStep& step) {
    const Result<Extent> answer = exchange(encode_step(step));
    if (!answer) return pass_on(answer);
    return {};
  }

  void send_files() {
    const std::vector<Entry> entries = entries_of(bundle_);
    for (std::span<const Entry> rest{entries}; !rest.empty();) {
      const std::size_t count = std::min(rest.size(), kMostUnsettled);
      send_batch(rest.first(count));
      rest = rest.subspan(count);
    }
  }

  // A file that has arrived goes, so that no later round undoes what its owner has done to it.
  void send_batch(std::span<const Entry> entries) {
    std::vector<std::string> arrived;
    for (const Entry& entry : entries) {
      if (S_ISDIR(entry.file.mode)) note(tell(entry.file));
      if (!S_ISREG(entry.file.mode) || entry.path.ends_with(kDraftName)) continue;
      Result<void> sent = send(entry.path, entry.file);
      if (sent) arrived.push_back(entry.path);
      note(std::move(sent));
    }
    if (Result<void> settled = tell(Settle{}); !settled) return note(std::move(settled));
    for (const std::string& path : arrived) ::unlink(path.c_str());
  }

  Result<void> send(const std::string& path, const DeliveryStep& opening) {
    const Result<os::Descriptor> file = os::open_file(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
    if (!file) return pass_on(file);
    const Result<Extent> there = exchange(encode_step(opening));
    if (!there) return pass_on(there);
    const auto size =
        static_cast<std::uint64_t>(std::max<off_t>(::lseek(file->get(), 0, SEEK_END), 0));
    // A stream that a power cut left shorter than its copy would be taken for a rewritten one.
    if (round_ == Round::Interim) ::fdatasync(file->get());
    std::uint64_t offset = there->size;
    if (!starts_with_extent(file->get(), size, *there)) {
      if (Result<void> rewound = tell(Rewind{}); !rewound) return rewound;
      offset = 0;
    }
    while (offset < size) {
      auto bytes =
          read_at(file->get(), offset, std::min<std::uint64_t>(size - offset, kChunkBytes));
      if (!bytes) return pass_on(bytes);
      if (bytes->empty()) break;
      offset += bytes->size();
      if (Result<void> taken = tell(Chunk{std::move(*bytes)}); !taken) return taken;
    }
    return tell(Close{});
  }

  wire::FrameSocket& peer_;
  const Bundle& bundle_;
  Round round_;
  Result<void> verdict_;
};

// The job will be reported as ended, so what has to wait here must survive a power cut.
void sync_owners_part(const Bundle& bundle) {
  for (const Entry& entry : entries_of(bundle)) {
    if (S_ISREG(entry.file.mode) || S_ISDIR(entry.file.mode)) (void)os::sync_path(entry.path);
  }
  for (const std::string& path :
       {bundle.files(), bundle.stream(JobStream::Output), bundle.stream(JobStream::Error)}) {
    (void)os::sync_path(path);
  }
}

Result<void> carry(wire::FrameSocket& peer, const Bundle& bundle, const Consignment& consignment,
                   Round round) {
  Result<void> sent = Sender{peer, bundle, round}.run(consignment);
  if (round != Round::Last) return sent;
  if (sent) return empty_files(bundle);
  sync_owners_part(bundle);
  return sent;
}

Result<void> run_round(const Bundle& bundle, Round round) {
  const Result<Ticket> ticket = read_ticket(bundle);
  if (!ticket) return pass_on(ticket);
  const Consignment& consignment = ticket->consignment;
  if (ticket->lent && round != Round::Interim) {
    if (Result<void> taken = reclaim_bundle(bundle, consignment.owner); !taken) return taken;
  }
  if (round == Round::Discard) {
    Result<void> emptied = as_owner(
        consignment.owner, [&] { return empty_files(bundle); }, kDiscardTime);
    if (emptied) remove_bundle(bundle);
    return emptied;
  }
  wire::FrameSocket peer{kPeerDescriptor};
  Result<void> carried = as_owner(
      consignment.owner, [&] { return carry(peer, bundle, consignment, round); }, kWindingUpTime,
      kPeerDescriptor);
  const bool delivered = carried && round == Round::Last;
  if (delivered) remove_bundle(bundle);
  for (const std::string& path : {bundle.ticket(), bundle.folder}) (void)os::sync_path(path);
  // Were the bundle to come back after the receiver has forgotten it, it would arrive twice.
  const Result<void> synced = os::sync_path(os::parent_path(bundle.folder));
  if (delivered && synced && peer.send(encode_step(Farewell{}))) (void)peer.receive(kWindingUpTime);
  return carried;
}

}  // namespace

void send_bundle(const Bundle& bundle, Round round) {
  Answer verdict;
  if (const Result<void> done = run_round(bundle, round); !done) verdict.error = done.error();
  (void)wire::FrameSocket{kAgentDescriptor}.send(encode_answer(verdict));
}

}  // namespace rota::node
