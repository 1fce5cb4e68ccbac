// `rota cp`: its command line, and which side each path is on.
#include <unistd.h>

#include <algorithm>

#include "cli/output.h"
#include "cli/remote/commands.h"
#include "cli/remote/copier.h"
#include "cli/selection.h"
#include "client/clusters.h"
#include "client/typing_slips.h"
#include "model/text.h"
#include "web/remote/stored_endpoint.h"

namespace rota::cli::remote {
namespace {

// As for scp, it has a colon before any slash. A file of this machine that is so named wins.
bool is_on_cluster(const std::string& word) {
  const std::size_t colon = word.find(':');
  return colon == 0 || (colon < word.find('/') && ::access(word.c_str(), F_OK) != 0);
}

std::string after_colon(const std::string& word) {
  const std::string path = word.substr(word.find(':') + 1);
  return path == "~" || path.starts_with("~/") ? path.substr(std::min<std::size_t>(2, path.size()))
                                               : path;
}

// [[USER@]NAME]:PATH, as a path relative to the home.
Result<std::string> path_in_home(const std::string& word, const web::Endpoint& endpoint,
                                 const web::RemoteSession& session) {
  std::string name = word.substr(0, word.find(':'));
  if (name.starts_with(session.user + '@')) name.erase(0, session.user.size() + 1);
  if (!name.empty() && name != "cluster" && name != "remote" && name != "rota" &&
      name != session.cluster && !(endpoint.host + '.').starts_with(lower_case(name) + '.')) {
    return fail("{} is not {}@{}; write {} for the cluster, or {} for a file here", in_quotes(name),
                session.user, session.cluster, client::shell_quoted(':' + after_colon(word)),
                client::shell_quoted("./" + word));
  }
  std::string path = after_colon(word);
  if (!path.starts_with('/')) return path;
  if ((path + '/').starts_with(session.home + '/'))
    return path.substr(std::min(path.find_first_not_of('/', session.home.size()), path.size()));
  return fail("{} is outside your home, {}; `rota cp` reaches only what is in there",
              in_quotes(path), session.home);
}

int advise_plain_copy(const std::vector<std::string>& words, bool recursive) {
  std::string line = recursive ? "cp -r" : "cp";
  for (const std::string& word : words) {
    const bool marked = is_on_cluster(word);
    const std::string path = marked ? after_colon(word) : word;
    line += compose(" {}{}", marked && !path.starts_with('/') ? "~/" : "",
                    path.empty() ? "" : client::shell_quoted(path));
  }
  return report(
      {compose("`rota cp` is for a machine that `rota web connect` has connected, and "
               "this one has the cluster's files at hand; write: {}",
               line)});
}

}  // namespace

int copy(const std::vector<std::string>& arguments) {
  Copier::Options options;
  const client::Command command{
      .name = "rota cp",
      .usage = "[OPTIONS] FILE... :[PATH]\n       rota cp [OPTIONS] :PATH... TARGET",
      .summary =
          "Copies files between this machine and your home on the cluster, after `rota web\n"
          "connect`. A colon marks the cluster's side. A target that ends in / is made if it is\n"
          "missing, and the target - is stdout.",
      .options = {json_option(options.json),
                  {"recursive", 'r', "", "copy folders too", client::set_flag(options.recursive)},
                  {"", 'R', "", "", client::set_flag(options.recursive)},
                  {"verbose", 'v', "", "name each file", client::set_flag(options.verbose)}}};
  auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  std::vector<std::string>& words = line->operands;
  const auto marked = static_cast<std::size_t>(std::ranges::count_if(words, is_on_cluster));
  const bool uploads = marked == 1 && is_on_cluster(words.back());
  if (words.size() < 2 || std::ranges::count(words, "") > 0 ||
      (!uploads && (marked != words.size() - 1 || is_on_cluster(words.back())))) {
    return report({"name the sources and a target, with a colon on the cluster's side only, as in "
                   "`rota cp FILE :FOLDER` or `rota cp :FILE .`"},
                  kBadUsage);
  }
  const Result<web::Endpoint> endpoint = web::find_endpoint();
  if (!endpoint && endpoint.error().kind == ErrorKind::NotFound &&
      !client::known_clusters().empty())
    return advise_plain_copy(words, options.recursive);
  if (!endpoint) return report(endpoint.error());
  web::HttpClient server{*endpoint};
  const Result<web::RemoteSession> session = web::fetch_session(server);
  if (!session) return report(session.error());
  if (const std::string& wish = client::cluster_wish().names;
      !wish.empty() && wish != session->cluster) {
    return report({compose("`rota cp` reaches only {}, at {}; leave out --cluster",
                           session->cluster, endpoint->url())});
  }
  for (std::string& word : words) {
    if (!is_on_cluster(word)) continue;
    Result<std::string> path = path_in_home(word, *endpoint, *session);
    if (!path) return report(path.error());
    word = std::move(*path);
  }
  const std::string target = std::move(words.back());
  words.pop_back();
  Copier copier{server, session->max_upload_bytes, options};
  uploads ? copier.upload(words, target) : copier.download(words, target);
  return copier.finish();
}

}  // namespace rota::cli::remote
