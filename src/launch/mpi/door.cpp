#include "launch/mpi/door.h"

#include <netinet/in.h>
#include <pmix_version.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "launch/cpu_binding.h"
#include "model/text.h"
#include "os/files.h"
#include "os/unix_socket.h"

namespace rota::launch::mpi {
namespace {

// Clear of the numbers that scripts choose for their own files.
constexpr int kTaskPmiSocket = 61;

// What PMIx_server_setup_fork() would give, had the server been started already. A client speaks
// the newest dialect for which it finds an address.
Environment pmix_client_variables(const Setup& setup, std::uint16_t port) {
  Environment variables = {"PMIX_NAMESPACE=" + setup.space(),
                           compose("PMIX_VERSION={}.{}.{}", PMIX_VERSION_MAJOR, PMIX_VERSION_MINOR,
                                   PMIX_VERSION_RELEASE),
                           "PMIX_SECURITY_MODE=native", "PMIX_GDS_MODULE=hash",
                           "PMIX_BFROP_BUFFER_TYPE=PMIX_BFROP_BUFFER_NON_DESC"};
  constexpr long kBuilt = PMIX_VERSION_MAJOR * 10 + std::min<long>(PMIX_VERSION_MINOR, 9);
  for (const int dialect : {20, 21, 30, 40, 41}) {
    if (dialect > kBuilt) break;
    variables.push_back(compose("PMIX_SERVER_URI{}={}.{};tcp4://127.0.0.1:{}",
                                dialect % 10 == 0 ? dialect / 10 : dialect, setup.public_name(),
                                setup.node, port));
  }
  return variables;
}

// Open MPI's ranks spin while they wait, unless their launcher tells them that CPUs are short.
bool must_yield(const JobSite& site, const Setup& setup, const Payload& context) {
  const bool chosen = std::any_of(
      context.environment.begin(), context.environment.end(),
      [](std::string_view entry) { return entry.starts_with("OMPI_MCA_mpi_yield_when_idle="); });
  const std::uint32_t tasks =
      site.one_machine ? setup.layout.task_count() : setup.layout.tasks[setup.node];
  return !chosen && tasks > own_cpus().size();
}

}  // namespace

Door::Door(const JobSite& site, Containment& containment, const Start& order, Report report)
    : site_(site),
      containment_(containment),
      report_(std::move(report)),
      setup_{site.job().id, order.layout, site.launch.node_names,
             static_cast<std::uint32_t>(site.launch.node_index), order.mpi} {
  // No more, since the user's LD_LIBRARY_PATH may lead to another libpmix.
  if (!site.scratch.empty()) context_.environment.push_back("TMPDIR=" + site.scratch);
  if (order.mpi.pmix && must_yield(site, setup_, order.context))
    pmix_variables_.emplace_back("OMPI_MCA_mpi_yield_when_idle=1");
}

Result<void> Door::listen() {
  os::Descriptor listener{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!listener || ::bind(listener.get(), generic, size) != 0 ||
      ::listen(listener.get(), SOMAXCONN) != 0 ||
      ::getsockname(listener.get(), generic, &size) != 0) {
    return fail(ErrorKind::System,
                "cannot listen on 127.0.0.1 for PMIx: {}; bring that address up, or use --mpi=none",
                std::strerror(errno));
  }
  listener_ = std::move(listener);
  pmix_variables_ =
      overlay(std::move(pmix_variables_), pmix_client_variables(setup_, ntohs(address.sin_port)));
  return {};
}

Result<os::Descriptor> Door::admit(std::uint32_t rank, TaskPlan& plan) {
  Environment& variables = plan.variables;
  if (setup_.offer.pmix) {
    if (Result<void> open = listener_ ? Result<void>{} : listen(); !open) return pass_on(open);
    variables.insert(variables.end(), pmix_variables_.begin(), pmix_variables_.end());
    variables.push_back(compose("PMIX_RANK={}", rank));
  }
  if (!setup_.offer.pmi) return os::Descriptor{};
  auto ends = os::make_socket_pair();
  if (!ends) return pass_on(ends);
  sockets_.push_back(std::move(ends->first));
  hung_up_.push_back(false);
  plan.inherited.push_back({ends->second.get(), kTaskPmiSocket});
  variables.push_back(compose("PMI_FD={}", kTaskPmiSocket));
  variables.push_back(compose("PMI_RANK={}", rank));
  variables.push_back(compose("PMI_SIZE={}", setup_.layout.task_count()));
  return std::move(ends->second);
}

Result<void> Door::start_service() {
  if (setup_.offer.pmi && sockets_.size() != setup_.layout.tasks[setup_.node])
    return fail("some of its tasks did not start");
  const Result<std::string> program = os::program_beside_this("rota-mpi");
  if (!program) return pass_on(program);
  auto line = os::make_socket_pair();
  if (!line) return pass_on(line);
  Result<os::Descriptor> last_words = os::memory_file("rota-mpi");
  if (!last_words) return pass_on(last_words);
  TaskPlan plan{.owner = site_.job().owner,
                .context = context_,
                .command = {*program},
                .noun = "program",
                .directory = "/",
                .streams = StandardDescriptors{-1, -1, last_words->get()},
                .inherited = {{line->second.get(), kLine}}};
  if (listener_) plan.inherited.push_back({listener_.get(), kPmixListener});
  int target = kFirstPmiSocket;
  for (const os::Descriptor& socket : sockets_) plan.inherited.push_back({socket.get(), target++});
  Result<StartedTask> started = start_task(containment_, plan);
  if (!started) return pass_on(started);
  service_ = std::move(*started);
  last_words_ = std::move(*last_words);
  line_.emplace(line->first.release());
  line_->queue(encode_setup(setup_));
  return {};
}

// The sockets stay open here. Were the service to fail, a caller then waits to be killed, where
// Open MPI would take a closed socket to mean that it is alone.
void Door::on_call() {
  if (std::exchange(called_, true)) return;
  if (const Result<void> started = start_service(); !started)
    report_broken(started.error().message);
}

void Door::report_broken(const std::string& reason) { report_({encode_note(Broken{reason})}); }

void Door::deliver(const MpiNote& note) {
  on_call();
  if (line_) line_->queue(note.bytes);
}

void Door::watch_callers(os::PollSet& events) {
  if (listener_) events.watch(listener_.get(), POLLIN, [this] { on_call(); });
  for (std::size_t local = 0; local < sockets_.size(); ++local) {
    if (hung_up_[local]) continue;
    events.watch(sockets_[local].get(), POLLIN, [this, local] {
      char first = 0;
      const ssize_t count = ::recv(sockets_[local].get(), &first, 1, MSG_PEEK | MSG_DONTWAIT);
      if (count > 0) return on_call();
      hung_up_[local] = count == 0 || errno != EAGAIN;
    });
  }
}

void Door::watch(os::PollSet& events, bool congested) {
  if (!called_) watch_callers(events);
  if (!line_) return;
  (void)line_->flush();  // A failure shows in reading too.
  const int wanted = (congested ? 0 : POLLIN) | (line_->unsent_bytes() > 0 ? POLLOUT : 0);
  events.watch(line_->descriptor(), wanted, [this] { receive(); });
}

void Door::receive() {
  // More than the socket holds, and yet an end.
  constexpr std::size_t kMostAtOnce = std::size_t{32} << 20U;
  for (std::size_t taken = 0; line_ && taken < kMostAtOnce;) {
    Result<std::optional<std::string>> frame = line_->try_receive();
    if (!frame) return line_.reset();
    std::optional<std::string>& bytes = *frame;
    if (!bytes) return;
    taken += bytes->size() + 256;
    if (bytes->size() <= kLargestNote) report_({std::move(*bytes)});
  }
}

bool Door::on_exit(pid_t process, ExitStatus exit) {
  if (service_.process != process) return false;
  service_.process = 0;
  receive();
  if (const std::optional<Error> failure = service_.start_failure()) {
    report_broken(failure->message + "; have an admin install it there");
    return true;
  }
  std::array<char, 512> words{};
  const ssize_t count = ::pread(last_words_.get(), words.data(), words.size(), 0);
  const std::string_view said =
      trim({words.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))});
  report_broken(compose("rota-mpi ended with status {}{}{}", exit.shell_status(),
                        said.empty() ? "" : ": ", said));
  return true;
}

}  // namespace rota::launch::mpi
