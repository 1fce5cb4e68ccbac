// /jobs and /quotes.
#include <algorithm>
#include <array>

#include "client/job_options.h"
#include "model/job_ref.h"
#include "model/limits.h"
#include "model/text.h"
#include "web/form.h"
#include "web/site.h"

namespace rota::web {
namespace {

std::vector<Field> with_job_fields(std::vector<Field> own) {
  own.insert(own.end(), {{"name", "job-name"},
                         {"queue", "partition"},
                         {"project", "account"},
                         {"reservation", "reservation"},
                         {"comment", "comment"},
                         {"nodes", "nodes"},
                         {"tasks", "ntasks"},
                         {"tasks_per_node", "ntasks-per-node"},
                         {"cpus_per_task", "cpus-per-task"},
                         {"memory", "mem"},
                         {"gpus", "gpus"},
                         {"time", "time"},
                         {"begin", "begin"},
                         {"constraint", "constraint"},
                         {"exclusive", "exclusive", FieldType::Flag},
                         {"array", "array"},
                         {"dependency", "dependency"},
                         {"directory", "chdir"},
                         {"output", "output"},
                         {"error", "error"},
                         {"options", "", FieldType::List}});
  return own;
}

// Whole job options only, so that none is taken for the script or swallows the word after it.
Result<std::vector<std::string>> further_options(const Form& form,
                                                 std::vector<client::Option> own = {}) {
  std::vector<std::string> words = form.list("options");
  client::JobRequest unused;
  const client::Command command{.name = "rota submit",
                                .options = client::with_job_options(std::move(own), unused),
                                .operands = client::Operands::None};
  const Result<client::Arguments> line = client::parse_arguments(command, words);
  if (!line) return fail("options: {}", line.error().message);
  if (line->help || std::ranges::count(words, "--") > 0)
    return fail("options: give only job options, such as --mem-per-cpu=1G");
  return words;
}

Result<std::string> named_job(const Call& call, bool only_one) {
  const Result<JobRef> ref = parse_job_ref(call.part("id"));
  if (!ref) return pass_on(ref);
  if (only_one && ref->tasks && ref->tasks->size() > 1)
    return fail("{} is several tasks; ask for one at a time", in_quotes(call.part("id")));
  return format_job_ref(*ref);
}

Result<Response> list_jobs(const Call& call) {
  const Result<Form> form = Form::from_query(call, {{"mine", "me", FieldType::Flag},
                                                    {"user", "user"},
                                                    {"name", "name"},
                                                    {"state", "state"},
                                                    {"queue", "partition"},
                                                    {"project", "project"},
                                                    {"ended", "", FieldType::Flag},
                                                    {"since", "since"},
                                                    {"limit", "limit"}});
  if (!form) return pass_on(form);
  if (!form->has("ended")) {
    if (form->has("since") || form->has("limit"))
      return fail("'since' and 'limit' are for ended jobs; add ended=true, or leave them out");
    return call.site().surveys.answer(call, form->command({"queue", "--json"}));
  }
  std::vector<std::string> command = {"history", "--json"};
  if (!form->has("limit")) command.emplace_back("--limit=1000");
  if (!form->has("mine") && !form->has("user")) command.emplace_back("--all");
  return call.site().surveys.answer(call, form->command(std::move(command)));
}

// The words that say what to run. A script's text goes to stdin.
Result<std::vector<std::string>> work_words(const Form& form, bool required) {
  const auto given = std::ranges::count(
      std::array{form.has("script"), form.has("file"), form.has("command")}, true);
  if (given > 1 || (required && given == 0))
    return fail("give exactly one of the fields 'script', 'file' and 'command'");
  std::vector<std::string> words = form.list("command");
  if (!words.empty()) words.insert(words.begin(), "--");
  if (form.has("script")) words = {"-"};
  if (const std::string file = form.text("file"); !file.empty())
    words = {file.starts_with('-') ? "./" + file : file};
  return words;
}

Result<Response> order_job(const Call& call, bool submits) {
  const Result<Form> form = Form::from_body(call,
                                            with_job_fields({{"script", ""},
                                                             {"file", ""},
                                                             {"command", "", FieldType::List},
                                                             {"hold", "hold", FieldType::Flag}}),
                                            kMaxMessageBytes);
  if (!form) return pass_on(form);
  const Result<std::vector<std::string>> work = work_words(*form, submits);
  if (!work) return pass_on(work);
  Result<std::vector<std::string>> command = further_options(*form);
  if (!command) return pass_on(command);
  // The job takes neither the environment nor the limits of the server's child.
  command->insert(command->begin(),
                  {submits ? "submit" : "when", "--json", "--login", "--propagate=NONE"});
  if (submits) command->emplace_back("--no-wait");
  return answer_of(
      call, {.arguments = form->command(std::move(*command), *work), .files = FileUse::FromHome},
      submits ? 201 : 200, form->text("script"));
}

Result<Response> update_job(const Call& call) {
  const Result<std::string> job = named_job(call, true);
  if (!job) return pass_on(job);
  const Result<Form> form = Form::from_body(call, with_job_fields({}));
  if (!form) return pass_on(form);
  Result<std::vector<std::string>> command =
      further_options(*form, {{"force", 0, "", "", client::no_effect()}});
  if (!command) return pass_on(command);
  command->insert(command->begin(), {"update", "--json"});
  return answer_of(call, {.arguments = form->command(std::move(*command), {"--", *job}),
                          .files = FileUse::FromHome});
}

Result<Response> signal_job(const Call& call) {
  const Result<std::string> job = named_job(call, false);
  if (!job) return pass_on(job);
  const Result<Form> form = Form::from_body(call, {{"signal", "signal"}});
  if (!form) return pass_on(form);
  if (!form->has("signal")) return fail(R"(name the signal, as in {{"signal": "USR1"}})");
  return answer_of(call, {form->command({"signal", "--json"}, {"--", *job})});
}

Result<Response> job_output(const Call& call) {
  const Result<std::string> job = named_job(call, true);
  if (!job) return pass_on(job);
  const Result<Form> form = Form::from_query(call, {{"stream", ""}, {"offset", "offset"}});
  if (!form) return pass_on(form);
  std::vector<std::string> command = {"logs", "--json"};
  if (!form->has("offset")) command.emplace_back("--offset=0");
  if (const std::string stream = form->text("stream"); stream == "stderr") {
    command.emplace_back("--stderr");
  } else if (!stream.empty() && stream != "stdout") {
    return fail("there is no stream {}; write stdout or stderr", in_quotes(stream));
  }
  return answer_of(call, {.arguments = form->command(std::move(command), {"--", *job}),
                          .files = FileUse::ByPath});
}

Handler on_job(const std::string& verb) {
  return [verb](const Call& call) {
    return named_job(call, verb == "show").and_then([&](const std::string& job) {
      return answer_of(call, {.arguments = {verb, "--json", "--", job}});
    });
  };
}

}  // namespace

void add_job_routes(Router& router) {
  router.add("GET", "/jobs", list_jobs);
  router.add("POST", "/jobs", [](const Call& call) { return order_job(call, true); });
  router.add("POST", "/quotes", [](const Call& call) { return order_job(call, false); });
  router.add("GET", "/jobs/{id}", on_job("show"));
  router.add("PATCH", "/jobs/{id}", update_job);
  router.add("DELETE", "/jobs/{id}", on_job("cancel"));
  for (const std::string verb : {"hold", "release", "requeue"})
    router.add("POST", "/jobs/{id}/" + verb, on_job(verb));
  router.add("POST", "/jobs/{id}/signal", signal_job);
  router.add("GET", "/jobs/{id}/output", job_output);
}

}  // namespace rota::web
