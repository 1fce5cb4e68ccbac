#include "load/fleet.h"

#include "load/site.h"
#include "model/version.h"

namespace rota::load {
namespace {

// A site's nodes join over days, so the first connections are paced. Later ones are not.
constexpr int kJoiningAtOnce = 200;

}  // namespace

Fleet::Fleet(std::vector<wire::Credentials> credentials, const std::string& controller)
    : credentials_(std::move(credentials)) {
  for (std::uint32_t index = 0; index < credentials_.size(); ++index) {
    Host& host = hosts_.emplace_back();
    host.link = std::make_unique<node::ControllerLink>(
        loop_, credentials_[index], controller,
        node::ControllerLink::Handlers{
            .make_hello = [this, index](const std::string& /*own*/) { return hello_of(index); },
            .on_message = [this, &host](wire::ToAgent& message) { on_message(host, message); },
            .on_loss =
                [this, &host] {
                  host.welcomed = false;
                  connected.add(-1);
                }});
  }
  for (int count = 0; count < kJoiningAtOnce; ++count) connect_next();
  thread_ = std::thread{[this] { loop_.run(); }};
}

Fleet::~Fleet() {
  loop_.post([this] { loop_.stop(); });
  thread_.join();
}

void Fleet::connect_next() {
  if (dialled_ < hosts_.size()) hosts_[dialled_++].link->connect();
}

wire::Hello Fleet::hello_of(std::uint32_t index) const {
  wire::Hello hello{.release = std::string{version()},
                    .detected = node_resources(index, static_cast<std::uint32_t>(hosts_.size())),
                    .incarnation = "simulated",
                    .address = node_name(index) + ".invalid:1"};
  for (const auto& [key, run] : hosts_[index].spool) {
    run.outcome ? hello.ended.push_back({key, *run.outcome}) : hello.running.push_back(key);
  }
  return hello;
}

void Fleet::on_message(Host& host, const wire::ToAgent& message) {
  if (const auto* launch = std::get_if<wire::Launch>(&message)) {
    on_launch(host, *launch);
  } else if (const auto* stop = std::get_if<wire::Stop>(&message)) {
    if (host.spool.try_emplace(stop->run).second) spooled.add();
    end(host, stop->run, EndCause::Stopped);
  } else if (const auto* stored = std::get_if<wire::ReportStored>(&message)) {
    if (host.spool.erase(stored->run) > 0) spooled.add(-1);
  } else if (std::holds_alternative<wire::Signal>(message)) {
    signals.add();
  } else if (std::holds_alternative<wire::Welcome>(message) &&
             !std::exchange(host.welcomed, true)) {
    connected.add();
    welcomes.add();
    connect_next();
  }
}

void Fleet::on_launch(Host& host, const wire::Launch& launch) {
  const RunKey key = launch.job.run();
  const bool has_script = launch.node_index == 0;
  if (!host.spool.try_emplace(key, Run{has_script}).second) return;
  spooled.add();
  launches.add();
  if (!has_script) return;
  {
    const std::lock_guard lock{mutex_};
    ++starts_by_job_[key.job];
  }
  starts.add();
  if (starts.count() < ending_until_) end(host, key, EndCause::Exited);
}

void Fleet::end(Host& host, RunKey key, EndCause cause) {
  Run& run = host.spool.at(key);
  if (run.outcome) return;
  run.outcome = RunOutcome{.cause = cause, .at = wall_clock()};
  if (cause == EndCause::Exited) run.outcome->exit = ExitStatus{};
  host.link->send(RunReport{key, *run.outcome});
}

void Fleet::end_jobs_until(std::int64_t count) {
  loop_.post([this, count] {
    ending_until_ = count;
    if (starts.count() >= count) return;
    for (Host& host : hosts_) {
      for (const auto& [key, run] : host.spool) {
        if (run.has_script) end(host, key, EndCause::Exited);
      }
    }
  });
}

std::unordered_map<JobId, int> Fleet::starts_by_job() const {
  const std::lock_guard lock{mutex_};
  return starts_by_job_;
}

}  // namespace rota::load
