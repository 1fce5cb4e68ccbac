#include "compat/pbs_status/job_record.h"

#include <algorithm>
#include <array>
#include <map>

#include "cli/job_text.h"
#include "compat/pbs/job_ids.h"
#include "compat/pbs_status/cells.h"
#include "compat/pbs_status/job_words.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

constexpr std::string_view kResourcePrefix = "Resource_List.";

// Any client can annotate a job, and the name becomes that of an XML element.
bool is_plain_name(std::string_view name) {
  const auto allowed = [](char letter) {
    return is_letter(letter) || is_digit(letter) || letter == '_' || letter == '-';
  };
  return !name.empty() && is_letter(name.front()) && std::ranges::all_of(name, allowed);
}

Attribute::Kind kind_of_resource(std::string_view value) {
  const std::optional<std::uint64_t> count = parse_unsigned(value);
  return count && std::to_string(*count) == value ? Attribute::Kind::Number : Attribute::Kind::Text;
}

std::string_view dependency_word(DependencyKind kind) {
  constexpr std::array<std::string_view, 6> kWords{"after",    "afterok",   "afternotok",
                                                   "afterany", "aftercorr", "singleton"};
  return number(kind) < kWords.size() ? kWords.at(number(kind)) : "unknown";
}

class JobDescriber {
 public:
  JobDescriber(const JobView& view, const ClusterView& cluster, Time now)
      : view_(view),
        job_(view.job),
        spec_(*job_.spec),
        cluster_(cluster),
        now_(now),
        pro_(cluster.pbs == Dialect::PbsPro),
        host_(spec_.submit_host.empty() ? cluster.name : spec_.submit_host) {}

  Record describe() {
    record_.name = pbs_id(job_, cluster_.name);
    record_.add("Job_Name", shown_name(job_, cluster_));
    record_.add("Job_Owner", compose("{}@{}", job_.owner.name, host_));
    add_usage();
    record_.add("job_state", std::string{state_letter(view_, cluster_)});
    record_.add("queue", spec_.queue);
    record_.add("server", cluster_.name);
    record_.add("Account_Name", spec_.project);
    add_choice("Checkpoint", "u");
    record_.add_date("ctime", job_.submitted);
    add_dependencies();
    add_path("Error_Path", cli::Stream::Error);
    add_placement();
    if (spec_.begin) record_.add_date("Execution_Time", *spec_.begin);
    record_.add("Hold_Types", hold_types(view_));
    if (spec_.interactive) record_.add("interactive", "True");
    add_choice("Join_Path", spec_.error.empty() ? "oe" : "n");
    add_choice("Keep_Files", "n");
    add_choice("Mail_Points", spec_.dialect == Dialect::Slurm ? mail_points() : "a");
    add_choice("Mail_Users", spec_.notices.address);
    record_.add_date("mtime", job_.changes.empty() ? job_.submitted : job_.changes.back().at);
    add_path("Output_Path", cli::Stream::Output);
    if (!view_.redacted) record_.add_number("Priority", spec_.priority);
    record_.add_date("qtime", job_.submitted);
    if (!view_.redacted) record_.add("Rerunable", spec_.requeue ? "True" : "False");
    add_resources();
    add_choice("Shell_Path_List", "");
    add_variables();
    record_.add("comment", comment_on(view_, cluster_, now_));
    if (job_.eligible) record_.add_date("etime", *job_.eligible);
    pro_ ? add_pro_progress() : add_torque_progress();
    add_choice("project", pro_ ? project() : "");
    add_other_annotations();
    return std::move(record_);
  }

 private:
  std::string_view annotation(std::string_view name, std::string_view otherwise) const {
    const auto found = std::ranges::find(spec_.annotations, name, &Annotation::name);
    return found == spec_.annotations.end() ? otherwise : found->value;
  }

  void add_choice(std::string_view name, std::string_view otherwise) {
    if (!view_.redacted) record_.add(name, annotation(name, otherwise));
  }

  std::string project() const {
    return spec_.project.empty() ? "_pbs_project_default" : spec_.project;
  }

  std::string mail_points() const {
    const auto wants = [this](Occasion occasion) {
      return spec_.notices.mail && std::ranges::count(spec_.notices.occasions, occasion) > 0;
    };
    const std::string points =
        compose("{}{}{}", wants(Occasion::Failed) ? "a" : "", wants(Occasion::Start) ? "b" : "",
                wants(Occasion::End) ? "e" : "");
    return points.empty() ? "n" : points;
  }

  void add_path(std::string_view name, cli::Stream stream) {
    const std::string path = shown_path(view_, stream, cluster_);
    if (!path.empty()) record_.add(name, compose("{}:{}", host_, path));
  }

  void add_usage() {
    const std::optional<Duration> cpu = cpu_time(view_);
    const std::optional<Duration> wall = wall_time(job_, now_);
    if (cpu) {
      record_.add("resources_used.cput", clock_text(*cpu));
      record_.add("resources_used.mem", compose("{}kb", job_.usage.peak_memory_kib));
    }
    if (!wall) return;
    if (pro_) record_.add_number("resources_used.ncpus", view_.cpu_count);
    record_.add("resources_used.walltime", clock_text(*wall));
  }

  void add_dependencies() {
    std::string text;
    std::optional<DependencyKind> kind;
    for (const Condition& condition : job_.unmet) {
      if (std::exchange(kind, condition.kind) != condition.kind)
        text += compose("{}{}", text.empty() ? "" : ",", dependency_word(condition.kind));
      if (condition.kind == DependencyKind::Singleton) continue;
      text += compose(":{}{}.{}", number(condition.job),
                      condition.task ? compose("[{}]", *condition.task) : "", cluster_.name);
    }
    record_.add("depend", text);
  }

  void add_placement() {
    record_.add("exec_host", exec_host(view_, cluster_));
    if (view_.redacted) return;
    std::string vnodes;
    std::string gpus;
    for (std::size_t index = 0; index < view_.node_names.size(); ++index) {
      const NodeShare& share = job_.nodes.at(index);
      const std::string& name = view_.node_names[index];
      vnodes += compose("{}({}:ncpus={}:mem={}{})", index == 0 ? "" : "+", name,
                        share.resources.cpus, kilobytes_text(share.resources.memory),
                        share.resources.gpus > 0 ? compose(":ngpus={}", share.resources.gpus) : "");
      for (const std::uint32_t gpu : share.gpu_indices)
        gpus += compose("{}{}-gpu/{}", gpus.empty() ? "" : "+", name, gpu);
    }
    record_.add(pro_ ? "exec_vnode" : "exec_gpus", pro_ ? vnodes : gpus);
  }

  // The request in the dialect's own words, as if every node had an equal part.
  std::map<std::string, std::string> derived_resources() const {
    const std::uint32_t nodes = std::max(view_.node_count, 1U);
    const std::uint32_t cpus = (view_.cpu_count + nodes - 1) / nodes;
    const std::uint32_t gpus = spec_.shape.gpus_per_node;
    const Mebibytes memory = requested_memory(view_);
    std::map<std::string, std::string> resources;
    if (memory > 0) resources["mem"] = size_text(memory);
    if (!pro_) {
      resources["nodes"] =
          compose("{}:ppn={}{}", nodes, cpus, gpus > 0 ? compose(":gpus={}", gpus) : "");
      return resources;
    }
    resources["ncpus"] = std::to_string(view_.cpu_count);
    if (gpus > 0) resources["ngpus"] = std::to_string(std::uint64_t{gpus} * nodes);
    resources["place"] = annotation("Resource_List.select", "").empty() ? "scatter" : "free";
    if (spec_.shape.sharing == Sharing::Exclusive) resources["place"] += ":excl";
    resources["select"] = compose("{}:ncpus={}{}{}", nodes, cpus,
                                  memory > 0 ? ":mem=" + size_text(memory / nodes) : "",
                                  gpus > 0 ? compose(":ngpus={}", gpus) : "");
    return resources;
  }

  void add_resources() {
    if (view_.redacted) return;
    std::map<std::string, std::string> resources = derived_resources();
    for (const Annotation& each : spec_.annotations) {
      if (!each.name.starts_with(kResourcePrefix)) continue;
      const std::string name = each.name.substr(kResourcePrefix.size());
      if (is_plain_name(name)) resources[name] = each.value;
    }
    // These two may have changed since they were typed.
    resources["nodect"] = std::to_string(view_.node_count);
    if (spec_.limit) resources["walltime"] = clock_text(*spec_.limit);
    for (const auto& [name, value] : resources)
      record_.add(compose("{}{}", kResourcePrefix, name), value, kind_of_resource(value));
  }

  void add_variables() {
    if (view_.redacted) return;
    std::string folder;
    for (const char letter :
         spec_.submit_directory.empty() ? spec_.directory : spec_.submit_directory)
      folder += letter == ',' ? "\\," : std::string{letter};
    const std::string known =
        compose("PBS_O_QUEUE={},PBS_O_LOGNAME={},PBS_O_HOST={},PBS_O_WORKDIR={}", spec_.queue,
                job_.owner.name, host_, folder);
    record_.add("Variable_List", annotation("Variable_List", known), Attribute::Kind::Variables);
  }

  bool has_started() const { return job_.start && job_.state != JobState::Pending; }
  std::int64_t runs() const { return std::int64_t{number(job_.attempt)} + (has_started() ? 1 : 0); }

  std::string array_request() const {
    const ArraySpec& array = *spec_.array;
    return array.indices.text() + (array.max_running > 0 ? compose("%{}", array.max_running) : "");
  }

  void add_torque_progress() {
    record_.add("euser", job_.owner.name);
    record_.add("queue_type", "E");
    if (const auto status = exit_status(job_, cluster_)) record_.add_number("exit_status", *status);
    if (job_.task) record_.add_number("job_array_id", job_.task->index);
    if (job_.array && spec_.array) record_.add("job_array_request", array_request());
    if (has_started()) record_.add_date("start_time", job_.start.value_or(now_));
    if (job_.state == JobState::Running && spec_.limit && !job_.array) {
      record_.add_number(
          "Walltime.Remaining",
          std::max<std::int64_t>(0, (run_deadline(job_) - now_) / std::chrono::seconds{1}));
    }
    if (runs() > 0) record_.add_number("start_count", runs());
    if (job_.end && has_ended(job_.state)) record_.add_date("comp_time", *job_.end);
    record_.add("submit_host", spec_.submit_host);
    record_.add("init_work_dir", spec_.directory);
    add_estimate();
  }

  int substate() const {
    switch (job_.state) {
      case JobState::Pending: break;
      case JobState::Running: return job_.array ? 70 : 42;
      case JobState::Completing: return 51;
      case JobState::Completed: return 92;
      case JobState::Cancelled: return 91;
      default: return 93;
    }
    if (job_.hold != Hold::None) return 20;
    if (waiting_letter(view_) == 'H') return 22;
    return waiting_letter(view_) == 'W' ? 30 : 10;
  }

  void add_pro_progress() {
    if (has_started()) record_.add_date("stime", job_.start.value_or(now_));
    if (job_.end && has_ended(job_.state)) record_.add_date("obittime", *job_.end);
    record_.add_number("substate", substate());
    if (runs() > 0) record_.add_number("run_count", runs());
    if (const auto status = exit_status(job_, cluster_)) record_.add_number("Exit_status", *status);
    if (job_.task) {
      record_.add("array_id", compose("{}[].{}", number(job_.task->array), cluster_.name));
      record_.add_number("array_index", job_.task->index);
    }
    if (job_.array && spec_.array) add_pro_array(*spec_.array);
    add_estimate();
    record_.add("Submit_Host", spec_.submit_host);
  }

  void add_pro_array(const ArraySpec& array) {
    const std::uint64_t waiting = view_.waiting_tasks.size();
    record_.add("array", "True");
    record_.add("array_state_count",
                compose("Queued:{} Running:{} Exiting:0 Expired:{}", waiting, view_.running_tasks,
                        array.indices.size() - waiting - view_.running_tasks));
    record_.add("array_indices_submitted", array.indices.text());
    record_.add("array_indices_remaining", waiting == 0 ? "-" : view_.waiting_tasks.text());
    if (array.max_running > 0) record_.add_number("max_run_subjobs", array.max_running);
  }

  void add_estimate() {
    if (const std::optional<Time> expected = cli::whole_second_up(view_.expected))
      record_.add_date("estimated.start_time", *expected);
  }

  // Those of a job from sbatch are Slurm's options, which mean nothing here.
  void add_other_annotations() {
    if (spec_.dialect == Dialect::Slurm) return;
    for (const Annotation& each : spec_.annotations) {
      if (is_plain_name(each.name) && record_.find(each.name) == nullptr)
        record_.add(each.name, each.value);
    }
  }

  const JobView& view_;
  const Job& job_;
  const JobSpec& spec_;
  const ClusterView& cluster_;
  Time now_;
  bool pro_;
  std::string_view host_;
  Record record_;
};

}  // namespace

Record job_record(const JobView& view, const ClusterView& cluster, Time now) {
  return JobDescriber{view, cluster, now}.describe();
}

}  // namespace rota::compat::pbs_status
