#include "check/judges/speed.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "model/text.h"

namespace rota::check {
namespace {

constexpr double kGreatestResidual = 16;

// The value that this share of `measured` lies below.
double value_at(const std::vector<Measurement>& measured, double share) {
  std::vector<double> values;
  values.reserve(measured.size());
  for (const Measurement& one : measured) values.push_back(one.value);
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(share * static_cast<double>(values.size()))];
}

std::string beside_typical(const Measurement& one, double typical) {
  return compose("{} {}, where {} is typical", rounded(one.value), one.unit, rounded(typical));
}

}  // namespace

double peak_gigaflops(const Facts& system, int cores) {
  const std::string flags = " " + fact(system, "flags") + " ";
  const auto megahertz = parse_unsigned(fact(system, "megahertz")).value_or(0);
  for (const auto& [flag, per_cycle] :
       {std::pair{" avx512f ", 32}, std::pair{" fma ", 16}, std::pair{" avx ", 8},
        std::pair{" asimd ", 8}, std::pair{" sse2 ", 4}}) {
    if (flags.find(flag) != std::string::npos) {
      return static_cast<double>(megahertz) / 1000 * per_cycle * cores;
    }
  }
  return 0;
}

void find_slow_nodes(const std::vector<Measurement>& speeds, const Rule& rule, Verdict& verdict) {
  if (speeds.empty()) return;
  const double typical = value_at(speeds, 0.5);
  for (const Measurement& one : speeds) {
    if (one.value < typical * (1 - rule.figure("tolerance", 0.15))) {
      verdict.add(one.hosts, "it is slow: " + beside_typical(one, typical));
    }
  }
}

void find_slow_links(const std::vector<Measurement>& links, const Rule& rule, Verdict& verdict) {
  if (links.empty()) return;
  // Not the median: one bad host of three spoils two links in three.
  const bool is_delay = links.front().what == "latency";
  const double typical = value_at(links, is_delay ? 0.25 : 0.75);
  const auto is_slow = [&](const Measurement& link) {
    return is_delay ? link.value > typical * rule.figure("latency_factor", 3)
                    : link.value < typical * (1 - rule.figure("tolerance", 0.3));
  };
  std::map<std::string, std::vector<Measurement>> by_host;
  for (const Measurement& link : links) {
    for (const std::string& host : link.hosts) by_host[host].push_back(link);
  }
  std::set<std::string> blamed;
  for (const auto& [host, own] : by_host) {
    if (own.size() < 2 || !std::ranges::all_of(own, is_slow)) continue;
    blamed.insert(host);
    verdict.add({host}, compose("all {} of its links are slow, such as {}", own.size(),
                                beside_typical(own.front(), typical)));
  }
  for (const Measurement& link : links) {
    if (is_slow(link) && !blamed.contains(link.hosts[0]) && !blamed.contains(link.hosts[1])) {
      verdict.add(link.hosts, compose("the link between {} and {} is slow: {}", link.hosts[0],
                                      link.hosts[1], beside_typical(link, typical)));
    }
  }
}

void find_inefficient(const std::vector<Measurement>& speeds, const Rule& rule, Verdict& verdict) {
  const double least = rule.figure("least_efficiency");
  for (const Measurement& one : speeds) {
    if (one.peak == 0 && least > 0) verdict.leave_open("the peak is not known; give the rule one");
    if (one.value < one.peak * least) {
      verdict.add(one.hosts,
                  compose("{} {} is {:.0f}% of the peak, and should be {:.0f}%", rounded(one.value),
                          one.unit, 100 * one.value / one.peak, 100 * least));
    }
  }
}

bool accept_residual(double residual, const Words& hosts, Verdict& verdict) {
  if (residual < kGreatestResidual) return true;
  verdict.add(hosts, compose("the solution is wrong: its scaled residual is {:.3g}, not below {}",
                             residual, kGreatestResidual));
  return false;
}

// The circle method: one seat stays while the others turn. With an odd number, it is empty.
std::vector<Round> plan_rounds(std::size_t hosts, std::size_t most_rounds) {
  if (hosts < 2) return {};
  const std::size_t turning = hosts - 1 + hosts % 2;
  std::vector<Round> rounds(std::min(turning, most_rounds));
  for (std::size_t i = 0; i < rounds.size(); ++i) {
    const std::size_t turn = i * turning / rounds.size();
    if (turning < hosts) rounds[i].emplace_back(turn, turning);
    for (std::size_t step = 1; step <= turning / 2; ++step) {
      rounds[i].emplace_back((turn + step) % turning, (turn + turning - step) % turning);
    }
  }
  return rounds;
}

std::string hpl_input(std::size_t order, std::size_t ranks) {
  std::size_t rows = 1;
  for (std::size_t tried = 2; tried * tried <= ranks; ++tried) {
    if (ranks % tried == 0) rows = tried;
  }
  const std::size_t block = std::clamp<std::size_t>(order / 8, 1, 192);
  // One size, block and grid; the bound on the residual; then the usual ways to factor and swap.
  std::string text = compose(
      "HPL input HPL.out 6 1 {} 1 {} 0 1 {} {} 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 "
      "# 0 0 0 0 ",
      order, block, rows, ranks / rows);
  std::ranges::replace(text, ' ', '\n');
  return text;
}

std::optional<HplResult> read_hpl_output(const Words& lines) {
  std::optional<double> rate;
  for (const std::string& line : lines) {
    const std::string text{trim(line)};
    if (text.starts_with("WR") || text.starts_with("WC")) {
      rate = std::strtod(text.substr(text.rfind(' ') + 1).c_str(), nullptr);
    } else if (rate && text.starts_with("||Ax-b||") && text.find('=') != std::string::npos) {
      const double residual = std::strtod(text.substr(text.find('=') + 1).c_str(), nullptr);
      return HplResult{*rate,
                       text.ends_with("PASSED") ? residual : std::max(residual, kGreatestResidual)};
    }
  }
  return std::nullopt;
}

}  // namespace rota::check
