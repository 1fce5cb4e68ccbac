// Judging measurements. Nothing here measures.
#pragma once

#include "check/profile.h"
#include "check/verdict.h"

namespace rota::check {

// Of a host as Topic::System describes it, in double precision. 0 if it is not known.
double peak_gigaflops(const Facts& system, int cores);

// Each of one host, among its like. Names those more than the rule's `tolerance` below the median.
void find_slow_nodes(const std::vector<Measurement>& speeds, const Rule& rule, Verdict& verdict);
// Each of a pair. Names a host if it has several links and all are slow, and otherwise the link.
void find_slow_links(const std::vector<Measurement>& links, const Rule& rule, Verdict& verdict);
// Names those below the rule's `least_efficiency`.
void find_inefficient(const std::vector<Measurement>& speeds, const Rule& rule, Verdict& verdict);
// False, with a finding, unless it is below HPL's bound.
bool accept_residual(double residual, const Words& hosts, Verdict& verdict);

// Rounds in which no host has two partners, and no pair comes twice. Enough of them hold all pairs.
using Round = std::vector<std::pair<std::size_t, std::size_t>>;
std::vector<Round> plan_rounds(std::size_t hosts, std::size_t most_rounds);

// HPL.dat, which is also the start of hpcc's input.
std::string hpl_input(std::size_t order, std::size_t ranks);
struct HplResult {
  double gigaflops = 0;
  double residual = 0;
};
std::optional<HplResult> read_hpl_output(const Words& lines);

}  // namespace rota::check
