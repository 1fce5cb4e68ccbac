#include "model/settings.h"

#include "model/text.h"

namespace rota {

std::string_view policy_name(Policy policy) {
  switch (policy) {
    case Policy::Promise: return "promise";
    case Policy::Fifo: return "fifo";
    case Policy::Easy: return "easy";
    case Policy::Priority: return "priority";
  }
  return "unknown";
}

Result<Policy> parse_policy(std::string_view text) {
  const std::string word = lower_case(trim(text));
  std::vector<std::string> names;
  for (const Policy policy : {Policy::Promise, Policy::Fifo, Policy::Easy, Policy::Priority}) {
    if (word == policy_name(policy)) return policy;
    names.emplace_back(policy_name(policy));
  }
  return fail("{} is not a policy{}", in_quotes(text), suggestion(word, names));
}

std::int32_t line_of(const Settings& settings, std::string path) {
  while (true) {
    if (const auto found = settings.lines.find(path); found != settings.lines.end()) {
      return found->second;
    }
    const std::size_t dot = path.rfind('.');
    if (dot == std::string::npos) return 0;
    path.resize(dot);
  }
}

std::string cite(const Settings& settings, const std::string& path) {
  const std::int32_t line = line_of(settings, path);
  return line == 0 ? "" : compose(" (line {} of the configuration)", line);
}

}  // namespace rota
