// A user's share of the cluster: /reservations, /rights, /projects, /usage and /messages.
#include "model/text.h"
#include "web/form.h"

namespace rota::web {
namespace {

Result<Response> order_reservation(const Call& call, bool books) {
  const Result<Form> form = Form::from_body(call, {{"name", "name"},
                                                   {"reason", "reason"},
                                                   {"nodes", "nodes"},
                                                   {"nodelist", "nodelist"},
                                                   {"constraint", "constraint"},
                                                   {"begin", "begin"},
                                                   {"time", "time"},
                                                   {"until", "until"},
                                                   {"users", "for", FieldType::List},
                                                   {"every", "every"},
                                                   {"maintenance", "maintenance", FieldType::Flag},
                                                   {"force", "force", FieldType::Flag}});
  if (!form) return pass_on(form);
  // With no options the command would list them.
  if (form->command({}).empty())
    return fail(R"(say what to reserve, as in {{"nodes": 2, "time": "1h"}})");
  if (books) return answer_of(call, {form->command({"reserve", "--json"})}, 201);
  return answer_of(call, {form->command({"reserve", "--json", "--test"})});
}

Result<Response> cancel_reservation(const Call& call) {
  const std::string& name = call.part("name");
  if (name.find(',') != std::string::npos || trim(name).empty())
    return fail(ErrorKind::NotFound, "there is no reservation {}; name one", in_quotes(name));
  return call.run({.arguments = {"reserve", "--cancel=" + name}}).map([](const std::string&) {
    return Response{.status = 204};
  });
}

Result<Response> report_usage(const Call& call) {
  const Result<Form> form = Form::from_query(call, {{"by", "by"},
                                                    {"since", "since"},
                                                    {"until", "until"},
                                                    {"project", "project"},
                                                    {"user", "user"},
                                                    {"queue", "partition"}});
  if (!form) return pass_on(form);
  // Without --by it would print the grants.
  std::vector<std::string> command = {"usage", "--json"};
  if (!form->has("by")) command.emplace_back("--by=project");
  return answer_of(call, {form->command(std::move(command))});
}

Result<Response> send_message(const Call& call) {
  const Result<Form> form = Form::from_body(call, {{"text", ""},
                                                   {"to", "to", FieldType::List},
                                                   {"all", "all", FieldType::Flag},
                                                   {"lifetime", "for"}});
  if (!form) return pass_on(form);
  return answer_of(call, {form->command({"message", "--json"}, {"-"})}, 201, form->text("text"));
}

}  // namespace

void add_share_routes(Router& router) {
  router.add("GET", "/reservations", listing({"reserve", "--json"}));
  router.add("POST", "/reservations",
             [](const Call& call) { return order_reservation(call, true); });
  router.add("POST", "/reservations/quotes",
             [](const Call& call) { return order_reservation(call, false); });
  router.add("DELETE", "/reservations/{name}", cancel_reservation);
  router.add("GET", "/rights", listing({"rights", "--json"}));
  router.add("GET", "/projects", listing({"usage", "--json", "--all"}));
  router.add("GET", "/usage", report_usage);
  router.add("GET", "/messages", listing({"message", "--json", "--keep"}));
  router.add("POST", "/messages", send_message);
  router.add("POST", "/messages/read", listing({"message", "--json"}));
}

}  // namespace rota::web
