// pam_rota.so: lets a user log in only where they have a job, and moves the login into that job.
// See docs/node-access.md.
//
// It runs as root inside sshd. Whatever goes wrong refuses the login, except that nothing here can
// refuse root.
#include <netdb.h>
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <syslog.h>

#include <array>
#include <chrono>
#include <span>
#include <thread>

#include "client/installed.h"
#include "model/text.h"
#include "node/login_rules.h"

namespace rota::node {
namespace {

constexpr const char* kJobData = "pam_rota.job";

using Arguments = std::span<const char*>;

// Of the host's clusters, that whose jobs it runs decides who gets in.
std::string agent_file(std::string_view name) {
  client::Installation cluster;
  for (const client::Installation& each : client::installations()) {
    if (each.computes()) cluster = each;
  }
  return compose("{}/{}", cluster.agent_directory(), name);
}

// A job's script may reach this node by ssh a moment before the job's launch does.
std::chrono::seconds patience(pam_handle_t* pam, Arguments arguments) {
  constexpr std::string_view kPrefix = "wait=";
  constexpr std::uint64_t kLongest = 100;  // sshd gives a login two minutes.
  std::uint64_t seconds = 2;
  for (const std::string_view argument : arguments) {
    const std::optional<std::uint64_t> value = argument.starts_with(kPrefix)
                                                   ? parse_unsigned(argument.substr(kPrefix.size()))
                                                   : std::nullopt;
    if (value && *value <= kLongest) {
      seconds = *value;
    } else {
      const std::string text = compose("ignoring {}; the only option is wait=SECONDS, up to {}",
                                       in_quotes(argument), kLongest);
      ::pam_syslog(pam, LOG_ERR, "%s", text.c_str());
    }
  }
  return std::chrono::seconds{seconds};
}

bool has_job_within(const LoginUser& user, std::chrono::seconds time) {
  const auto deadline = std::chrono::steady_clock::now() + time;
  const std::string spool = agent_file("spool");
  while (find_job_entries(spool, user.uid).empty()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  }
  return true;
}

std::optional<LoginUser> user_of(pam_handle_t* pam) {
  const char* name = nullptr;
  if (::pam_get_user(pam, &name, nullptr) != PAM_SUCCESS || name == nullptr) return std::nullopt;
  return find_login_user(name);
}

// The name of the host that the login comes from, or empty. sshd usually gives its address.
std::string origin_of(pam_handle_t* pam) {
  const void* item = nullptr;
  if (::pam_get_item(pam, PAM_RHOST, &item) != PAM_SUCCESS || item == nullptr) return {};
  const char* host = static_cast<const char*>(item);
  const addrinfo hints{.ai_flags = AI_NUMERICHOST};
  addrinfo* address = nullptr;
  if (::getaddrinfo(host, nullptr, &hints, &address) != 0) return host;
  std::array<char, NI_MAXHOST> name{};
  const int status = ::getnameinfo(address->ai_addr, address->ai_addrlen, name.data(), name.size(),
                                   nullptr, 0, NI_NAMEREQD);
  ::freeaddrinfo(address);
  return status == 0 ? name.data() : "";
}

void refuse(pam_handle_t* pam, const LoginUser& user, const std::string& reason) {
  ::pam_syslog(pam, LOG_NOTICE, "refused %s: %s", user.name.c_str(), reason.c_str());
  ::pam_prompt(pam, PAM_ERROR_MSG, nullptr, "rota: %s", reason.c_str());
}

int check_account(pam_handle_t* pam, Arguments arguments) {
  const std::optional<LoginUser> user = user_of(pam);
  if (!user) return PAM_USER_UNKNOWN;
  if (is_admin(*user, agent_file("admins"))) return PAM_SUCCESS;
  if (has_job_within(*user, patience(pam, arguments))) return PAM_SUCCESS;
  refuse(pam, *user,
         "you have no job running on this node; `rota queue` shows where your jobs run, and "
         "`rota shell` starts one");
  return PAM_PERM_DENIED;
}

void forget_job(pam_handle_t* /*pam*/, void* job, int /*status*/) {
  delete static_cast<JobEntry*>(job);
}

Result<void> adopt(pam_handle_t* pam, const LoginUser& user) {
  const std::vector<JobEntry> jobs = find_job_entries(agent_file("spool"), user.uid);
  if (jobs.empty()) return fail(ErrorKind::Denied, "you have no job running on this node");
  // The name server is asked only if there is a choice.
  const JobEntry& job = choose_job(jobs, jobs.size() > 1 ? origin_of(pam) : "");
  if (const Result<void> entered = enter_job(job); !entered) {
    return fail("cannot move this login into job {}: {}", job.job, entered.error().message);
  }
  for (const std::string& variable : job.variables) {
    if (::pam_putenv(pam, variable.c_str()) != PAM_SUCCESS) {
      return fail("cannot set the variables of job {}", job.job);
    }
  }
  auto* kept = new JobEntry{job};
  if (::pam_set_data(pam, kJobData, kept, forget_job) != PAM_SUCCESS) delete kept;
  ::pam_syslog(pam, LOG_INFO, "%s", compose("moved {} into job {}", user.name, job.job).c_str());
  return {};
}

// PAM_SUCCESS means that the login is in a job, so that a stack can skip pam_systemd for it.
int open_session(pam_handle_t* pam) {
  const std::optional<LoginUser> user = user_of(pam);
  if (!user) return PAM_SESSION_ERR;
  if (is_admin(*user, agent_file("admins"))) return PAM_IGNORE;
  const Result<void> adopted = adopt(pam, *user);
  if (!adopted) refuse(pam, *user, adopted.error().message);
  return adopted ? PAM_SUCCESS : PAM_SESSION_ERR;
}

int close_session(pam_handle_t* pam) {
  const void* job = nullptr;
  if (::pam_get_data(pam, kJobData, &job) != PAM_SUCCESS) return PAM_IGNORE;
  leave_job(*static_cast<const JobEntry*>(job));
  return PAM_SUCCESS;
}

// The callers are C.
template <typename Call>
int without_exceptions(pam_handle_t* pam, int failure, Call call) noexcept {
  try {
    return call();
  } catch (const std::exception& error) {
    ::pam_syslog(pam, LOG_CRIT, "%s", error.what());
    return failure;
  }
}

}  // namespace
}  // namespace rota::node

using rota::node::without_exceptions;

extern "C" int pam_sm_acct_mgmt(pam_handle_t* pamh, int /*flags*/, int argc, const char** argv) {
  return without_exceptions(pamh, PAM_SYSTEM_ERR, [=] {
    return rota::node::check_account(pamh, {argv, static_cast<std::size_t>(argc)});
  });
}

extern "C" int pam_sm_open_session(pam_handle_t* pamh, int /*flags*/, int /*argc*/,
                                   const char** /*argv*/) {
  return without_exceptions(pamh, PAM_SESSION_ERR, [=] { return rota::node::open_session(pamh); });
}

extern "C" int pam_sm_close_session(pam_handle_t* pamh, int /*flags*/, int /*argc*/,
                                    const char** /*argv*/) {
  return without_exceptions(pamh, PAM_SESSION_ERR, [=] { return rota::node::close_session(pamh); });
}
