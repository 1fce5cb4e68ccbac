#include "compat/pbs_status/queue_status.h"

#include <map>

#include "cli/output.h"
#include "compat/job_facts.h"
#include "compat/pbs_status/job_listing.h"
#include "compat/pbs_status/job_words.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

// Of one queue, or of all.
struct Census {
  std::map<char, std::int64_t> by_letter;
  std::int64_t total = 0;
  std::int64_t nodes = 0;  // What the running jobs hold.
  std::int64_t cpus = 0;

  std::int64_t count(char letter) const {
    const auto found = by_letter.find(letter);
    return found == by_letter.end() ? 0 : found->second;
  }
  std::string cell(char letter) const { return std::to_string(count(letter)); }

  // Torque counts an array's tasks, and PBS Pro the array.
  void add(const JobView& view, const ClusterView& cluster) {
    const bool pro = cluster.pbs == Dialect::PbsPro;
    if (!view.job.nodes.empty() && !has_ended(view.job.state)) {
      nodes += view.node_count;
      cpus += view.cpu_count;
    }
    if (pro && view.job.task) return;
    const bool for_tasks = view.job.array && !pro;
    const auto jobs = static_cast<std::int64_t>(for_tasks ? view.waiting_tasks.size() : 1);
    by_letter[for_tasks ? waiting_letter(view) : state_letter(view, cluster)] += jobs;
    total += jobs;
  }
};

struct Survey {
  std::vector<const QueueOutline*> queues;  // Those that were asked for.
  std::map<std::string, Census> by_queue;
  Census all;
  int status = 0;
};

tl::expected<Survey, int> take_survey(PbsServer& server, std::vector<std::string> destinations) {
  Survey survey;
  if (destinations.empty()) destinations.emplace_back("@");
  for (const std::string& destination : destinations) {
    const auto name = read_destination("qstat", destination, server.cluster);
    if (!name) survey.status = name.error();
    for (const QueueOutline& queue : server.cluster.queues) {
      if (name && (name->empty() || *name == queue.name)) survey.queues.push_back(&queue);
    }
  }
  if (survey.queues.empty()) return tl::unexpected{survey.status};
  const auto count = [&](const JobView& view) {
    survey.by_queue[view.job.spec->queue].add(view, server.cluster);
    survey.all.add(view, server.cluster);
  };
  const Result<void> scanned = server.connection.scan(
      {.ended = !server.is_pro(), .ended_since = wall_clock() - kEndedJobsShown}, count);
  if (scanned) return survey;
  return tl::unexpected{report_pbs_failure("qstat", scanned.error(), server.cluster.pbs)};
}

void add_counts(Record& record, const Census& census, bool pro) {
  record.add_number("total_jobs", census.total);
  record.add("state_count",
             compose("Transit:0 Queued:{} Held:{} Waiting:{} Running:{} Exiting:{} {}:{} ",
                     census.count('Q'), census.count('H'), census.count('W'), census.count('R'),
                     census.count('E'), pro ? "Begun" : "Complete", census.count(pro ? 'B' : 'C')));
}

void add_assigned(Record& record, const Census& census) {
  record.add_number("resources_assigned.ncpus", census.cpus);
  record.add_number("resources_assigned.nodect", census.nodes);
}

Record queue_record(const QueueOutline& queue, const Census& census, bool pro) {
  Record record{.name = queue.name};
  record.add("queue_type", "Execution");
  record.add_number("Priority", queue.priority);
  if (queue.max_queued) record.add_number("max_queuable", *queue.max_queued);
  add_counts(record, census, pro);
  if (queue.max_running) record.add_number("max_running", *queue.max_running);
  if (queue.max_memory) record.add("resources_max.mem", size_text(*queue.max_memory));
  if (queue.max_cpus) record.add_number("resources_max.ncpus", *queue.max_cpus);
  if (queue.max_nodes) record.add_number("resources_max.nodect", *queue.max_nodes);
  if (queue.max_time) record.add("resources_max.walltime", clock_text(*queue.max_time));
  if (queue.default_memory) record.add("resources_default.mem", size_text(*queue.default_memory));
  record.add("resources_default.walltime", clock_text(queue.default_time));
  add_assigned(record, census);
  record.add("enabled", "True");
  record.add("started", "True");
  return record;
}

Record server_record(const ClusterView& cluster, const Census& census) {
  const bool pro = cluster.pbs == Dialect::PbsPro;
  Record record{.name = cluster.name};
  record.add("server_state", "Active");
  if (pro) record.add("server_host", cluster.name);
  record.add("scheduling", "True");
  add_counts(record, census, pro);
  record.add("default_queue", cluster.default_queue);
  record.add("query_other_jobs", "True");
  add_assigned(record, census);
  record.add("pbs_version", followed_release(cluster.pbs));
  if (pro) {
    record.add("job_history_enable", "True");
    return record;
  }
  record.add_number("kill_delay", cluster.kill_grace / std::chrono::seconds{1});
  record.add_number("keep_completed", kEndedJobsShown / std::chrono::seconds{1});
  record.add_number("next_job_number", static_cast<std::int64_t>(number(cluster.last_job)) + 1);
  return record;
}

// The columns Que, Run, Hld, Wat, Trn and Ext.
std::string state_cells(const Census& census) {
  return row_of({{census.cell('Q'), 5},
                 {census.cell('R'), 5},
                 {census.cell('H'), 5},
                 {census.cell('W'), 5},
                 {"0", 5},
                 {census.cell('E'), 5}});
}

std::string queue_row(const QueueOutline& queue, const Census& census, bool pro) {
  return row_of({{queue.name, -16},
                 {std::to_string(queue.max_running.value_or(0)), 5},
                 {std::to_string(census.total), pro ? 5 : 6},
                 {pro ? "yes yes" : "  yes   yes"},
                 {state_cells(census)},
                 {pro ? "Exec" : row_of({{"E"}, {census.cell('C'), 5}})}});
}

std::string limits_row(const QueueOutline& queue, std::int64_t running, std::int64_t waiting,
                       SizeUnit unit, bool pro) {
  const int width = pro ? 5 : 3;
  const std::string no_limit = pro ? "  --" : "--";
  return row_of({{queue.name, -16},
                 {queue.max_memory ? size_text(*queue.max_memory, unit) : "--  ", 6},
                 {"--   ", 8},
                 {queue.max_time ? clock_text(*queue.max_time) : "--   ", 8},
                 {queue.max_nodes ? std::to_string(*queue.max_nodes) : "-- ", pro ? 4 : 5},
                 {std::to_string(running), width},
                 {std::to_string(waiting), width},
                 {queue.max_running ? std::to_string(*queue.max_running) : no_limit, width - 1},
                 {"  E R"}});
}

}  // namespace

int print_queue_limits(PbsServer& server, const std::vector<std::string>& destinations,
                       SizeUnit unit) {
  auto survey = take_survey(server, destinations);
  if (!survey) return survey.error();
  cli::print(compose("\nserver: {}\n\n", server.cluster.name));
  cli::print(server.is_pro()
                 ? "Queue            Memory CPU Time Walltime Node   Run   Que   Lm  State\n"
                   "---------------- ------ -------- -------- ---- ----- ----- ----  -----\n"
                 : "Queue            Memory CPU Time Walltime Node  Run Que Lm  State\n"
                   "---------------- ------ -------- -------- ----  --- --- --  -----\n");
  std::int64_t all_running = 0;
  std::int64_t all_waiting = 0;
  for (const QueueOutline* queue : survey->queues) {
    const Census& census = survey->by_queue[queue->name];
    const std::int64_t waiting = census.count('Q') + census.count('H') + census.count('W');
    cli::print_line(limits_row(*queue, census.count('R'), waiting, unit, server.is_pro()));
    all_running += census.count('R');
    all_waiting += waiting;
  }
  cli::print(compose("{0:47}----- -----\n{0:47}{1:5} {2:5}\n", "", all_running, all_waiting));
  return survey->status;
}

int print_queues(PbsServer& server, const std::vector<std::string>& destinations,
                 const std::optional<RecordStyle>& full) {
  auto survey = take_survey(server, destinations);
  if (!survey) return survey.error();
  const bool pro = server.is_pro();
  if (full) {
    RecordPrinter printer{server.cluster, kQueues, *full};
    for (const QueueOutline* queue : survey->queues)
      printer.print(queue_record(*queue, survey->by_queue[queue->name], pro));
    printer.finish();
    return survey->status;
  }
  cli::print(pro ? "Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
                   "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----\n"
                 : "Queue              Max    Tot   Ena   Str   Que   Run   Hld   Wat   Trn   Ext "
                   "T   Cpt\n"
                   "----------------   ---   ----    --    --   ---   ---   ---   ---   ---   --- "
                   "-   ---\n");
  for (const QueueOutline* queue : survey->queues)
    cli::print_line(queue_row(*queue, survey->by_queue[queue->name], pro));
  return survey->status;
}

int print_server(PbsServer& server, const std::vector<std::string>& names,
                 const std::optional<RecordStyle>& full) {
  std::vector<std::string> destinations;
  destinations.reserve(names.size());
  for (const std::string& name : names) destinations.push_back('@' + name);
  const auto survey = take_survey(server, destinations);
  if (!survey) return survey.error();
  const Census& census = survey->all;
  if (full) {
    RecordPrinter printer{server.cluster, kServers, *full};
    printer.print(server_record(server.cluster, census));
    printer.finish();
    return survey->status;
  }
  const bool pro = server.is_pro();
  cli::print(
      pro ? "Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext Status\n"
            "---------------- ----- ----- ----- ----- ----- ----- ----- ----- -----------\n"
          : "Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext   Com Status    \n"
            "----------------   ---   ---   ---   ---   ---   ---   ---   ---   --- ----------\n");
  cli::print_line(row_of({{server.cluster.name, -16},
                          {"0", 5},
                          {std::to_string(census.total), 5},
                          {state_cells(census) + (pro ? "" : compose(" {:5}", census.count('C')))},
                          {"Active", -10}}));
  return survey->status;
}

}  // namespace rota::compat::pbs_status
