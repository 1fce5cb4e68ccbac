#include "web/metrics.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "client/connection.h"
#include "model/text.h"
#include "model/version.h"
#include "os/files.h"
#include "web/site.h"

namespace rota::web {
namespace {

class MetricsText {
 public:
  // A name that ends with _total is a counter's, and any other a gauge's.
  void begin(std::string_view name, std::string_view help) {
    name_ = name;
    text_ += compose("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge");
  }
  void sample(const std::string& labels, double value) {
    text_ += compose("{}{} {}\n", name_, labels.empty() ? "" : '{' + labels + '}', value);
  }
  template <typename Number>
  void single(std::string_view name, std::string_view help, Number value) {
    begin(name, help);
    sample("", static_cast<double>(value));
  }
  std::string take() { return std::move(text_); }

 private:
  std::string_view name_;
  std::string text_;
};

std::string metric_label(std::string_view name, std::string_view value) {
  std::string text = compose("{}=\"", name);
  for (const char letter : printable(value)) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '"';
}

// Every state has a sample, also of 0, so that no series comes and goes.
void add_job_metrics(MetricsText& text, const ClusterFigures& figures, const ClusterView& outline) {
  std::map<std::string, std::map<JobState, std::uint64_t>> queues;
  for (const QueueOutline& queue : outline.queues) queues[queue.name];
  for (const JobCount& jobs : figures.jobs) queues[jobs.queue][jobs.state] += jobs.count;
  text.begin("rota_jobs", "Jobs that have not ended.");
  for (auto& [queue, counts] : queues) {
    for (const JobState state : {JobState::Pending, JobState::Running, JobState::Completing}) {
      text.sample(metric_label("queue", queue) + ',' + metric_label("state", state_name(state)),
                  static_cast<double>(counts[state]));
    }
  }
  const ClusterCounters& counters = figures.counters;
  std::map<JobState, std::uint64_t> ended;
  for (auto state = number(JobState::Completed); state <= number(JobState::OutOfMemory); ++state)
    ended[static_cast<JobState>(state)] = 0;
  for (const JobCount& jobs : counters.ended) ended[jobs.state] += jobs.count;
  text.begin("rota_jobs_ended_total", "Jobs that have ended, by how.");
  for (const auto& [state, count] : ended)
    text.sample(metric_label("state", state_name(state)), static_cast<double>(count));
  text.single("rota_jobs_submitted_total", "Jobs that were submitted.", counters.submitted);
  text.single("rota_jobs_started_total", "Jobs that have started.", counters.started);
  text.single("rota_job_wait_seconds_total", "What the started jobs waited, once eligible.",
              std::chrono::duration<double>{counters.waited}.count());
  text.single("rota_promises_kept_total", "Starts by the promised time.", counters.promises_kept);
  text.single("rota_promises_withdrawn_total", "Promises that had to be moved.",
              counters.promises_withdrawn);
  text.single("rota_controller_start_time_seconds", "When the counters last began at 0.",
              std::chrono::duration<double>{counters.since.time_since_epoch()}.count());
}

void add_node_metrics(MetricsText& text, const ClusterFigures& figures) {
  std::map<NodeState, std::uint64_t> nodes;
  for (auto state = number(NodeState::Idle); state <= number(NodeState::Reimaging); ++state)
    nodes[static_cast<NodeState>(state)] = 0;
  for (const NodeCount& some : figures.nodes) nodes[some.state] += some.count;
  text.begin("rota_nodes", "Nodes, by state.");
  for (const auto& [state, count] : nodes)
    text.sample(metric_label("state", node_state_name(state)), static_cast<double>(count));
  constexpr double kMebibyte = 1024 * 1024;
  text.single("rota_cpus", "The nodes' CPUs.", figures.total.cpus);
  text.single("rota_allocated_cpus", "CPUs that jobs hold.", figures.used.cpus);
  text.single("rota_gpus", "The nodes' GPUs.", figures.total.gpus);
  text.single("rota_allocated_gpus", "GPUs that jobs hold.", figures.used.gpus);
  text.single("rota_memory_bytes", "The nodes' memory.",
              static_cast<double>(figures.total.memory) * kMebibyte);
  text.single("rota_allocated_memory_bytes", "Memory that jobs hold.",
              static_cast<double>(figures.used.memory) * kMebibyte);
  text.single("rota_reservations", "Present and future reservations.", figures.reservations);
}

void add_process_metrics(MetricsText& text) {
  const std::string sizes = os::read_file("/proc/self/statm").value_or("");
  if (const std::vector<std::string_view> pages = split(sizes, ' '); pages.size() > 1) {
    text.single("process_resident_memory_bytes", "The web server's resident memory.",
                parse_unsigned(pages[1]).value_or(0) * static_cast<std::uint64_t>(::getpagesize()));
  }
  if (const auto open = os::list_directory("/proc/self/fd"))
    text.single("process_open_fds", "The web server's open files.", open->size());
}

}  // namespace

void Metrics::count_answer(int status) {
  ++answers_.at(static_cast<std::size_t>(std::clamp(status / 100, 2, 5) - 2));
}

std::string Metrics::cluster_text() {
  using Clock = std::chrono::steady_clock;
  const std::scoped_lock lock{mutex_};
  if (asked_ && Clock::now() - *asked_ < std::chrono::seconds{1}) return cluster_text_;
  client::Connection cluster{socket_, std::chrono::seconds{3}};
  const Result<ClusterNews> news = cluster.call<ClusterNews>(wire::NewsRequest{.figures = true});
  const Result<ClusterView> outline =
      news ? cluster.call<ClusterView>(wire::ClusterRequest{}) : pass_on(news);
  const bool answered = outline && news->figures;
  MetricsText text;
  text.single("rota_up", "Whether the controller answers.", answered ? 1 : 0);
  if (answered) {
    add_job_metrics(text, *news->figures, *outline);
    add_node_metrics(text, *news->figures);
  }
  asked_ = Clock::now();
  return cluster_text_ = text.take();
}

std::string Metrics::text(const Site& site) {
  MetricsText text;
  text.begin("rota_web_info", "The web server's cluster and release.");
  text.sample(
      metric_label("cluster", site.settings.cluster) + ',' + metric_label("version", version()), 1);
  text.begin("rota_web_answers_total", "The web server's answers, by the class of their status.");
  for (std::size_t at = 0; at < answers_.size(); ++at)
    text.sample(compose("status=\"{}xx\"", at + 2), static_cast<double>(answers_.at(at)));
  text.single("rota_web_event_streams", "Open event streams.",
              site.listeners.taken() + site.public_listeners.taken());
  text.single("rota_web_children", "Commands that run for users.", site.children.count());
  add_process_metrics(text);
  return cluster_text() + text.take();
}

}  // namespace rota::web
