#include "controller/controller.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>

#include "config/config.h"
#include "controller/agents.h"
#include "controller/dispatch.h"
#include "core/control.h"
#include "core/nodes.h"
#include "core/tick.h"

namespace rota::controller {
namespace {

using namespace std::chrono_literals;

// Idle work starts after so long without an event, and then pauses so long between its pieces.
constexpr Duration kQuietTime = 50ms;
constexpr Duration kIdlePause = 1ms;
// Timers are monotonic and deadlines are UTC, so look again now and then in case the clock stepped.
constexpr Duration kLongestSleep = 10s;
constexpr Duration kPruneInterval = 1h;

// The main loop: events, then the planner's pass, then one commit for all of them.
class Controller {
 public:
  Controller(wire::EventLoop& loop, Settings settings, store::Store writer, store::Store reader,
             Epoch epoch, std::optional<UserId> only_user)
      : loop_(loop),
        cluster_(std::move(settings)),
        reader_(std::move(reader)),
        journal_(loop, std::move(writer), [this](const Records& stored) { on_stored(stored); }),
        state_{cluster_, reader_, journal_, epoch, only_user} {}

  void start(Records stored, const std::vector<std::string>& only_nodes) {
    core::recover(cluster_, std::move(stored), wall_clock());
    for (const auto& [name, id] : cluster_.node_ids) {
      if (only_nodes.empty() || std::ranges::find(only_nodes, name) != only_nodes.end()) continue;
      core::on_node_removed(cluster_, id, wall_clock());
    }
    prune_payloads();
  }

  void accept(wire::SecureChannel connection) { agents_.accept(std::move(connection)); }

 private:
  void on_event() {
    last_event_ = std::chrono::steady_clock::now();
    schedule_turn();
  }

  // A turn comes after every event that is ready now, so that they share a pass and a commit.
  void schedule_turn() {
    if (!std::exchange(turn_scheduled_, true)) loop_.post([this] { turn(); });
  }

  void turn() {
    turn_scheduled_ = false;
    // The end of the commit brings the next turn. A pass now could not start anything sooner.
    if (journal_.busy()) return;
    // A client's answer does not wait for the pass, which then runs while the disk syncs.
    if (calls_.take_has_answers()) {
      commit();
      tick();
      return schedule_turn();
    }
    tick();
    agents_.resume_calls();
    commit();
    set_timer();
  }

  void tick() {
    const Time now = wall_clock();
    if (core::next_deadline(cluster_) <= std::max(now, cluster_.now)) {
      core::on_tick(cluster_, now);
    } else if (core::has_idle_work(cluster_) && quiet_time() >= kQuietTime) {
      core::on_idle(cluster_, now);
    }
    dispatch_effects(state_);
  }

  void commit() {
    Records changes = cluster_.take_changes();
    calls_.before_commit(changes);
    journal_.commit(std::move(changes));
  }

  void on_stored(const Records& stored) {
    for (const Job& job : stored.jobs) cluster_.jobs.forget(job.id);
    schedule_turn();
  }

  Duration quiet_time() const {
    return std::chrono::floor<Duration>(std::chrono::steady_clock::now() - last_event_);
  }

  void set_timer() {
    const Time now = wall_clock();
    Duration delay = std::clamp(core::next_deadline(cluster_), now, now + kLongestSleep) - now;
    if (core::has_idle_work(cluster_)) {
      delay = std::min(delay, std::max(kIdlePause, kQuietTime - quiet_time()));
    }
    timer_ = loop_.after(delay, [this] { schedule_turn(); });
  }

  void prune_payloads() {
    const Time before = wall_clock() - core::kPayloadLifetime;
    journal_.add_reading({.read =
                              [before](store::Store& store) {
                                const Result<void> result = store.drop_payloads_before(before);
                                if (!result) spdlog::warn("{}", result.error().message);
                              },
                          .then = [] {}});
    prune_timer_ = loop_.after(kPruneInterval, [this] { prune_payloads(); });
    schedule_turn();
  }

  wire::EventLoop& loop_;
  core::Cluster cluster_;
  store::Store reader_;
  Journal journal_;
  State state_;
  Calls calls_{state_};
  Agents agents_{state_, calls_, [this] { on_event(); }};
  std::chrono::steady_clock::time_point last_event_ = std::chrono::steady_clock::now();
  bool turn_scheduled_ = false;
  wire::Subscription timer_;
  wire::Subscription prune_timer_;
};

// Held until the process ends. Two controllers on one store would each hand out the same nodes.
Result<void> lock_directory(const std::string& directory) {
  const int descriptor = ::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return fail_errno("cannot open " + directory);
  if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0) return {};
  ::close(descriptor);
  return fail("another controller is using {}; stop it first", directory);
}

Result<void> publish_address(const std::string& directory, const std::string& address) {
  const std::string path = directory + "/address";
  const std::string draft = path + ".new";
  std::ofstream file{draft};
  file << address << '\n';
  file.close();
  if (!file || std::rename(draft.c_str(), path.c_str()) != 0)
    return fail_errno("cannot write " + path);
  return {};
}

}  // namespace

Result<void> run(const Options& options) {
  Result<Settings> settings =
      options.config_file.empty() ? Settings{} : config::read_settings(options.config_file);
  if (!settings) return pass_on(settings);
  const Result<wire::Credentials> credentials = wire::Credentials::load(options.directory + "/tls");
  if (!credentials) return pass_on(credentials);
  if (Result<void> locked = lock_directory(options.directory); !locked) return locked;

  const std::string path = options.directory + "/rota.db";
  Result<store::Store> writer = store::Store::open(path);
  if (!writer) return pass_on(writer);
  Result<Records> stored = writer->load();
  if (!stored) return pass_on(stored);
  const Result<Epoch> epoch = writer->next_epoch();
  if (!epoch) return pass_on(epoch);
  Result<store::Store> reader = store::Store::open_reader(path);
  if (!reader) return pass_on(reader);
  spdlog::info("epoch {}: {} unfinished jobs, {} nodes", number(*epoch), stored->jobs.size(),
               stored->nodes.size());

  wire::EventLoop loop;
  const wire::Subscription signals = loop.on_signals({SIGTERM, SIGINT}, [&](int) { loop.stop(); });
  Controller controller{loop,   std::move(*settings), std::move(*writer), std::move(*reader),
                        *epoch, options.only_user};
  controller.start(std::move(*stored), options.only_nodes);
  const Result<wire::SecureListener> listener =
      wire::listen_secure(loop, *credentials, options.address,
                          [&](wire::SecureChannel peer) { controller.accept(std::move(peer)); });
  if (!listener) return pass_on(listener);
  if (Result<void> published = publish_address(options.directory, listener->address); !published) {
    return published;
  }
  loop.run();
  return {};
}

}  // namespace rota::controller
