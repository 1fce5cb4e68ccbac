// Verdict: what one rule's test found.
#pragma once

#include "check/probe/question.h"

namespace rota::check {

struct Finding {
  Words hosts;  // Empty if it is about the whole cluster.
  std::string evidence;
};

struct Measurement {
  std::string what;  // "memory", "bandwidth", "latency", "linpack" or "hpl".
  Words hosts;
  double value = 0;
  std::string unit;
  double peak = 0;  // 0 if it is not known.
};

class Verdict {
 public:
  static constexpr std::size_t kMostFindings = 1000;

  // Hosts with the same evidence share a finding.
  void add(const Words& hosts, const std::string& evidence);
  const std::vector<Finding>& findings() const { return findings_; }
  std::size_t left_out() const { return left_out_; }
  // The test cannot tell, for this reason. Findings still make it fail.
  void leave_open(std::string reason);

  bool open = false;
  std::string note;
  std::vector<Measurement> measurements;

 private:
  std::vector<Finding> findings_;
  std::size_t left_out_ = 0;
};

// With one decimal, or with two digits if it is below 1.
std::string rounded(double value);
// As a host list, in natural order.
std::string named(Words hosts);

}  // namespace rota::check
