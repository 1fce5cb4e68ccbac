#include "cli/web/actions.h"

#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "model/text.h"
#include "os/environment.h"
#include "web/access/origins.h"
#include "web/access/places.h"
#include "web/access/sign_in.h"
#include "wire/net/tcp_socket.h"

namespace rota::cli::web_actions {
namespace {

Result<web::SignInAnswer> ask_server(const web::SignInQuestion& question) {
  return web::served_cluster().and_then([&question](const client::KnownCluster& cluster) {
    return web::ask_web_server(cluster, question);
  });
}

Result<web::SignInAnswer> ask_for_secret(const web::SignInQuestion& question) {
  Result<web::SignInAnswer> answer = ask_server(question);
  if (answer && answer->tokens.size() != 1) return fail("the web server gave no token");
  return answer;
}

client::Option life_option(web::SignInQuestion& question, std::string_view help) {
  const auto parse = [](std::string_view text) {
    return parse_duration(text, BareNumber::Refused);
  };
  return {"expires", 0, "TIME", help, client::set_parsed(question.life, parse)};
}

client::Option user_option(web::SignInQuestion& question) {
  return {"user", 'u', "NAME", "for root: another user's, or with '*' everybody's",
          client::set_text(question.user)};
}

std::string end_of(const web::Token& token) {
  return format_local(std::chrono::floor<std::chrono::seconds>(token.expires), wall_clock());
}

void print_tokens_json(const std::vector<web::Token>& tokens) {
  std::vector<std::string> objects;
  objects.reserve(tokens.size());
  for (const web::Token& each : tokens) objects.push_back(web::token_json(each));
  print_json_list(objects);
}

}  // namespace

int login(const std::vector<std::string>& arguments) {
  web::SignInQuestion question{.action = web::SignInAction::Link};
  bool json = false;
  const client::Command command{
      .name = "rota web login",
      .usage = "[OPTIONS]",
      .summary =
          "Prints a link that signs you in, once. Open it in a browser, or give it to\n"
          "`rota web connect` on a laptop.",
      .options = {json_option(json), life_option(question, "how long the link is good (10m)")},
      .operands = client::Operands::None};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Result<web::SignInAnswer> answer = ask_for_secret(question);
  if (!answer) return report(answer.error());
  const web::Token& link = answer->tokens.front();
  if (json) {
    print_line(text_of({{"link", answer->secret},
                        {"user", link.user},
                        {"expires", format_rfc3339(link.expires)},
                        {"url", answer->url},
                        {"pin", text_or_null(answer->pin)}}));
    return 0;
  }
  print_line(answer->secret);
  remark(compose("It signs {} in once, until {}.", link.user, end_of(link)));
  const Result<wire::Address> address =
      wire::parse_address(answer->url.substr(answer->url.find("//") + 2));
  if (address && web::is_loopback(address->host) && !os::own_variable("SSH_CONNECTION").empty()) {
    remark(compose("To open it on your own machine, first run there: ssh -NL {}:{} THIS_HOST",
                   address->port, wire::format_address(*address)));
  }
  return 0;
}

int token(const std::vector<std::string>& arguments) {
  web::SignInQuestion question{.action = web::SignInAction::Issue};
  bool json = false;
  const client::Command command{
      .name = "rota web token",
      .usage = "[OPTIONS]",
      .summary =
          "Prints a new token for the API. Whoever has it can act as you, until it expires or\n"
          "you revoke it. It is shown only now.",
      .options = {json_option(json),
                  {"name", 0, "TEXT", "a note of what it is for", client::set_text(question.name)},
                  life_option(question, "how long it lasts (30d)")},
      .operands = client::Operands::None};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Result<web::SignInAnswer> answer = ask_for_secret(question);
  if (!answer) return report(answer.error());
  const web::Token& made = answer->tokens.front();
  if (json) {
    Json object = Json::parse(web::token_json(made, answer->secret));
    object["url"] = answer->url;
    object["pin"] = text_or_null(answer->pin);
    print_line(text_of(object));
    return 0;
  }
  print_line(answer->secret);
  remark(compose("It is good at {} until {}, or until `rota web revoke {}`.", answer->url,
                 end_of(made), made.id));
  return 0;
}

int tokens(const std::vector<std::string>& arguments) {
  web::SignInQuestion question{.action = web::SignInAction::List};
  bool json = false;
  const client::Command command{.name = "rota web tokens",
                                .usage = "[OPTIONS]",
                                .summary = "Lists your tokens, and your browsers' sessions.",
                                .options = {json_option(json), user_option(question)},
                                .operands = client::Operands::None};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Result<web::SignInAnswer> answer = ask_server(question);
  if (!answer) return report(answer.error());
  Table table{{{"ID"}, {"USER"}, {"KIND"}, {"CREATED"}, {"EXPIRES"}, {"NAME"}}};
  for (const web::Token& each : answer->tokens) {
    table.add_row({each.id, each.user, web::token_kind_name(each.kind),
                   local_timestamp(each.created, ' '), local_timestamp(each.expires, ' '),
                   each.name});
  }
  if (json) {
    print_tokens_json(answer->tokens);
  } else if (table.empty()) {
    remark("There are no tokens. `rota web token` makes one.");
  } else {
    table.print();
  }
  return 0;
}

int revoke(const std::vector<std::string>& arguments) {
  web::SignInQuestion question{.action = web::SignInAction::Revoke};
  bool json = false;
  bool all = false;
  const client::Command command{
      .name = "rota web revoke",
      .usage = "[OPTIONS] [ID]",
      .summary = "Ends a token or a browser's session at once. `rota web tokens` lists their ids.",
      .options = {json_option(json),
                  {"all", 'a', "", "all of yours, and your unused links", client::set_flag(all)},
                  user_option(question)}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (line->operands.size() != (all ? 0 : 1))
    return report({"give one id from `rota web tokens`, or --all"}, kBadUsage);
  if (!all) question.id = line->operands.front();
  const Result<web::SignInAnswer> answer = ask_server(question);
  if (!answer) return report(answer.error());
  if (json) {
    print_tokens_json(answer->tokens);
  } else {
    print_line(compose("Revoked {}.", counted(std::ssize(answer->tokens), "token")));
  }
  return 0;
}

}  // namespace rota::cli::web_actions
