// /nodes.
#include <algorithm>

#include "model/text.h"
#include "web/form.h"
#include "web/json.h"
#include "web/site.h"

namespace rota::web {
namespace {

// The commands would take a host list, and act on every node in it.
Result<std::string> named_node(const Call& call) {
  const std::string& name = call.part("name");
  const auto is_plain = [](char letter) {
    return is_letter(letter) || is_digit(letter) || letter == '-' || letter == '_' || letter == '.';
  };
  if (std::ranges::all_of(name, is_plain)) return name;
  return fail(ErrorKind::NotFound, "there is no node {}; name one node at a time", in_quotes(name));
}

// `command` prints an array of nodes.
Result<Response> answer_for_node(const Call& call, std::vector<std::string> command,
                                 Duration limit = ChildOrder{}.limit) {
  const Result<std::string> name = named_node(call);
  if (!name) return pass_on(name);
  command.insert(command.end(), {"--json", "--", *name});
  const Result<std::string> output = call.run({.arguments = std::move(command), .limit = limit});
  if (!output) return pass_on(output);
  const Json nodes = Json::parse(*output, nullptr, false);
  if (nodes.is_array() && !nodes.empty()) return json_response(json_text(nodes.front()) + '\n');
  return fail(ErrorKind::NotFound, "nothing is known of {}; `rota nodes` lists the nodes", *name);
}

// A BMC that cannot be reached is no fault of the server's.
Result<Response> answer_from_bmc(const Call& call, std::vector<std::string> command,
                                 Duration limit = ChildOrder{}.limit) {
  return answer_for_node(call, std::move(command), limit).map_error([](Error error) {
    if (error.kind == ErrorKind::System) error.kind = ErrorKind::Unavailable;
    return error;
  });
}

Handler on_node(const std::vector<std::string>& command) {
  return [command](const Call& call) { return answer_for_node(call, command); };
}

Result<Response> list_nodes(const Call& call) {
  return Form::from_query(call, {}).and_then([&call](const Form& /*empty*/) {
    return call.site().surveys.answer(call, {"nodes", "--json"});
  });
}

Result<Response> drain_node(const Call& call) {
  return Form::from_body(call, {{"reason", "reason"}}).and_then([&call](const Form& form) {
    return answer_for_node(call, form.command({"node", "drain"}));
  });
}

Result<Response> power_node(const Call& call) {
  const Result<Form> form =
      Form::from_body(call, {{"action", ""}, {"graceful", "graceful", FieldType::Flag}});
  if (!form) return pass_on(form);
  const std::vector<std::string> actions = {"on", "off", "cycle", "reset"};
  const std::string action = form->text("action");
  if (std::ranges::count(actions, action) == 0)
    return fail("{} is not an action{}", in_quotes(action), suggestion(action, actions));
  // A shutdown is waited for.
  return answer_from_bmc(call, form->command({"power", action, "--yes"}), std::chrono::minutes{15});
}

Result<Response> node_devices(const Call& call) {
  return named_node(call).and_then([&call](const std::string& name) {
    return answer_of(call, {.arguments = {"device", "--json", "--nodelist=" + name}});
  });
}

}  // namespace

void add_node_routes(Router& router) {
  router.add("GET", "/nodes", list_nodes);
  router.add("GET", "/nodes/{name}", on_node({"nodes"}));
  router.add("POST", "/nodes/{name}/drain", drain_node);
  router.add("POST", "/nodes/{name}/resume", on_node({"node", "resume"}));
  router.add("GET", "/nodes/{name}/power", [](const Call& call) {
    return answer_from_bmc(call, {"power", "status"});
  });
  router.add("POST", "/nodes/{name}/power", power_node);
  router.add("GET", "/nodes/{name}/sensors",
             [](const Call& call) { return answer_from_bmc(call, {"sensors"}); });
  router.add("GET", "/nodes/{name}/devices", node_devices);
}

}  // namespace rota::web
