#include "load/experiment.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <future>
#include <unordered_set>

#include "load/controller_process.h"
#include "load/fleet.h"
#include "load/login.h"
#include "load/site.h"
#include "model/time_text.h"
#include "os/files.h"

namespace rota::load {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kSubmissionsAtOnce = 64;
constexpr Duration kPauseBetweenSamples = 1ms;
constexpr double kMebibyte = 1 << 20;

struct Certificates {
  std::vector<wire::Credentials> nodes;
  wire::Credentials submitter;
  wire::Credentials reader;
};

Result<std::vector<wire::Credentials>> issue_range(const wire::Authority& authority,
                                                   std::uint32_t first, std::uint32_t end) {
  std::vector<wire::Credentials> issued;
  for (std::uint32_t index = first; index < end; ++index) {
    auto made = authority.issue_in_memory({.name = node_name(index), .compute = true});
    if (!made) return pass_on(made);
    issued.push_back(std::move(*made));
  }
  return issued;
}

Result<Certificates> issue_certificates(const wire::Authority& authority, std::uint32_t nodes) {
  auto other = std::async(std::launch::async, issue_range, authority, nodes / 2, nodes);
  auto lower = issue_range(authority, 0, nodes / 2);
  const auto upper = other.get();
  const auto submitter = authority.issue_in_memory({.name = "login1", .login = true});
  const auto reader = authority.issue_in_memory({.name = "login2", .login = true});
  if (!lower || !upper) return pass_on(lower ? upper : lower);
  if (!submitter || !reader) return pass_on(submitter ? reader : submitter);
  lower->insert(lower->end(), upper->begin(), upper->end());
  return Certificates{std::move(*lower), *submitter, *reader};
}

class Experiment {
 public:
  Experiment(const Options& options, Figures& figures, ControllerProcess& controller,
             Certificates certificates)
      : options_(options),
        figures_(figures),
        controller_(controller),
        workload_(options.nodes, options.users, options.seed),
        reader_credentials_(std::move(certificates.reader)),
        fleet_(std::move(certificates.nodes), controller.address()),
        login_(std::move(certificates.submitter), controller.address(), options.patience) {}

  Result<void> join();
  Result<void> wide();
  Result<void> fill();
  Result<void> latency();
  Result<void> restart();
  Result<void> starts();
  Result<void> listing();
  Result<void> array();
  Result<void> drain();
  Result<void> audit();

 private:
  std::int64_t pending() const { return std::ssize(accepted_) - fleet_.starts.count(); }
  Result<void> reach(const Tally& tally, std::int64_t count, std::string_view what);
  Result<void> control(const Order& order, JobId job, Action action);
  Result<void> submit_while(const std::function<bool(std::int64_t cpus_sent)>& wanted);
  Result<void> top_up();
  Result<wire::Accepted> submit(const Order& order);
  Result<void> sample(const std::string& name, bool advise, const std::function<bool()>& go_on);
  Result<std::vector<Span>> read_everything(const std::atomic<bool>& wanted) const;

  const Options& options_;
  Figures& figures_;
  ControllerProcess& controller_;
  Workload workload_;
  wire::Credentials reader_credentials_;
  Fleet fleet_;
  Login login_;
  std::vector<JobId> accepted_;
  bool drained_ = false;
};

// The count may rise or fall to `count`. It gives up when nothing has happened for too long.
Result<void> Experiment::reach(const Tally& tally, std::int64_t count, std::string_view what) {
  const Clock::time_point began = Clock::now();
  const bool rises = &tally != &fleet_.spooled;
  while (rises ? tally.count() < count : tally.count() > count) {
    if (Result<void> alive = controller_.check_alive(); !alive) return alive;
    if (Clock::now() - std::max(began, tally.last()) > options_.patience) {
      return fail("the count of {} has stood at {} for {}, and should have reached {}", what,
                  tally.count(), format_duration(options_.patience), count);
    }
    std::this_thread::sleep_for(2ms);
  }
  return {};
}

Result<void> Experiment::control(const Order& order, JobId job, Action action) {
  const Control request{.key = compose("{}-{}", order.request.key, static_cast<int>(action)),
                        .action = action,
                        .filter = {.refs = {JobRef{job}}},
                        .signal = action == Action::Signal ? SIGUSR1 : 0};
  const Result<wire::ControlReport> report = login_.call<wire::ControlReport>(order.user, request);
  if (!report) return pass_on(report);
  for (const ControlResult& result : report->results) {
    if (result.error) return Failure{*result.error};
  }
  return {};
}

Result<wire::Accepted> Experiment::submit(const Order& order) {
  Result<wire::Accepted> answer = login_.call<wire::Accepted>(order.user, order.request);
  if (answer && !order.request.spec.array) accepted_.push_back(answer->view.job.id);
  return answer;
}

Result<void> Experiment::submit_while(const std::function<bool(std::int64_t)>& wanted) {
  for (std::int64_t cpus = 0; wanted(cpus);) {
    Order order = workload_.next();
    cpus += order.cpus;
    login_.send(order.user, std::move(order.request), [this](const wire::Response& response) {
      accepted_.push_back(std::get<wire::Accepted>(response).view.job.id);
    });
    if (Result<void> answered = login_.wait(kSubmissionsAtOnce); !answered) return answered;
  }
  return login_.wait();
}

Result<void> Experiment::top_up() {
  return submit_while([this](std::int64_t /*cpus*/) { return pending() < options_.jobs; });
}

Result<void> Experiment::join() {
  return reach(fleet_.connected, options_.nodes, "connected nodes")
      .and_then([this] { return login_.nodes(); })
      .map([this](const std::vector<NodeView>& nodes) {
        figures_.add_count("nodes", std::ssize(nodes));
        figures_.add_count("cpus", std::ssize(nodes) * kCpusPerNode);
        figures_.add("memory_without_jobs_mib", controller_.memory_bytes() / kMebibyte);
      });
}

Result<void> Experiment::wide() {
  const Order order = workload_.on_every_node();
  Clock::time_point began = Clock::now();
  const Result<wire::Accepted> answer = submit(order);
  if (!answer) return pass_on(answer);
  const auto timed = [&](const std::string& name, const Tally& tally, std::int64_t count) {
    return reach(tally, count, name).map([&] {
      figures_.add_milliseconds(name, tally.last() - began);
      began = Clock::now();
    });
  };
  return timed("wide_launch", fleet_.launches, options_.nodes)
      .and_then([&] { return control(order, answer->view.job.id, Action::Signal); })
      .and_then([&] { return timed("wide_signal", fleet_.signals, options_.nodes); })
      .and_then([&] { return control(order, answer->view.job.id, Action::Cancel); })
      .and_then([&] { return timed("wide_cancel", fleet_.spooled, 0); });
}

Result<void> Experiment::fill() {
  // Somewhat more than fits, so that the gaps are filled too.
  const std::int64_t crowd = std::int64_t{options_.nodes} * kCpusPerNode * 5 / 4;
  Result<void> done = submit_while([crowd](std::int64_t cpus) { return cpus < crowd; });
  const double memory_before = controller_.memory_bytes();
  const std::int64_t pending_before = pending();
  const Clock::time_point began = Clock::now();
  const Result<std::vector<NodeView>> nodes =
      done.and_then([this] { return top_up(); }).and_then([this] { return login_.nodes(); });
  if (!nodes) return pass_on(nodes);
  const auto added = static_cast<double>(std::max<std::int64_t>(1, pending() - pending_before));
  double used = 0;
  for (const NodeView& node : *nodes) used += node.used.cpus;
  figures_.add_count("pending_jobs", pending());
  figures_.add("cpus_in_use_percent", 100 * used / options_.nodes / kCpusPerNode);
  figures_.add("submissions_per_second", added / Span{Clock::now() - began}.count());
  figures_.add("memory_full_mib", controller_.memory_bytes() / kMebibyte);
  figures_.add("bytes_per_pending_job", (controller_.memory_bytes() - memory_before) / added);
  return {};
}

Result<void> Experiment::sample(const std::string& name, bool advise,
                                const std::function<bool()>& go_on) {
  std::vector<Span> samples;
  double promised = 0;
  while (samples.size() < options_.samples || go_on()) {
    Order order = workload_.next();
    order.request.advise = advise;
    std::this_thread::sleep_for(kPauseBetweenSamples);
    const Clock::time_point began = Clock::now();
    const Result<wire::Accepted> answer = submit(order);
    if (!answer) return pass_on(answer);
    samples.emplace_back(Clock::now() - began);
    if (answer->view.job.promised) ++promised;
  }
  figures_.add(name + "_promised_percent", 100 * promised / static_cast<double>(samples.size()));
  figures_.add_percentiles(name, std::move(samples));
  return {};
}

Result<void> Experiment::latency() {
  const auto enough = [] { return false; };
  return sample("submit", false, enough).and_then([&] {
    return sample("submit_with_advice", true, enough);
  });
}

Result<void> Experiment::restart() {
  const std::int64_t welcomes = fleet_.welcomes.count();
  const Order order = workload_.next();
  const Clock::time_point killed = Clock::now();
  controller_.kill();
  return controller_.start()
      .and_then([&] { return submit(order); })
      .and_then([&](const wire::Accepted& answer) {
        figures_.add("restart_answer_seconds", Span{Clock::now() - killed}.count());
        figures_.add_count("restart_answer_promised", answer.view.job.promised ? 1 : 0);
        return reach(fleet_.welcomes, welcomes + options_.nodes, "greetings");
      })
      .and_then([&] { return reach(fleet_.connected, options_.nodes, "connected nodes"); })
      .map([&] {
        figures_.add("restart_all_nodes_seconds", Span{fleet_.connected.last() - killed}.count());
      });
}

// Only a fifth of the queue, so that the rate is that of a long queue.
Result<void> Experiment::starts() {
  const std::int64_t count = std::max<std::int64_t>(1, pending() / 5);
  const std::int64_t goal = fleet_.starts.count() + count;
  const std::int64_t launches_before = fleet_.launches.count();
  const double cpu_before = controller_.cpu_seconds();
  const Clock::time_point began = Clock::now();
  fleet_.end_jobs_until(goal);
  return reach(fleet_.starts, goal, "starts").and_then([&] {
    const auto started = static_cast<double>(count);
    figures_.add("starts_per_second", started / Span{Clock::now() - began}.count());
    figures_.add("nodes_per_start",
                 static_cast<double>(fleet_.launches.count() - launches_before) / started);
    figures_.add("cpu_per_start_ms", (controller_.cpu_seconds() - cpu_before) * 1000 / started);
    return top_up();
  });
}

// Lists the queue, the history and the nodes in turns, and gives the times of the first round.
Result<std::vector<Span>> Experiment::read_everything(const std::atomic<bool>& wanted) const {
  Login reader{reader_credentials_, controller_.address(), options_.patience};
  const auto ignore = [](const JobView& /*view*/) {};
  const std::array<std::function<Result<void>()>, 3> readings{
      [&] { return reader.list({}, ignore); },
      [&] { return reader.list({.live = false, .ended = true}, ignore); },
      [&] { return reader.nodes().map([](const auto& /*nodes*/) {}); }};
  std::vector<Span> times;
  do {
    for (const auto& read : readings) {
      const Clock::time_point began = Clock::now();
      if (const Result<void> done = read(); !done) return pass_on(done);
      times.emplace_back(Clock::now() - began);
    }
  } while (wanted);
  return times;
}

Result<void> Experiment::listing() {
  std::atomic<bool> wanted = true;
  auto reading = std::async(std::launch::async, [&] { return read_everything(wanted); });
  Result<void> sampled = sample("submit_while_listing", false, [&] {
    wanted = false;
    return reading.wait_for(0s) != std::future_status::ready;
  });
  wanted = false;
  const Result<std::vector<Span>> times = reading.get();
  if (!times) return pass_on(times);
  figures_.add_milliseconds("list_queue", times->at(0));
  figures_.add_milliseconds("list_history", times->at(1));
  figures_.add_milliseconds("list_nodes", times->at(2));
  return sampled;
}

Result<void> Experiment::array() {
  const Result<IndexSet> tasks = IndexSet::parse(compose("1-{}", options_.array_tasks));
  if (!tasks) return pass_on(tasks);
  const Order order = workload_.array(*tasks);
  const Clock::time_point began = Clock::now();
  return submit(order).and_then([&](const wire::Accepted& answer) {
    figures_.add_milliseconds("array_accepted", Clock::now() - began);
    return control(order, answer.view.job.id, Action::Cancel);
  });
}

Result<void> Experiment::drain() {
  constexpr Duration kSettlingTime = 1500ms;  // The controller gives memory back after a second.
  const auto count = static_cast<double>(pending());
  const Clock::time_point began = Clock::now();
  fleet_.end_jobs_until(INT64_MAX);
  // Tasks of the array count among the starts, and may hide the last few jobs.
  Result<void> done = reach(fleet_.starts, std::ssize(accepted_), "starts");
  for (bool busy = true; done && busy;) {
    busy = false;
    done = reach(fleet_.spooled, 0, "unfinished runs").and_then([&] {
      return login_.list({}, [&busy](const JobView& /*view*/) { busy = true; });
    });
    if (busy && Clock::now() - fleet_.starts.last() > options_.patience) {
      return fail("jobs wait, and none has started for {}", format_duration(options_.patience));
    }
  }
  if (!done) return done;
  drained_ = true;
  figures_.add("drain_starts_per_second", count / Span{Clock::now() - began}.count());
  std::this_thread::sleep_for(kSettlingTime);
  figures_.add("memory_after_mib", controller_.memory_bytes() / kMebibyte);
  return {};
}

Result<void> Experiment::audit() {
  std::unordered_map<JobId, int> listed;
  Result<void> read =
      login_.list({.ended = true}, [&listed](const JobView& view) { ++listed[view.job.id]; });
  if (!read) return read;
  const std::unordered_map<JobId, int> starts = fleet_.starts_by_job();
  const auto lost = std::ranges::count_if(
      accepted_, [&](JobId id) { return listed[id] != 1 || (drained_ && !starts.contains(id)); });
  const auto twice = std::ranges::count_if(starts, [](auto entry) { return entry.second > 1; });
  const std::unordered_set<JobId> distinct{accepted_.begin(), accepted_.end()};
  figures_.add_count("jobs_accepted", std::ssize(accepted_));
  figures_.add_count("jobs_lost", lost + std::ssize(accepted_) - std::ssize(distinct));
  figures_.add_count("jobs_started_twice", twice);
  if (lost + twice == 0 && distinct.size() == accepted_.size()) return {};
  return fail("jobs were lost or started twice");
}

// The address comes last, so whoever waits for it finds the credentials too.
Result<void> stay_for_guest(const std::string& directory, const wire::Authority& authority,
                            ControllerProcess& controller) {
  return os::make_directories(directory)
      .and_then(
          [&] { return authority.issue({.name = "guest", .login = true}, directory + "/tls"); })
      .and_then([&] { return os::replace_file(directory + "/address", controller.address()); })
      .and_then([&] {
        while (std::getchar() != EOF) continue;
        return controller.check_alive();
      });
}

struct Phase {
  std::string_view name;  // Empty if it cannot be skipped.
  Result<void> (Experiment::*run)();
};

constexpr std::array<Phase, 10> kPhases{{{"", &Experiment::join},
                                         {"wide", &Experiment::wide},
                                         {"", &Experiment::fill},
                                         {"latency", &Experiment::latency},
                                         {"restart", &Experiment::restart},
                                         {"starts", &Experiment::starts},
                                         {"listing", &Experiment::listing},
                                         {"array", &Experiment::array},
                                         {"drain", &Experiment::drain},
                                         {"", &Experiment::audit}}};

}  // namespace

std::vector<std::string> optional_phases() {
  std::vector<std::string> names;
  for (const Phase& phase : kPhases) {
    if (!phase.name.empty()) names.emplace_back(phase.name);
  }
  return names;
}

Result<void> run_experiment(const Options& options, Figures& figures) {
  const Result<wire::Authority> authority = wire::Authority::create();
  if (!authority) return pass_on(authority);
  Result<Certificates> certificates = issue_certificates(*authority, options.nodes);
  if (!certificates) return pass_on(certificates);
  ControllerProcess controller{options.directory};
  const bool has_guest = !options.guest_directory.empty();
  Result<void> result =
      controller.install(*authority, site_configuration(options.nodes) +
                                         (has_guest ? "[access]\npublic_jobs = true\n" : ""));
  if (!result) return result;
  Experiment experiment{options, figures, controller, std::move(*certificates)};
  for (const Phase& phase : kPhases) {
    if (std::ranges::find(options.skipped, phase.name) != options.skipped.end()) continue;
    result = (experiment.*phase.run)();
    if (!result) return controller.check_alive().and_then([&] { return result; });
  }
  return has_guest ? stay_for_guest(options.guest_directory, *authority, controller) : result;
}

}  // namespace rota::load
