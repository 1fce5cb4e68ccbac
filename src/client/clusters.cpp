#include "client/clusters.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "client/defaults_file.h"
#include "client/locate.h"
#include "model/text.h"
#include "wire/private_file.h"

namespace rota::client {
namespace {

constexpr const char* kPersonalNameFile = "/name";   // In a personal cluster's folder.
constexpr const char* kPersonalLinks = "/clusters";  // In the personal folder.

// Names, and what gave them.
struct Said {
  std::string names;
  std::string origin;
};

std::optional<KnownCluster>& settled_cluster() {
  static std::optional<KnownCluster> cluster;
  return cluster;
}

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

std::string folder_above(const std::string& path) { return path.substr(0, path.rfind('/')); }

bool has_name(const std::vector<KnownCluster>& clusters, std::string_view name) {
  return std::ranges::find(clusters, name, &KnownCluster::name) != clusters.end();
}

// A job knows its cluster by the configuration's name, which need not be this host's name for it.
bool is_own_cluster(std::string_view name) {
  const char* own = std::getenv("SLURM_CLUSTER_NAME");
  return own != nullptr && name == own && is_set("ROTA_JOB_ID") && is_set("ROTA_SOCKET") &&
         ::access(agent_socket().c_str(), F_OK) == 0;
}

std::vector<std::string> names_of(const std::vector<KnownCluster>& clusters) {
  std::vector<std::string> names;
  names.reserve(clusters.size());
  for (const KnownCluster& cluster : clusters) names.push_back(cluster.name);
  return names;
}

std::vector<std::string> linked_names(const std::string& links) {
  std::vector<std::string> names;
  if (DIR* folder = ::opendir(links.c_str())) {
    while (const dirent* entry = ::readdir(folder)) {
      if (check_cluster_name(entry->d_name)) names.emplace_back(entry->d_name);
    }
    ::closedir(folder);
  }
  std::ranges::sort(names);
  return names;
}

// A link outlives its cluster, whose folder may since have become another's.
std::optional<KnownCluster> linked_cluster(const std::string& links, const std::string& name) {
  const std::string directory = compose("{}/{}", links, name);
  KnownCluster cluster{name, compose("{}/{}", directory, kSocketName), true};
  struct stat status {};
  if (::stat(cluster.socket.c_str(), &status) != 0 || status.st_uid != ::geteuid() ||
      read_cluster_name(directory + kPersonalNameFile) != name) {
    return std::nullopt;
  }
  return cluster;
}

std::vector<KnownCluster> listed_clusters() {
  std::vector<KnownCluster> clusters;
  for (const Installation& each : installations()) clusters.push_back({each.name(), each.socket()});
  for (const std::string& personal : personal_directories()) {
    const std::string links = personal + kPersonalLinks;
    for (const std::string& name : linked_names(links)) {
      if (auto cluster = linked_cluster(links, name)) clusters.push_back(std::move(*cluster));
    }
  }
  return clusters;
}

Result<Said> said_by_default() {
  if (is_set("ROTA_SOCKET")) return Said{};
  if (is_set("ROTA_CLUSTER")) return Said{std::getenv("ROTA_CLUSTER"), "ROTA_CLUSTER"};
  if (is_set("ROTA_DIR") || cluster_wish().no_defaults) return Said{};
  return read_defaults().map([](const DefaultsFile& file) {
    Said said;
    for (const DefaultsLine& line : file.lines) {
      if (line.names_cluster()) said = {line.value, file.place_of(line)};
    }
    return said;
  });
}

Result<Said> said_at_all() {
  const std::string& names = cluster_wish().names;
  return names.empty() ? said_by_default() : Said{names, "--cluster"};
}

Result<std::vector<KnownCluster>> resolve_said(const Said& said) {
  if (said.origin.empty()) return std::vector{usual_cluster()};
  Result<std::vector<KnownCluster>> found = find_clusters(said.names);
  if (!found) return fail("{}: {}", said.origin, found.error().message);
  return found;
}

}  // namespace

KnownCluster usual_cluster() {
  std::string socket = agent_socket();
  if (socket == kSystemSocket) return {Installation{}.name(), socket};
  const std::string folder = folder_above(socket);
  const Installation later{folder.substr(folder.rfind('/') + 1)};
  if (socket == later.socket()) return {later.name(), socket};
  std::string name = read_cluster_name(folder + kPersonalNameFile);
  // The jobs of a personal cluster use their own node's socket, one folder down.
  if (name.empty() && is_set("ROTA_JOB_ID")) {
    name = read_cluster_name(folder_above(folder) + kPersonalNameFile);
  }
  return {name.empty() ? "personal" : name, socket, true};
}

std::vector<KnownCluster> known_clusters() {
  std::vector<KnownCluster> clusters;
  KnownCluster usual = usual_cluster();
  if (::access(usual.socket.c_str(), F_OK) == 0) clusters.push_back(std::move(usual));
  for (KnownCluster& cluster : listed_clusters()) {
    if (!has_name(clusters, cluster.name)) clusters.push_back(std::move(cluster));
  }
  return clusters;
}

Result<std::vector<KnownCluster>> find_clusters(std::string_view names) {
  std::vector<KnownCluster> known = known_clusters();
  if (names == "any" || names == "all") {
    if (known.empty()) known.push_back(usual_cluster());
    return known;
  }
  std::vector<KnownCluster> found;
  for (const std::string_view name : split(names, ',')) {
    const auto cluster = is_own_cluster(name) && !known.empty()
                             ? known.begin()
                             : std::ranges::find(known, name, &KnownCluster::name);
    if (cluster == known.end()) {
      return fail("there is no cluster {}; this host reaches {}", in_quotes(name),
                  known.empty() ? "none" : join(names_of(known), ", "));
    }
    if (!has_name(found, cluster->name)) found.push_back(*cluster);
  }
  return found;
}

ClusterWish& cluster_wish() {
  static ClusterWish wish;
  return wish;
}

Result<std::vector<KnownCluster>> default_clusters() {
  return said_by_default().and_then(resolve_said);
}

Result<std::vector<KnownCluster>> chosen_clusters() {
  if (const std::optional<KnownCluster>& settled = settled_cluster()) return std::vector{*settled};
  Result<std::vector<KnownCluster>> chosen = said_at_all().and_then(resolve_said);
  if (!chosen || chosen->size() == 1) return chosen;
  if (const Result<std::vector<KnownCluster>> usual = default_clusters()) {
    const auto first = std::ranges::find(*chosen, usual->front().name, &KnownCluster::name);
    if (first != chosen->end()) std::rotate(chosen->begin(), first, first + 1);
  }
  return chosen;
}

void settle_on(const KnownCluster& cluster) { settled_cluster() = cluster; }

Result<std::string> chosen_socket() {
  if (const std::optional<KnownCluster>& settled = settled_cluster()) return settled->socket;
  const Result<Said> said = said_at_all();
  if (!said) return pass_on(said);
  if (said->origin.empty()) return agent_socket();
  const Result<std::vector<KnownCluster>> chosen = resolve_said(*said);
  if (!chosen) return pass_on(chosen);
  if (chosen->size() == 1) return chosen->front().socket;
  return fail("{} says {}, but this command is for one cluster; give --cluster one of {}",
              said->origin, in_quotes(said->names), join(names_of(*chosen), ", "));
}

Result<Installation> chosen_installation() {
  const Result<std::string> socket = chosen_socket();
  if (!socket) return pass_on(socket);
  for (Installation& each : installations()) {
    if (each.socket() == *socket) return std::move(each);
  }
  if (cluster_wish().names.empty()) return Installation{};
  return fail("{} is not an installed cluster; `rota clusters` lists those of this host",
              in_quotes(cluster_wish().names));
}

Result<std::string> name_personal_cluster(const std::string& directory, const std::string& name,
                                          bool listed) {
  const std::string file = directory + kPersonalNameFile;
  std::string unique = name;
  if (listed) {
    ::unlink(file.c_str());  // So that its own link from last time is stale.
    const Result<std::string> personal = make_personal_directory();
    if (!personal) return pass_on(personal);
    const std::string links = *personal + kPersonalLinks;
    if (const Result<void> made = make_private_directories(links); !made) return pass_on(made);
    for (const std::string& old : linked_names(links)) {
      if (!linked_cluster(links, old)) ::unlink(compose("{}/{}", links, old).c_str());
    }
    const std::vector<KnownCluster> others = listed_clusters();
    for (int number = 2; has_name(others, unique); ++number) {
      unique = compose("{:.60}-{}", name, number);
    }
    const std::string link = compose("{}/{}", links, unique);
    if (::symlink(directory.c_str(), link.c_str()) != 0) return fail_errno("cannot make " + link);
  }
  return wire::write_private_file(file, unique + '\n').map([&unique] { return unique; });
}

}  // namespace rota::client
