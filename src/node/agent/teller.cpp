#include "node/agent/teller.h"

#include <algorithm>

#include "model/text.h"
#include "node/agent/log.h"
#include "node/agent/terminals.h"
#include "node/login_rules.h"
#include "os/users.h"

namespace rota::node {
namespace {

constexpr std::size_t kMostWaitingLines = 2000;
constexpr std::size_t kLongestToldLine = 1000;
constexpr Duration kTellingTime = std::chrono::seconds{10};

}  // namespace

void Teller::tell(wire::TellUser line) {
  if (waiting_.size() >= kMostWaitingLines) return;
  // The terminal may be in raw mode, and its cursor anywhere.
  line.text = compose("\r\nrota: {}\r\n", printable(line.text.substr(0, kLongestToldLine)));
  waiting_.push_back(std::move(line));
  if (!errand_) start_errand();
}

void Teller::start_errand() {
  const auto work = [this]() -> Result<void> {
    write_waiting();
    return {};
  };
  errand_ = std::make_unique<Errand>(loop_, work, kTellingTime, [this](const ErrandResult& result) {
    if (result.timed_out || result.error) {
      log_warning(compose("cannot write to users' terminals: {}",
                          result.error ? result.error->message : "it took too long"));
    }
    errand_.reset();
    if (!waiting_.empty()) start_errand();
  });
  waiting_.clear();
}

void Teller::write_waiting() const {
  for (const auto& [user, terminals] : find_terminals()) {
    for (const wire::TellUser& line : waiting_) {
      if (!is_for(line, user)) continue;
      for (const std::string& path : terminals) {
        if (write_to_terminal(path, user, line.text)) break;
      }
    }
  }
}

bool Teller::is_for(const wire::TellUser& line, UserId user) const {
  if (only_user_) return user == *only_user_;
  switch (line.audience) {
    case Audience::Everybody: return true;
    case Audience::Users: return std::ranges::count(line.users, user) > 0;
    case Audience::Admins: {
      const std::optional<os::Account> account = os::find_account(user);
      return account && is_admin({account->name, number(user), account->group}, admins_file_);
    }
  }
  return false;
}

}  // namespace rota::node
