#include "cli/session/job_hosts.h"

#include <algorithm>
#include <cstdlib>

#include "cli/session/host_addresses.h"
#include "model/host_list.h"
#include "model/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/machine.h"

namespace rota::cli {
namespace {

std::string first_label(const std::string& host) { return host.substr(0, host.find('.')); }

bool is_numeric_host(std::string_view host) {
  return host.find(':') != std::string_view::npos ||
         host.find_first_not_of("0123456789.") == std::string_view::npos;
}

std::optional<std::string> find_by_name(const JobHosts& hosts, const std::string& host) {
  const std::string name = lower_case(host);
  for (std::size_t index = 0; index < hosts.nodes.size(); ++index) {
    const bool listed = index < hosts.listed.size() && lower_case(hosts.listed[index]) == name;
    if (listed || lower_case(hosts.nodes[index]) == name) return hosts.nodes[index];
  }
  if (!hosts.here.empty() && (name == "localhost" || name == lower_case(os::host_name())))
    return hosts.here;
  // gpu-a2 is another host than gpu, but n1-ib0 is n1.
  const std::size_t dash = name.rfind('-');
  const bool on_network = dash != std::string::npos && dash > 0 && is_digit(name[dash - 1]) &&
                          is_letter(name[dash + 1]) && name.find('.') == std::string::npos;
  if (!on_network) return std::nullopt;
  const auto node = std::find_if(hosts.nodes.begin(), hosts.nodes.end(), [&](const auto& other) {
    return lower_case(other) == name.substr(0, dash);
  });
  return node == hosts.nodes.end() ? std::nullopt : std::optional{*node};
}

bool have_common_address(const std::string& one, const std::string& other) {
  const std::vector<HostAddress> first = addresses_of(one);
  const std::vector<HostAddress> second = addresses_of(other);
  return std::find_first_of(first.begin(), first.end(), second.begin(), second.end(),
                            [](const HostAddress& left, const HostAddress& right) {
                              return left.bytes() == right.bytes();
                            }) != first.end();
}

}  // namespace

JobHosts JobHosts::of_own_job() {
  JobHosts hosts{
      .nodes =
          parse_host_list(os::own_variable("ROTA_NODELIST")).value_or(std::vector<std::string>{}),
      .here = os::own_variable("ROTA_NODE")};
  const std::string file = os::read_file(os::own_variable("ROTA_NODEFILE")).value_or("");
  for (const std::string_view line : split(trim(file), '\n')) {
    if (hosts.listed.empty() || hosts.listed.back() != line) hosts.listed.emplace_back(line);
  }
  if (hosts.listed.size() != hosts.nodes.size()) hosts.listed.clear();
  return hosts;
}

std::optional<std::string> JobHosts::find(const std::string& host) const {
  if (std::optional<std::string> node = find_by_name(*this, host)) return node;
  std::string name = host;
  if (is_numeric_host(host)) {
    const std::vector<HostAddress> addresses = addresses_of(host);
    if (addresses.empty()) return std::nullopt;
    name = addresses.front().is_loopback() ? "localhost" : name_of(addresses.front());
    if (std::optional<std::string> node = find_by_name(*this, name)) return node;
  }
  // Another site may have an n1 too.
  const std::string label = first_label(name);
  if (label != name) {
    std::optional<std::string> node = find_by_name(*this, label);
    return node && have_common_address(host, label) ? node : std::nullopt;
  }
  const auto node = std::find_if(nodes.begin(), nodes.end(), [&name](const std::string& full) {
    return first_label(full) == name;
  });
  return node == nodes.end() ? std::nullopt : std::optional{*node};
}

}  // namespace rota::cli
