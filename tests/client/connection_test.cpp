#include "client/connection.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <thread>

#include "client/submitting.h"
#include "wire/local_messages.h"

namespace rota::client {
namespace {

using namespace std::chrono_literals;

// How the agent treats one call.
struct Turn {
  std::vector<wire::Response> answers;
  bool hang_up = false;
  Duration delay{};
};

// An agent that plays its turns and then goes away, leaving its socket file.
class ScriptedAgent {
 public:
  explicit ScriptedAgent(std::vector<Turn> turns) : listener_(::socket(AF_UNIX, SOCK_STREAM, 0)) {
    const sockaddr_un address{.sun_family = AF_UNIX, .sun_path = "socket"};
    REQUIRE(::bind(listener_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    REQUIRE(::listen(listener_, 4) == 0);
    thread_ = std::thread{[this, script = std::move(turns)] { play(script); }};
  }
  ScriptedAgent(const ScriptedAgent&) = delete;
  ScriptedAgent& operator=(const ScriptedAgent&) = delete;
  ~ScriptedAgent() {
    ::shutdown(listener_, SHUT_RDWR);
    if (thread_.joinable()) thread_.join();
    ::close(listener_);
  }

  const std::vector<wire::Request>& requests() {
    if (thread_.joinable()) thread_.join();
    return requests_;
  }

 private:
  void play(const std::vector<Turn>& turns) {
    std::optional<wire::FrameSocket> peer;
    for (const Turn& turn : turns) {
      if (!peer) peer.emplace(::accept(listener_, nullptr, nullptr));
      const Result<std::string> frame = peer->receive(5s);
      if (!frame) break;
      const wire::LocalCall call = wire::decode_local_call(*frame).value();
      requests_.push_back(
          wire::decode_request(std::get<wire::ControllerCall>(call).request).value());
      std::this_thread::sleep_for(turn.delay);
      for (const wire::Response& answer : turn.answers)
        CHECK(peer->send(wire::encode(answer)).has_value());
      if (turn.hang_up) peer.reset();
    }
    ::shutdown(listener_, SHUT_RDWR);
  }

  Scratch scratch_;
  int listener_;
  std::vector<wire::Request> requests_;
  std::thread thread_;
};

JobView job(std::uint64_t id) { return {.job = {.id = JobId{id}}}; }

TEST_CASE("without a socket there is no cluster to wait for") {
  const Scratch scratch;
  const Result<wire::Accepted> accepted = Connection{"socket", 1h}.submit({});
  REQUIRE_FALSE(accepted.has_value());
  CHECK(accepted.error().message.starts_with("no cluster is running; start one with `rota up`"));
  CHECK(accepted.error().message.ends_with("`rota init`") == (::geteuid() == 0));
}

TEST_CASE("a submission whose answer is lost is sent again with the same key") {
  ScriptedAgent agent{{{.hang_up = true},
                       {{Error{"away", ErrorKind::Unavailable}}, true},
                       {{wire::Accepted{job(7)}}}}};
  CHECK(Connection{"socket", 30s}.submit({}).value().view.job.id == JobId{7});
  REQUIRE(agent.requests().size() == 3);
  const std::string key = std::get<wire::SubmitRequest>(agent.requests()[0]).key;
  CHECK(key.size() == 32);
  CHECK(std::get<wire::SubmitRequest>(agent.requests()[2]).key == key);
}

TEST_CASE("a submission whose outcome is unknown says that the job may exist") {
  const ScriptedAgent agent{{{.hang_up = true}}};
  const Result<wire::Accepted> accepted = Connection{"socket", 50ms}.submit({});
  REQUIRE_FALSE(accepted.has_value());
  CHECK(has(accepted.error().message, "may exist"));
}

TEST_CASE("a refusal is final") {
  const ScriptedAgent agent{{{{Error{"too many nodes"}}}}};
  CHECK(Connection{"socket", 30s}.submit({}).error().message == "too many nodes");
}

TEST_CASE("a listing that breaks off starts again, or fails") {
  const Turn half{{wire::JobPage{{job(1)}, true}}, true};
  const ScriptedAgent agent{
      {half, {{wire::JobPage{{job(1)}, true}, wire::JobPage{{job(2)}}}, true}, half}};
  CHECK(Connection{"socket", 30s}.list({}).value().size() == 2);
  CHECK_FALSE(Connection{"socket", 50ms}.list({}).has_value());
}

TEST_CASE(
    "a listing goes on from the part that broke off, and shows a task that starts only once") {
  JobView array = job(1);
  array.waiting_tasks = IndexSet::parse("3-9").value();
  JobView started = job(2);
  started.job.task = ArrayTask{JobId{1}, 3};
  JobView running = job(3);
  running.job.task = ArrayTask{JobId{1}, 2};
  const ScriptedAgent agent{{{{wire::JobPage{.jobs = {array}, .next = "second"}}},
                             {{wire::JobPage{{running}, true}}, true},
                             {{wire::JobPage{{started, running}}}}}};
  const std::vector<JobView> views = Connection{"socket", 30s}.list({}).value();
  REQUIRE(views.size() == 2);
  CHECK(views[0].job.id == JobId{1});
  CHECK(views[1].job.id == JobId{3});
}

TEST_CASE("a wait outlasts outages that together are longer than its patience") {
  const Turn long_wait{.hang_up = true, .delay = 600ms};
  const Turn probe{{wire::JobPage{}}};
  const ScriptedAgent agent{{{.hang_up = true}, probe, long_wait, probe, {{job(7)}}}};
  CHECK(Connection{"socket", 500ms}.await({}).value().job.id == JobId{7});
}

}  // namespace
}  // namespace rota::client
