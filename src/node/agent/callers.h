// Callers: the names and groups of the users who connect. Answers are kept for a few seconds, since
// the user database may be a server away and workflow tools call thousands of times.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "model/ids.h"

namespace rota::node {

struct Caller {
  std::string name;  // The uid's digits if it has no account.
  std::vector<std::string> groups;
  bool has_account = false;
};

class Callers {
 public:
  // Valid until the next call.
  const Caller& find(UserId uid);

 private:
  std::map<UserId, Caller> known_;
  std::chrono::steady_clock::time_point expires_;
};

}  // namespace rota::node
