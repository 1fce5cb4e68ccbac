#include "cli/web/web.h"

#include <unistd.h>

#include "cli/output.h"
#include "cli/remote/commands.h"
#include "cli/verbs.h"
#include "cli/web/actions.h"
#include "model/resources.h"
#include "model/text.h"
#include "model/time_text.h"
#include "web/access/origins.h"
#include "web/access/places.h"
#include "web/server.h"

namespace rota::cli {
namespace {

VerbCommand web_verbs() {
  return {.name = "rota web",
          .verbs = {
              {"login", "print a link that signs a browser in", web_actions::login},
              {"token", "print a token for the API", web_actions::token},
              {"tokens", "list your tokens and sessions", web_actions::tokens},
              {"revoke", "end one of them, or all", web_actions::revoke},
              {"connect", "on a laptop: send commands to a cluster's server", remote::connect},
              {"disconnect", "undo that", remote::disconnect},
          }};
}

// The options that every action has may come before it.
bool names_web_action(const std::vector<std::string>& arguments) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::string& word = arguments[at];
    if (word == "-M" || word == "--cluster") {
      ++at;
    } else if (word != "--json" && !word.starts_with("-M") && !word.starts_with("--cluster=")) {
      return !word.starts_with('-');
    }
  }
  return false;
}

// A port alone is on loopback.
Result<wire::Address> parse_listen_address(std::string_view text) {
  return wire::parse_address(compose("{}{}", parse_unsigned(text) ? "127.0.0.1:" : "", text));
}

Result<std::uint64_t> parse_upload_limit(std::string_view text) {
  return parse_memory(text).map(
      [](Mebibytes size) { return static_cast<std::uint64_t>(size) << 20U; });
}

Result<Duration> parse_token_life(std::string_view text) {
  Result<Duration> life = parse_duration(text, BareNumber::Refused);
  if (life && *life < std::chrono::seconds{1}) return fail("it must be at least 1s");
  return life;
}

std::vector<client::Option> server_options(web::ServerOptions& options) {
  using client::set_parsed;
  return {{"listen", 0, "ADDRESS:PORT", "where (127.0.0.1:7680); off loopback it speaks TLS",
           set_parsed(options.listen, parse_listen_address)},
          {"url", 0, "URL", "what people open, behind a proxy or another name",
           set_parsed(options.url, web::parse_site_url)},
          {"certificate", 0, "FILE", "its certificate and chain; by default it signs its own",
           client::set_text(options.tls.certificate)},
          {"key", 0, "FILE", "the key, if that file lacks it", client::set_text(options.tls.key)},
          {"public", 0, "", "show anyone the metrics, and a diagram with no names",
           client::set_flag(options.is_public)},
          {"max-upload", 0, "SIZE", "the largest file that it takes (4G)",
           set_parsed(options.max_upload_bytes, parse_upload_limit)},
          {"max-token-life", 0, "TIME", "the longest that a token may last (365d)",
           set_parsed(options.longest_token_life, parse_token_life)}};
}

void announce_server(const web::ServerStart& start) {
  print_line(compose("Listening on {}{}", start.address,
                     start.url == start.address ? "" : " for " + start.url));
  if (!start.pin.empty())
    print_line("Its certificate is self-signed, with the SHA-256 fingerprint " + start.pin);
  print_line(start.first_link.empty()
                 ? "`rota web login` prints a link that signs you in."
                 : compose("Sign in once with this link; `rota web login` prints another:\n  {}",
                           start.first_link));
  flush_output();
}

}  // namespace

int web_command(const std::vector<std::string>& arguments) {
  const VerbCommand verbs = web_verbs();
  if (names_web_action(arguments)) return run_verb(verbs, arguments);
  std::string summary =
      "Serves the cluster's pages, its API and its metrics. Run by root it serves every user, and\n"
      "otherwise only you.\n\nActions:";
  for (const Verb& verb : verbs.verbs) summary += compose("\n  {:<12}{}", verb.word, verb.brief);
  web::ServerOptions options;
  const client::Command command{.name = "rota web",
                                .usage = "[OPTIONS]\n       rota web ACTION [OPTIONS]",
                                .summary = summary,
                                .options = server_options(options),
                                .operands = client::Operands::None};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (options.tls.certificate.empty() && !options.tls.key.empty())
    return report({"--key goes with --certificate; give both"}, kBadUsage);
  if (options.tls.key.empty()) options.tls.key = options.tls.certificate;

  const Result<client::KnownCluster> cluster = web::served_cluster();
  if (!cluster) return report(cluster.error());
  // A link in a log would sign in whoever reads it.
  options.make_first_link = ::isatty(STDOUT_FILENO) == 1 && (cluster->personal || ::geteuid() != 0);
  const Result<void> served = web::serve(*cluster, options, announce_server);
  return served ? 0 : report(served.error());
}

}  // namespace rota::cli
