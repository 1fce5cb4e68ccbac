#include "launch/pmix/service.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <set>

#include "launch/mpi/pmi_server.h"
#include "launch/pmix/pmix_server.h"
#include "launch/pmix/relay.h"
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

class Service {
 public:
  Service(wire::FrameSocket& line, Setup setup)
      : line_(line),
        setup_(std::move(setup)),
        exchange_([this](const std::string& bytes) { over_ = over_ || !line_.send(bytes); }),
        relay_(kPmixListener, setup_.space(), [this] { return pmix_port(); }),
        hung_up_(setup_.offer.pmi ? setup_.layout.tasks[setup_.node] : 0) {}

  void run() {
    os::PollSet events;
    for (receive(); !over_; receive()) {
      events.watch(line_.descriptor(), POLLIN, [] {});
      if (setup_.offer.pmix) relay_.watch(events);
      if (pmix_) pmix_->watch(events);
      for (std::size_t local = 0; local < hung_up_.size(); ++local) {
        if (!hung_up_[local])
          events.watch(pmi_socket(local), POLLIN, [this, local] { read_pmi(local); });
      }
      events.wait();
    }
    ::alarm(5);  // The job may be waiting for this process to end.
  }

 private:
  static int pmi_socket(std::size_t local) { return kFirstPmiSocket + static_cast<int>(local); }

  // The first call waits for a call on every node, to learn which of them are one machine.
  const World* on_call(Protocol protocol) {
    if (called_.insert(protocol).second) exchange_.tell(Calling{protocol});
    if (world_) return world_.get();
    exchange_.gather({.topic = "machines", .bytes = machine_identity()},
                     [this](const std::vector<std::string>& identities) {
                       world_ = std::make_unique<World>(setup_, identities);
                     });
    while (!world_ && !over_) {
      const Result<std::string> frame = line_.receive();
      over_ = !frame;
      if (frame) take(*frame);
    }
    return world_.get();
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
    if (over_ || on_call(Protocol::Pmix) == nullptr || pmix() == nullptr) return std::nullopt;
    return pmix_->port();
  }

  void read_pmi(std::size_t local) {
    std::array<char, 4096> block{};
    const ssize_t count = ::recv(pmi_socket(local), block.data(), block.size(), MSG_DONTWAIT);
    hung_up_[local] = count == 0 || (count < 0 && errno != EAGAIN);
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
  std::vector<bool> hung_up_;
  std::set<Protocol> called_;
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
