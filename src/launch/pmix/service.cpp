#include "launch/pmix/service.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <set>
#include <span>

#include "launch/mpi/pmi_server.h"
#include "launch/pmix/pmix_server.h"
#include "launch/pmix/relay.h"
#include "model/text.h"
#include "os/files.h"
#include "os/machine.h"
#include "wire/frame_socket.h"

namespace rota::launch::mpi {
namespace {

// Equal for two services if their ranks can share memory and a loopback interface.
std::string machine_identity() {
  std::string identity = os::boot_id() + os::host_name();
  for (const char* path :
       {"/proc/self/ns/net", "/proc/self/ns/ipc", "/proc/self/ns/pid", "/dev/shm"}) {
    struct stat status {};
    ::stat(path, &status);
    identity += compose(" {}:{}", status.st_dev, status.st_ino);
  }
  return identity;
}

// In MPI_Finalize, MPICH 4.0 over UCX enters a barrier while other ranks still wait for it to
// acknowledge their last messages, and over TCP they then wait for ever. Later releases have
// dropped that barrier, so a rank that is held in it this long is let through.
constexpr Duration kLastBarrierPatience{500};

bool has_faulty_finalize(pid_t rank) {
  const std::string maps = os::read_file(compose("/proc/{}/maps", rank)).value_or("");
  const auto has = [&maps](std::string_view name) { return maps.find(name) != std::string::npos; };
  return has("/libucp.so") && (has("/libmpich.so.12.2.") || has("/libmpi.so.12.2."));
}

// As recv(), and notes who wrote.
ssize_t receive_from(int socket, std::span<char> room, pid_t& writer) {
  iovec piece{room.data(), room.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
  msghdr message{.msg_iov = &piece,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t count = ::recvmsg(socket, &message, MSG_DONTWAIT);
  cmsghdr* header = count > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (header != nullptr && header->cmsg_type == SCM_CREDENTIALS) {
    ucred credentials{};
    std::memcpy(&credentials, CMSG_DATA(header), sizeof credentials);
    writer = credentials.pid;
  }
  return count;
}

class Service {
 public:
  Service(wire::FrameSocket& line, Setup setup)
      : line_(line),
        setup_(std::move(setup)),
        exchange_([this](const std::string& bytes) { over_ = over_ || !line_.send(bytes); }),
        relay_(kPmixListener, setup_.space(), [this] { return pmix_port(); }),
        callers_(setup_.offer.pmi ? setup_.layout.tasks[setup_.node] : 0) {
    const int on = 1;
    for (std::size_t local = 0; local < callers_.size(); ++local)
      ::setsockopt(pmi_socket(local), SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
  }

  void run() {
    os::PollSet events;
    for (receive(); !over_; receive()) {
      events.watch(line_.descriptor(), POLLIN, [] {});
      if (setup_.offer.pmix) relay_.watch(events);
      if (pmix_) pmix_->watch(events);
      for (std::size_t local = 0; local < callers_.size(); ++local) watch_pmi(events, local);
      events.wait();
    }
    ::alarm(5);  // The job may be waiting for this process to end.
  }

 private:
  struct PmiCaller {
    pid_t process = 0;
    std::optional<os::Instant> look_at;  // Whether it is stuck.
    bool hung_up = false;
  };

  static int pmi_socket(std::size_t local) { return kFirstPmiSocket + static_cast<int>(local); }

  // The first call waits for a call on every node, to learn which of them are one machine.
  const World* on_call(Protocol protocol) {
    if (called_.insert(protocol).second) exchange_.tell(Calling{protocol});
    if (world_) return world_.get();
    const auto identities = await({.topic = "machines", .bytes = machine_identity()});
    if (!over_) world_ = std::make_unique<World>(setup_, identities);
    if (identities.size() == 1) exchange_.work_alone();
    return world_.get();
  }

  std::vector<std::string> await(Contribution part) {
    const auto parts = std::make_shared<std::vector<std::string>>();
    exchange_.gather(std::move(part),
                     [parts](std::vector<std::string> all) { *parts = std::move(all); });
    while (parts->empty() && !over_) {
      const Result<std::string> frame = line_.receive();
      over_ = !frame;
      if (frame) take(*frame);
    }
    return *parts;
  }

  PmiServer& pmi() {
    const auto send = [](std::size_t local, const std::string& bytes) {
      // A rank waits for each answer, so one that lets its socket fill up is not listening.
      ::send(pmi_socket(local), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    };
    if (!pmi_) pmi_ = std::make_unique<PmiServer>(*world_, exchange_, send);
    return *pmi_;
  }

  PmixServer* pmix() {
    if (std::exchange(pmix_tried_, true)) return pmix_.get();
    Result<std::unique_ptr<PmixServer>> started = PmixServer::start(*world_, exchange_);
    if (started) {
      pmix_ = std::move(*started);
    } else {
      exchange_.tell(Broken{started.error().message});
    }
    return pmix_.get();
  }

  std::optional<std::uint16_t> pmix_port() {
    if (pmix_ && world_->size() == 1) pmix_->expect_all_ranks();
    if (port_ || over_ || on_call(Protocol::Pmix) == nullptr) return port_;
    const std::vector<std::uint32_t> siblings = world_->sibling_nodes();
    if (siblings.front() == setup_.node) {
      if (pmix() == nullptr) return std::nullopt;
      port_ = pmix_->port();
    }
    if (siblings.size() == 1) return port_;
    const std::vector<std::string> ports = await({.topic = compose("port {}", siblings.front()),
                                                  .nodes = siblings,
                                                  .bytes = std::to_string(port_.value_or(0))});
    if (!over_) port_ = static_cast<std::uint16_t>(parse_unsigned(ports.front()).value_or(0));
    return port_;
  }

  void watch_pmi(os::PollSet& events, std::size_t local) {
    PmiCaller& caller = callers_[local];
    if (caller.hung_up) return;
    events.watch(pmi_socket(local), POLLIN, [this, local] { read_pmi(local); });
    if (!caller.look_at || !pmi_ || !pmi_->waits_after_start(local)) return;
    events.at(*caller.look_at, [this, &caller, local] {
      caller.look_at.reset();
      if (world_->first_nodes.size() > 1 && has_faulty_finalize(caller.process))
        pmi_->release(local);
    });
  }

  void read_pmi(std::size_t local) {
    PmiCaller& caller = callers_[local];
    std::array<char, 4096> block{};
    const ssize_t count = receive_from(pmi_socket(local), block, caller.process);
    caller.hung_up = count == 0 || (count < 0 && errno != EAGAIN);
    caller.look_at = os::Clock::now() + kLastBarrierPatience;
    if (count > 0 && !over_ && on_call(Protocol::Pmi) != nullptr)
      pmi().on_bytes(local, {block.data(), static_cast<std::size_t>(count)});
  }

  void receive() {
    while (!over_) {
      const Result<std::optional<std::string>> frame = line_.try_receive();
      over_ = !frame;
      const std::optional<std::string> bytes = frame.value_or(std::nullopt);
      if (!bytes) return;
      take(*bytes);
    }
  }

  void take(std::string_view frame) {
    Result<Note> note = decode_note(frame);
    if (!note) return exchange_.tell(Broken{note.error().message});
    if (auto* gathered = std::get_if<Gathered>(&*note)) exchange_.on_gathered(std::move(*gathered));
    auto* letter = std::get_if<Letter>(&*note);
    if (letter == nullptr || !world_) return;
    if (letter->kind == Letter::Kind::Attribute)
      return pmi().set_node_attribute(letter->name, letter->bytes);
    if (pmix() != nullptr) pmix_->on_letter(std::move(*letter));
  }

  wire::FrameSocket& line_;
  Setup setup_;
  Exchange exchange_;
  std::unique_ptr<World> world_;
  std::unique_ptr<PmiServer> pmi_;
  std::unique_ptr<PmixServer> pmix_;
  Relay relay_;  // Its connections close before the server does.
  std::vector<PmiCaller> callers_;
  std::set<Protocol> called_;
  std::optional<std::uint16_t> port_;  // Of this machine's PMIx server.
  bool pmix_tried_ = false;
  bool over_ = false;
};

}  // namespace

Result<void> serve_ranks() {
  wire::FrameSocket line{kLine};
  const Result<std::string> frame = line.receive();
  if (!frame) return pass_on(frame);
  Result<Setup> setup = decode_setup(*frame);
  if (!setup) return pass_on(setup);
  Service{line, std::move(*setup)}.run();
  return {};
}

}  // namespace rota::launch::mpi
