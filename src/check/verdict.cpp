#include "check/verdict.h"

#include <algorithm>

#include "model/host_list.h"
#include "model/natural_order.h"

namespace rota::check {

void Verdict::add(const Words& hosts, const std::string& evidence) {
  auto same = std::ranges::find(findings_, evidence, &Finding::evidence);
  if (same == findings_.end()) {
    if (findings_.size() == kMostFindings) {
      ++left_out_;
      return;
    }
    same = findings_.insert(same, {.evidence = evidence});
  }
  for (const std::string& host : hosts) {
    const auto place = std::ranges::lower_bound(same->hosts, host, naturally_before);
    if (place == same->hosts.end() || *place != host) same->hosts.insert(place, host);
  }
}

void Verdict::leave_open(std::string reason) {
  open = true;
  note = std::move(reason);
}

std::string rounded(double value) {
  return value < 1 ? compose("{:.2g}", value) : compose("{:.1f}", value);
}

std::string named(Words hosts) {
  std::ranges::sort(hosts, naturally_before);
  return format_host_list(hosts);
}

}  // namespace rota::check
