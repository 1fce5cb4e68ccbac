// The part of json.h that describes a job, or the quote for one.
#include "cli/history_rows.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "client/option_values.h"
#include "client/site_options.h"
#include "model/bind_text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

std::string_view sharing_name(Sharing sharing) {
  if (sharing == Sharing::Exclusive) return "exclusive";
  return sharing == Sharing::TimeShared ? "shared" : "part_node";
}

Json request_json(const Shape& shape) {
  Json json;
  json["options"] = shape_options(shape);
  json["min_nodes"] = number_or_null(shape.min_nodes);
  json["max_nodes"] = number_or_null(shape.max_nodes);
  json["tasks"] = number_or_null(shape.tasks);
  json["tasks_per_node"] = number_or_null(shape.tasks_per_node);
  json["cpus_per_task"] = number_or_null(shape.cpus_per_task);
  json["memory_per_node_mib"] = number_or_null(shape.memory_per_node);
  json["memory_per_cpu_mib"] = number_or_null(shape.memory_per_cpu);
  json["gpus_per_node"] = shape.gpus_per_node;
  json["gpus_per_task"] = shape.gpus_per_task;
  json["device_kind"] = text_or_null(shape.device_kind);
  json["scratch_per_node_mib"] = shape.scratch_per_node;
  json["network"] = text_or_null(shape.network);
  json["sharing"] = sharing_name(shape.sharing);
  json["constraint"] = text_or_null(client::format_constraint(shape.features));
  json["named_nodes"] = shape.named_nodes;
  json["excluded_nodes"] = shape.excluded_nodes;
  json["licenses"] = Json::object();
  for (const Counted& license : shape.licenses) json["licenses"][license.name] = license.count;
  return json;
}

Json array_json(const JobView& view) {
  const Job& job = view.job;
  Json json;
  if (!job.array || !job.spec->array) return json;
  const ArraySpec& array = *job.spec->array;
  json["indices"] = array.indices.text();
  json["count"] = array.indices.size();
  json["max_running"] = array.max_running == 0 ? Json() : Json(array.max_running);
  json["waiting"] = view.waiting_tasks.size();
  json["running"] = view.running_tasks;
  json["completed"] = job.array->completed;
  json["failed"] = job.array->failed.size();
  json["dropped"] = job.array->dropped.size();
  json["waiting_indices"] = view.waiting_tasks.text();
  json["failed_indices"] = job.array->failed.text();
  json["last_promised"] = time_or_null(view.last_promised);
  return json;
}

void add_times(Json& json, const JobView& view) {
  const Job& job = view.job;
  json["submit"] = time_or_null(job.submitted);
  json["begin"] = time_or_null(job.spec->begin);
  json["eligible"] = time_or_null(job.eligible);
  json["promised"] = time_or_null(job.promised);
  json["promised_at"] = time_or_null(job.promised_at);
  json["expected"] = time_or_null(expected_start(view));
  json["start"] = time_or_null(job.start);
  json["end"] = time_or_null(job.end);
  json["limit_seconds"] = job.spec->limit ? Json(seconds(*job.spec->limit)) : Json();
}

void add_outcome(Json& json, const Job& job) {
  const auto limit = static_cast<std::uint64_t>(memory_limit(job));
  json["exit_code"] = job.exit ? Json(job.exit->shell_status()) : Json();
  json["signal"] = job.exit && job.exit->signal != 0 ? Json(job.exit->signal) : Json();
  json["cpu_seconds"] = seconds(job.usage.user_cpu + job.usage.system_cpu);
  json["peak_memory_bytes"] = job.usage.peak_memory_kib * 1024;
  json["memory_limit_bytes"] = limit == 0 ? Json() : Json(limit << 20U);
  json["scratch_used_mib"] = job.usage.scratch;
  json["requeues"] = number(job.attempt);
}

void add_record(Json& json, const Job& job) {
  json["warnings"] = job.spec->warnings;
  json["changes"] = Json::array();
  for (const StateChange& change : job.changes) {
    Json& entry = json["changes"].emplace_back();
    entry["at"] = time_or_null(change.at);
    entry["state"] = state_name(change.state);
    entry["note"] = text_or_null(change.note);
  }
  json["withdrawn_promises"] = Json::array();
  for (const WithdrawnPromise& withdrawn : job.withdrawn_promises) {
    Json& entry = json["withdrawn_promises"].emplace_back();
    entry["at"] = time_or_null(withdrawn.at);
    entry["promised"] = time_or_null(withdrawn.promised);
    entry["cause"] = cause_name(withdrawn.cause);
  }
}

void add_setup(Json& json, const JobSpec& spec) {
  json["priority"] = spec.priority;
  json["submit_host"] = text_or_null(spec.submit_host);
  json["before_job"] = text_or_null(spec.before_hook);
  json["after_job"] = text_or_null(spec.after_hook);
  json["ccm"] = spec.ccm;
  json["shared_files"] = !spec.no_shared_files;
  json["stage_in"] = spec.stage_in;
  json["stage_out"] = spec.stage_out;
  json["root"] = text_or_null(spec.root);
  json["sealed"] = spec.sealed;
  json["binds"] = Json::array();
  for (const BindMount& bind : spec.binds) json["binds"].push_back(format_bind(bind));
}

void add_rules(Json& json, const JobView& view) {
  const Job& job = view.job;
  const JobSpec& spec = *job.spec;
  json["project"] = text_or_null(spec.project);
  json["reservation"] = text_or_null(spec.reservation);
  json["application"] = text_or_null(application_of(spec));
  json["hours"] = job.terms.hours.empty() ? Json() : Json(format_week_hours(job.terms.hours));
  json["checkpoint"] = spec.checkpoint ? Json(client::format_checkpoint(*spec.checkpoint)) : Json();
  json["quantum_seconds"] = spec.quantum ? Json(seconds(*spec.quantum)) : Json();
  json["checkpoints"] = job.checkpoints;
  json["charged_cpu_seconds"] = seconds(job.charged);
  json["notify"] = client::notice_words(spec.notices);
  json["priority_terms"] = Json::array();
  for (const PriorityTerm& term : view.priority) {
    json["priority_terms"].push_back(
        {{"name", term.name}, {"source", text_or_null(term.source)}, {"points", term.points}});
  }
}

// A redacted view holds defaults in place of these, which are not the job's values.
void blank_private_fields(Json& json) {
  for (const char* field :
       {"request", "command", "directory", "priority", "shared_files", "stage_in", "stage_out",
        "root", "sealed", "binds", "warnings", "cpu_seconds", "peak_memory_bytes",
        "memory_limit_bytes", "scratch_used_mib", "notify", "priority_terms"}) {
    json[field] = nullptr;
  }
  for (const char* field : {"node_count", "cpu_count"}) {
    if (json[field] == 0) json[field] = nullptr;
  }
}

Json job_object(const JobView& view) {
  const Job& job = view.job;
  const JobSpec& spec = *job.spec;
  Json json = Json::object();
  // Growing would copy every member so far, because the keys are const.
  json.get_ref<Json::object_t&>().reserve(80);
  json["id"] = number(job.id);
  json["label"] = job_label(job);
  json["name"] = spec.name;
  json["user"] = job.owner.name;
  json["queue"] = spec.queue;
  json["state"] = state_name(job.state);
  json["reason"] = text_or_null(reason_name(view.reason));
  json["why"] = status_sentence(view, wall_clock());
  add_times(json, view);
  add_outcome(json, job);
  json["charged_cpu_seconds"] = view.redacted ? Json() : Json(seconds(job.charged));
  json["efficiency"] = number_or_null(efficiency_of(view));
  json["nodes"] = view.node_names;
  json["node_count"] = view.node_count;
  json["cpu_count"] = view.cpu_count;
  json["request"] = request_json(spec.shape);
  json["dependency"] = text_or_null(format_dependency(spec.dependency));
  json["array"] = array_json(view);
  json["array_id"] = job.task ? Json(number(job.task->array)) : Json();
  json["array_index"] = job.task ? Json(job.task->index) : Json();
  json["command"] = spec.command;
  json["comment"] = text_or_null(spec.comment);
  json["directory"] = spec.directory;
  json["stdin"] = text_or_null(stream_path(view, Stream::Input));
  json["stdout"] = text_or_null(stream_path(view, Stream::Output));
  json["stderr"] = text_or_null(stream_path(view, Stream::Error));
  add_setup(json, spec);
  add_rules(json, view);
  add_record(json, job);
  json["redacted"] = view.redacted;
  if (view.redacted) blank_private_fields(json);
  return json;
}

void add_advice(Json& json, const std::vector<Alternative>& alternatives,
                const std::vector<std::string>& remarks) {
  json["alternatives"] = Json::array();
  for (const Alternative& alternative : alternatives) {
    Json& entry = json["alternatives"].emplace_back();
    entry["options"] = alternative.options;
    entry["expected"] = time_or_null(alternative.expected);
    entry["starts_now"] = alternative.starts_now;
  }
  json["remarks"] = remarks;
}

}  // namespace

std::string job_json(const JobView& view) { return text_of(job_object(view)); }

std::string accepted_json(const wire::Accepted& accepted) {
  Json json = job_object(accepted.view);
  add_advice(json, accepted.alternatives, accepted.remarks);
  return text_of(json);
}

std::string quote_json(const Quote& quote, const std::vector<std::string>& warnings) {
  Json json;
  json["promised"] = time_or_null(quote.promised);
  json["expected"] = time_or_null(quote.expected);
  json["starts_now"] = quote.starts_now;
  json["reason"] = text_or_null(reason_name(quote.reason));
  add_advice(json, quote.alternatives, quote.remarks);
  json["warnings"] = warnings;
  return text_of(json);
}

void print_jobs_json(const std::vector<JobView>& views) {
  std::vector<std::string> objects;
  objects.reserve(views.size());
  for (const JobView& view : views) objects.push_back(job_json(view));
  objects.size() == 1 ? print_line(objects.front()) : print_json_list(objects);
}

}  // namespace rota::cli
