#include "launch/pmix/pmix_server.h"

#include <pmix_server.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <span>

#include "launch/pmix/job_facts.h"
#include "model/text.h"
#include "os/files.h"
#include "os/folder_tree.h"

namespace rota::launch::mpi {
namespace {

PmixServer* the_server = nullptr;  // libpmix's calls carry no pointer of the caller's.

Result<void> checked(pmix_status_t status, std::string_view attempt) {
  if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) return {};
  return fail(ErrorKind::System, "libpmix cannot {}: {}", attempt, PMIx_Error_string(status));
}

pmix_proc_t process_named(const World& world, std::uint32_t rank) {
  pmix_proc_t process{.rank = rank};
  world.setup.space().copy(process.nspace, PMIX_MAX_NSLEN);
  return process;
}

// libpmix reads the bytes later, and says when it has.
void hand_over(pmix_modex_cbfunc_t callback, void* context, std::string bytes) {
  auto* kept = new std::string(std::move(bytes));
  callback(
      PMIX_SUCCESS, kept->empty() ? nullptr : kept->data(), kept->size(), context,
      [](void* released) { delete static_cast<std::string*>(released); }, kept);
}

std::string copy_of(const char* data, std::size_t size) {
  return data == nullptr ? std::string{} : std::string{data, size};
}

}  // namespace

// These run in libpmix's thread.
struct Upcalls {
  // Empty is all of them. Fails for a process of another step.
  static std::optional<std::vector<std::uint32_t>> ranks_of(std::span<const pmix_proc_t> named) {
    const World& world = the_server->world_;
    const std::string space = world.setup.space();
    std::vector<std::uint32_t> ranks;
    bool all = false;
    for (const pmix_proc_t& process : named) {
      const bool wildcard = process.rank == PMIX_RANK_WILDCARD;
      if (space != process.nspace || (!wildcard && process.rank >= world.size()))
        return std::nullopt;
      all = all || wildcard;
      ranks.push_back(process.rank);
    }
    if (all) ranks.clear();
    return ranks;
  }

  static pmix_status_t tell_first(Note note, pmix_op_cbfunc_t callback, void* context) {
    the_server->post([note = std::move(note), callback, context] {
      the_server->exchange_.tell(note);
      if (callback != nullptr) callback(PMIX_SUCCESS, context);
    });
    return PMIX_SUCCESS;
  }

  static pmix_status_t refuse(const pmix_proc_t* process, const char* call) {
    tell_first(Unsupported{process->rank, call}, nullptr, nullptr);
    return PMIX_ERR_NOT_SUPPORTED;
  }

  static pmix_status_t fence(const pmix_proc_t* processes, std::size_t count,
                             const pmix_info_t* /*hints*/, std::size_t /*hint_count*/, char* data,
                             std::size_t size, pmix_modex_cbfunc_t callback, void* context) {
    std::optional<std::vector<std::uint32_t>> ranks = ranks_of({processes, count});
    if (!ranks) return PMIX_ERR_NOT_SUPPORTED;
    the_server->post([ranks = std::move(*ranks), bytes = copy_of(data, size), callback, context] {
      the_server->fence(ranks, bytes, [callback, context](std::string all) {
        hand_over(callback, context, std::move(all));
      });
    });
    return PMIX_SUCCESS;
  }

  static pmix_status_t connect(const pmix_proc_t* processes, std::size_t count,
                               const pmix_info_t* /*hints*/, std::size_t /*hint_count*/,
                               pmix_op_cbfunc_t callback, void* context) {
    std::optional<std::vector<std::uint32_t>> ranks = ranks_of({processes, count});
    if (!ranks) return PMIX_ERR_NOT_SUPPORTED;
    the_server->post([ranks = std::move(*ranks), callback, context] {
      the_server->fence(
          ranks, "", [callback, context](const std::string&) { callback(PMIX_SUCCESS, context); });
    });
    return PMIX_SUCCESS;
  }

  static pmix_status_t fetch(const pmix_proc_t* process, const pmix_info_t* /*hints*/,
                             std::size_t /*hint_count*/, pmix_modex_cbfunc_t callback,
                             void* context) {
    const std::optional<std::vector<std::uint32_t>> ranks = ranks_of({process, 1});
    if (!ranks || ranks->empty()) return PMIX_ERR_NOT_FOUND;
    the_server->post([rank = process->rank, callback, context] {
      the_server->fetch(rank, [callback, context](std::optional<std::string> bytes) {
        if (bytes) return hand_over(callback, context, std::move(*bytes));
        callback(PMIX_ERR_NOT_FOUND, nullptr, 0, context, nullptr, nullptr);
      });
    });
    return PMIX_SUCCESS;
  }

  // `context` is the Letter that asked, made with new.
  static void answer_fetch(pmix_status_t status, char* data, std::size_t size, void* context) {
    const std::unique_ptr<Letter> asked{static_cast<Letter*>(context)};
    tell_first(Letter{status == PMIX_SUCCESS ? Letter::Kind::Fetched : Letter::Kind::NotFetched,
                      asked->to, asked->from, asked->rank, "", copy_of(data, size)},
               nullptr, nullptr);
  }

  static pmix_server_module_t module() {
    pmix_server_module_t calls{};
    calls.client_connected = [](const pmix_proc_t* process, void*, auto callback, void* context) {
      return tell_first(Joined{process->rank}, callback, context);
    };
    calls.client_finalized = [](const pmix_proc_t* process, void*, auto callback, void* context) {
      the_server->post([rank = process->rank, callback, context] {
        the_server->leave(rank, [callback, context] { callback(PMIX_SUCCESS, context); });
      });
      return PMIX_SUCCESS;
    };
    calls.abort = [](const pmix_proc_t* process, void*, int code, const char*, pmix_proc_t*,
                     std::size_t, auto callback, void* context) {
      // The end of another node's rank could overtake this news, so that one waits to be killed.
      const std::vector<std::uint32_t>& own = the_server->world_.own_ranks;
      const bool is_own = std::binary_search(own.begin(), own.end(), process->rank);
      return tell_first(Aborted{process->rank, code}, is_own ? callback : nullptr, context);
    };
    calls.fence_nb = fence;
    calls.direct_modex = fetch;
    calls.connect = calls.disconnect = connect;
    calls.publish = [](const pmix_proc_t* process, auto...) {
      return refuse(process, Unsupported::kNames);
    };
    calls.lookup = [](const pmix_proc_t* process, auto...) {
      return refuse(process, Unsupported::kNames);
    };
    calls.spawn = [](const pmix_proc_t* process, auto...) {
      return refuse(process, Unsupported::kSpawn);
    };
    // Only if this is set does libpmix take the ranks' lists of files to remove.
    calls.job_control = [](auto...) -> pmix_status_t { return PMIX_ERR_NOT_SUPPORTED; };
    return calls;
  }
};

Result<std::unique_ptr<PmixServer>> PmixServer::start(const World& world, Exchange& exchange) {
  std::unique_ptr<PmixServer> server{new PmixServer{world, exchange}};
  the_server = server.get();
  server->bell_.reset(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!server->bell_) return fail_errno("cannot make an event descriptor");
  for (const auto stage : {&PmixServer::make_folder, &PmixServer::start_library,
                           &PmixServer::register_ranks, &PmixServer::learn_port}) {
    if (const Result<void> done = (*server.*stage)(); !done) return pass_on(done);
  }
  return server;
}

PmixServer::~PmixServer() {
  if (started_) PMIx_server_finalize();
  std::uint64_t freed = 0;
  if (!folder_.empty()) (void)os::remove_tree(folder_, SIZE_MAX, freed);
}

Result<void> PmixServer::make_folder() {
  const char* temporary = std::getenv("TMPDIR");
  std::string name = compose("{}/{}-XXXXXX", temporary != nullptr ? temporary : "/tmp",
                             world_.setup.public_name());
  if (::mkdtemp(name.data()) == nullptr) return fail_errno("cannot make the folder " + name);
  folder_ = name;
  return {};
}

Result<void> PmixServer::start_library() {
  // As the tasks were told. Shared memory would tie their libpmix to the release of this one.
  ::setenv("PMIX_MCA_gds", "hash", 1);
  ::setenv("PMIX_MCA_psec", "native", 1);
  InfoList settings;
  settings.add_text(PMIX_SERVER_NSPACE, world_.setup.public_name());
  settings.add_rank(PMIX_SERVER_RANK, world_.setup.node);
  settings.add_text(PMIX_HOSTNAME, world_.machine_names[world_.own_machine()]);
  for (const char* key : {PMIX_SERVER_TMPDIR, PMIX_SYSTEM_TMPDIR}) settings.add_text(key, folder_);
  settings.add_flag(PMIX_TCP_DISABLE_IPV6, true);
#ifdef PMIX_SERVER_SHARE_TOPOLOGY
  settings.add_flag(PMIX_SERVER_SHARE_TOPOLOGY, true);  // Or every rank explores the machine.
#endif
  static pmix_server_module_t calls = Upcalls::module();
  Result<void> started =
      checked(PMIx_server_init(&calls, settings.data(), settings.size()), "start");
  started_ = started.has_value();
  return started;
}

void PmixServer::expect_all_ranks() {
  InfoList settings;
  settings.add_flag(PMIX_REGISTER_NODATA, true);
  PMIx_server_register_nspace(process_named(world_, 0).nspace,
                              static_cast<int>(world_.machine_ranks.size()), settings.data(),
                              settings.size(), nullptr, nullptr);
}

Result<void> PmixServer::register_ranks() {
  // Apart from the server's files, since a rank has its folder removed when it ends.
  const std::string ranks_folder = folder_ + "/ranks";
  if (Result<void> made = os::make_directories(ranks_folder); !made) return made;
  Result<InfoList> facts = describe_step(world_, ranks_folder);
  if (!facts) return pass_on(facts);
  // Without a callback, these wait.
  Result<void> done =
      checked(PMIx_server_register_nspace(process_named(world_, 0).nspace,
                                          static_cast<int>(world_.machine_ranks.size()),
                                          facts->data(), facts->size(), nullptr, nullptr),
              "register the step");
  for (const std::uint32_t rank : world_.machine_ranks) {
    if (!done) break;
    const pmix_proc_t process = process_named(world_, rank);
    done = checked(
        PMIx_server_register_client(&process, ::geteuid(), ::getegid(), nullptr, nullptr, nullptr),
        "register a rank");
  }
  return done;
}

Result<void> PmixServer::learn_port() {
  const pmix_proc_t process = process_named(world_, world_.machine_ranks.front());
  char** variables = nullptr;
  Result<void> given = checked(PMIx_server_setup_fork(&process, &variables), "name its address");
  for (char** entry = variables; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("PMIX_SERVER_URI") && text.find("://127.0.0.1:") != std::string::npos) {
      port_ =
          static_cast<std::uint16_t>(parse_unsigned(text.substr(text.rfind(':') + 1)).value_or(0));
    }
    std::free(*entry);  // NOLINT(*-no-malloc): libpmix's.
  }
  std::free(variables);  // NOLINT(*-no-malloc)
  if (given && port_ == 0) return fail("libpmix does not listen on 127.0.0.1");
  return given;
}

void PmixServer::post(std::function<void()> work) {
  const std::lock_guard lock{mutex_};
  posted_.push_back(std::move(work));
  ::eventfd_write(bell_.get(), 1);
}

void PmixServer::watch(os::PollSet& events) {
  events.watch(bell_.get(), POLLIN, [this] {
    eventfd_t rings = 0;
    ::eventfd_read(bell_.get(), &rings);
    std::unique_lock lock{mutex_};
    const std::vector<std::function<void()>> work = std::exchange(posted_, {});
    lock.unlock();
    for (const std::function<void()>& item : work) item();
  });
}

std::uint32_t PmixServer::server_of(std::uint32_t rank) const {
  return world_.first_nodes[world_.machine_of(rank)];
}

// This node's ranks must not end, and the server with them, while another node's need it. And the
// hub must hear of a rank's leaving before its own node tells of its end.
void PmixServer::leave(std::uint32_t rank, std::function<void()> done) {
  exchange_.tell(Left{rank});
  if (world_.machine_ranks.size() == world_.own_ranks.size()) return done();
  leaving_.push_back(std::move(done));
  if (leaving_.size() < world_.machine_ranks.size()) return;
  exchange_.gather({.topic = compose("left {}", world_.setup.node), .nodes = {world_.setup.node}},
                   [left = std::exchange(leaving_, {})](const std::vector<std::string>&) {
                     for (const std::function<void()>& release : left) release();
                   });
}

void PmixServer::fence(std::vector<std::uint32_t> ranks, std::string bytes,
                       std::function<void(std::string)> done) {
  std::sort(ranks.begin(), ranks.end());
  IndexSet members;
  Contribution part{.bytes = std::move(bytes)};
  for (const std::uint32_t rank : ranks) {
    members.insert(rank);
    part.nodes.push_back(server_of(rank));
  }
  std::sort(part.nodes.begin(), part.nodes.end());
  part.nodes.erase(std::unique(part.nodes.begin(), part.nodes.end()), part.nodes.end());
  if (ranks.empty()) part.nodes = world_.first_nodes;
  part.topic = "pmix " + members.text();
  exchange_.gather(std::move(part), [done = std::move(done)](const std::vector<std::string>& all) {
    done(join(all, ""));
  });
}

void PmixServer::fetch(std::uint32_t rank, Fetched done) {
  const bool asked = fetching_.contains(rank);
  fetching_.emplace(rank, std::move(done));
  if (!asked) exchange_.tell(Letter{Letter::Kind::Fetch, world_.setup.node, server_of(rank), rank});
}

void PmixServer::on_letter(Letter letter) {
  if (letter.kind == Letter::Kind::Fetch) {
    const pmix_proc_t process = process_named(world_, letter.rank);
    auto* asked = new Letter(std::move(letter));
    const pmix_status_t status = PMIx_server_dmodex_request(&process, Upcalls::answer_fetch, asked);
    if (status != PMIX_SUCCESS) Upcalls::answer_fetch(status, nullptr, 0, asked);
    return;
  }
  const auto [first, end] = fetching_.equal_range(letter.rank);
  for (auto entry = first; entry != end; ++entry) {
    entry->second(letter.kind == Letter::Kind::Fetched ? std::optional{letter.bytes}
                                                       : std::nullopt);
  }
  fetching_.erase(first, end);
}

}  // namespace rota::launch::mpi
