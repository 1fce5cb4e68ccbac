// `rota web connect` and `rota web disconnect`.
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "cli/output.h"
#include "cli/remote/commands.h"
#include "cli/selection.h"
#include "client/remote/choice.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/files.h"
#include "web/remote/api_calls.h"
#include "web/remote/stored_endpoint.h"

namespace rota::cli::remote {
namespace {

struct ConnectOptions {
  bool json = false;
  std::string pin;
  std::string ca_file;
};

// A secret on the command line would stay in the shell's history.
std::string read_answer(std::string_view question) {
  if (::isatty(STDIN_FILENO) == 1) remark(question);
  std::string line;
  for (char letter = 0; line.size() < 4096 && ::read(STDIN_FILENO, &letter, 1) == 1;) {
    if (letter == '\n') break;
    line += letter;
  }
  if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
  return line;
}

Result<std::string> obtain_token(const web::Link& link) {
  if (link.code.empty()) {
    if (!link.endpoint.token.empty()) return link.endpoint.token;
    return web::parse_token(read_answer("Paste what `rota web token` prints on the cluster:"));
  }
  std::array<char, HOST_NAME_MAX + 1> host{};
  ::gethostname(host.data(), host.size() - 1);
  web::Endpoint anonymous = link.endpoint;
  anonymous.token.clear();
  web::HttpClient server{std::move(anonymous)};
  return web::redeem_code(server, link.code, host.data());
}

// Stores the connection. A token that was given must work first; one that a link was traded for is
// kept in any case, since the link is spent.
Result<web::Endpoint> sign_in(const std::string& typed, const ConnectOptions& options) {
  Result<web::Link> link =
      web::parse_link(typed == "-" ? read_answer("Paste the link from `rota web login`:") : typed);
  if (!link) return pass_on(link);
  web::Endpoint& endpoint = link->endpoint;
  const std::string pin = options.pin.empty() ? endpoint.pin : options.pin;
  if (const Result<void> applied = web::apply_variables(endpoint); !applied)
    return pass_on(applied);
  if (!pin.empty()) endpoint.pin = pin;
  if (!options.ca_file.empty()) endpoint.ca_file = options.ca_file;
  Result<std::string> token = obtain_token(*link);
  if (!token) return pass_on(token);
  endpoint.token = std::move(*token);
  if (link->code.empty()) {
    web::HttpClient server{endpoint};
    if (const auto session = web::fetch_session(server); !session) return pass_on(session);
  }
  return web::store_endpoint(endpoint).map([&endpoint] { return endpoint; });
}

void print_connection(const web::Endpoint& endpoint, const web::RemoteSession& session, bool json) {
  if (json) {
    return print_line(web::json_object({{"url", endpoint.url()},
                                        {"cluster", session.cluster},
                                        {"user", session.user},
                                        {"expires", session.expires},
                                        {"pin", endpoint.pin}}));
  }
  const Time now = wall_clock();
  const Result<Time> expires = parse_time(session.expires, now);
  print_line(
      printable(compose("Connected to {} at {} as {}{}.", session.cluster, endpoint.url(),
                        session.user, expires ? ", until " + format_local(*expires, now) : "")));
}

}  // namespace

int connect(const std::vector<std::string>& arguments) {
  ConnectOptions options;
  const auto whole_path = [](std::string_view path) {
    return os::absolute_path(std::string{path});
  };
  const client::Command command{
      .name = "rota web connect",
      .usage = "[OPTIONS] ['LINK' | URL | -]",
      .summary =
          "Sends this machine's `rota` commands to a cluster's web server from now on. LINK is "
          "what\n"
          "`rota web login` prints there; - reads it from stdin. With a URL, the token is\n"
          "$ROTA_TOKEN or comes on stdin. With nothing, it says what the connection is.",
      .options = {json_option(options.json),
                  {"pin", 0, "SHA256", "trust the certificate with this fingerprint",
                   client::set_parsed(options.pin, web::parse_pin)},
                  {"ca-file", 0, "FILE", "trust these authorities, in place of the system's",
                   client::set_parsed(options.ca_file, whole_path)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (line->operands.size() > 1)
    return report({"give one link or URL; a token goes on stdin or in ROTA_TOKEN"}, kBadUsage);
  const bool anew = !line->operands.empty();
  const Result<web::Endpoint> endpoint =
      anew ? sign_in(line->operands.front(), options) : web::find_endpoint();
  if (!endpoint) return report(endpoint.error());
  web::HttpClient server{*endpoint};
  const Result<web::RemoteSession> session = web::fetch_session(server);
  if (!session && anew)
    remark("The connection is stored, and `rota web connect` alone tries it again.");
  if (!session) return report(session.error());
  print_connection(*endpoint, *session, options.json);
  if (!client::uses_remote()) {
    remark(
        compose("This machine has a cluster of its own, which comes first; ROTA_URL={} chooses "
                "this one.",
                endpoint->url()));
  }
  return 0;
}

int disconnect(const std::vector<std::string>& arguments) {
  bool json = false;
  bool keep = false;
  const client::Command command{
      .name = "rota web disconnect",
      .usage = "[OPTIONS]",
      .summary = "Forgets what `rota web connect` has stored, and revokes its token.",
      .options = {json_option(json),
                  {"keep-token", 0, "", "leave the token good, for whatever else uses it",
                   client::set_flag(keep)}},
      .operands = client::Operands::None};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Result<web::Endpoint> endpoint = web::stored_endpoint();
  if (!endpoint && endpoint.error().kind == ErrorKind::NotFound)
    return report({"no connection is stored on this machine"});
  const std::string path = client::connection_path();
  if (::unlink(path.c_str()) != 0) return report(fail_errno("cannot remove " + path).value());
  bool revoked = false;
  if (endpoint && !keep) {
    web::HttpClient server{*endpoint};
    const Result<void> ended = web::end_session(server);
    revoked = ended || (server.was_answered() && ended.error().kind == ErrorKind::Denied);
  }
  if (!revoked && !keep)
    remark("rota: warning: the token could not be revoked; use `rota web revoke` on the cluster");
  const std::string url = endpoint ? endpoint->url() : "";
  print_line(json ? web::json_object({{"url", url}, {"token", revoked ? "revoked" : "kept"}})
                  : compose("Disconnected{}.", url.empty() ? "" : " from " + url));
  return 0;
}

}  // namespace rota::cli::remote
