#include "model/settings.h"

#include "model/text.h"

namespace rota {

std::string_view policy_name(Policy policy) {
  switch (policy) {
    case Policy::Promise: return "promise";
    case Policy::Fifo: return "fifo";
    case Policy::Easy: return "easy";
  }
  return "unknown";
}

Result<Policy> parse_policy(std::string_view text) {
  const std::string word = lower_case(trim(text));
  std::vector<std::string> names;
  for (const Policy policy : {Policy::Promise, Policy::Fifo, Policy::Easy}) {
    if (word == policy_name(policy)) return policy;
    names.emplace_back(policy_name(policy));
  }
  return fail("{} is not a policy{}", in_quotes(text), suggestion(word, names));
}

}  // namespace rota
