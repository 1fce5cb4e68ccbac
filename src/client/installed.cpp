#include "client/installed.h"

#include <dirent.h>
#include <unistd.h>

#include <algorithm>

#include "model/text.h"
#include "wire/private_file.h"

namespace rota::client {
namespace {

constexpr std::size_t kLongestClusterName = 64;

bool is_spelled_with(std::string_view name, std::string_view signs) {
  const auto allowed = [signs](char letter) {
    return is_letter(letter) || is_digit(letter) || signs.find(letter) != std::string_view::npos;
  };
  return !name.empty() && name.size() <= kLongestClusterName && std::ranges::all_of(name, allowed);
}

bool is_there(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

}  // namespace

Result<void> check_cluster_name(std::string_view name) {
  if (name == "any" || name == "all") {
    return fail("'{}' cannot name a cluster, since it stands for all of them; choose another name",
                name);
  }
  if (is_spelled_with(name, "-_.") && is_spelled_with(name.substr(0, 1), "")) return {};
  return fail("{} cannot name a cluster; use up to {} letters, digits and dashes", in_quotes(name),
              kLongestClusterName);
}

std::string read_cluster_name(const std::string& path) {
  std::string name{trim(wire::read_private_file(path).value_or(""))};
  return is_spelled_with(name, "-_.@+") ? name : "";  // As in a configuration.
}

std::string Installation::under(const char* root) const {
  return instance.empty() ? root : compose("{}/clusters/{}", root, instance);
}

std::string Installation::pid_file(std::string_view daemon) const {
  return compose("{}/{}.pid", run_directory(), daemon);
}

std::string Installation::port_file(std::string_view daemon) const {
  return compose("{}/{}/port", state_directory(), daemon);
}

std::uint16_t Installation::port(std::string_view daemon) const {
  const std::uint64_t kept =
      parse_unsigned(trim(wire::read_private_file(port_file(daemon)).value_or(""))).value_or(0);
  if (kept > 0 && kept <= UINT16_MAX) return static_cast<std::uint16_t>(kept);
  return daemon == "agent" ? kAgentPort : kControllerPort;
}

std::string Installation::name() const {
  const std::string kept = instance.empty() ? read_cluster_name(name_file()) : instance;
  return kept.empty() ? "rota" : kept;
}

bool Installation::computes() const { return is_there(compute_file()); }

std::vector<Installation> installations() {
  std::vector<Installation> found(1);
  if (DIR* folder = ::opendir((found.front().state_directory() + "/clusters").c_str())) {
    while (const dirent* entry = ::readdir(folder)) {
      if (check_cluster_name(entry->d_name)) found.push_back({entry->d_name});
    }
    ::closedir(folder);
  }
  std::erase_if(found, [](const Installation& each) { return !is_there(each.address_file()); });
  std::ranges::sort(found, {}, &Installation::instance);
  return found;
}

}  // namespace rota::client
