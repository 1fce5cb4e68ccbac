#include "cli/fleet/folding.h"

#include <cstdio>

#include "cli/output.h"
#include "client/option_values.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::cli {

void Folding::add(const std::string& host, std::string text) {
  if (text.empty()) return;
  const auto [entry, is_new] = hosts_by_text_.try_emplace(std::move(text));
  if (is_new) in_order_.push_back(&*entry);
  if (is_new || entry->second.back() != host) entry->second.push_back(host);
}

void Folding::print(Stream stream, std::string_view opening) const {
  if (stream == Stream::Err) flush_output();
  for (const auto* entry : in_order_) {
    const std::string label = compose("{}{}: ", opening, format_host_list(entry->second));
    std::string_view text = entry->first;
    if (text.ends_with('\n')) text.remove_suffix(1);
    for (const std::string_view line : split(text, '\n')) {
      std::string shown = label;
      for (const std::string_view cell : split(line, '\t')) (shown += printable(cell)) += '\t';
      shown.back() = '\n';
      (void)std::fwrite(shown.data(), 1, shown.size(), stream == Stream::Out ? stdout : stderr);
    }
  }
}

bool was_reached(const client::HostOutcome& outcome) {
  return !outcome.error || outcome.error->kind != ErrorKind::Unavailable;
}

std::string why_it_failed(const client::HostOutcome& outcome) {
  if (outcome.error) return (was_reached(outcome) ? "" : "unreachable: ") + outcome.error->message;
  if (outcome.exit.signal != 0)
    return "killed by signal " + client::signal_name(outcome.exit.signal);
  return outcome.exit.code == 0 ? "" : compose("exited with status {}", outcome.exit.code);
}

void remark_on_ssh(const std::vector<client::HostOutcome>& outcomes) {
  std::vector<std::string> hosts;
  for (const client::HostOutcome& outcome : outcomes) {
    if (outcome.by_ssh) hosts.push_back(outcome.host);
  }
  if (!hosts.empty()) remark(compose("rota: {}: reached by ssh", format_host_list(hosts)));
}

}  // namespace rota::cli
