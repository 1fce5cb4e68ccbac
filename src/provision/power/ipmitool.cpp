#include "provision/power/ipmitool.h"

#include "model/text.h"
#include "model/time_text.h"
#include "os/files.h"
#include "provision/power/brief_run.h"

namespace rota::provision {
namespace {

// Left to choose between these two, ipmitool asks a question that older BMCs never answer, and
// waits ten seconds on every call.
constexpr std::int32_t kSha256Suite = 17;
constexpr std::int32_t kSha1Suite = 3;

bool refuses_suite(const std::string& complaints) {
  return complaints.find("open session response") != std::string::npos;
}

Failure silent_bmc(const BmcAccess& access) {
  return fail(ErrorKind::Unavailable,
              "{} does not answer in time; check its address, and that IPMI over LAN is enabled",
              access.where());
}

}  // namespace

Result<IpmitoolCall> ipmitool_call(const BmcAccess& access, const std::vector<std::string>& words) {
  if (access.password.size() > 20) {
    return fail("its password is longer than the 20 bytes that IPMI takes; correct it");
  }
  Result<os::Descriptor> file = os::memory_file("bmc");
  if (!file) return pass_on(file);
  if (auto written = os::write_all(file->get(), access.password); !written) return pass_on(written);
  // Only with -v does it tell a wrong password from a BMC that is away.
  std::vector<std::string> arguments = {"ipmitool", "-v", "-I", "lanplus", "-N", "3", "-R", "2"};
  arguments.insert(arguments.end(), {"-H", access.bmc.host, "-p", std::to_string(access.bmc.port),
                                     "-U", access.bmc.user, "-f", "/proc/self/fd/3", "-C",
                                     std::to_string(access.cipher_suite.value_or(kSha256Suite))});
  arguments.insert(arguments.end(), words.begin(), words.end());
  const int number = file->get();
  return IpmitoolCall{std::move(*file),
                      {.program = "ipmitool",
                       .arguments = std::move(arguments),
                       .environment = std::vector<std::string>{"LC_ALL=C"},
                       .descriptors = {-1, -1, -1, number},
                       .new_session = true}};
}

Result<std::string> run_ipmitool(BmcAccess& access, const std::vector<std::string>& words,
                                 Duration limit, const std::stop_token& stop) {
  const Result<IpmitoolCall> call = ipmitool_call(access, words);
  if (!call) return pass_on(call);
  Result<BriefRun> run = run_briefly(call->command, limit, stop);
  if (!run && run.error().kind == ErrorKind::Unavailable) return silent_bmc(access);
  if (!run && run.error().kind == ErrorKind::NotFound) {
    return fail(ErrorKind::System, "ipmitool is not on PATH; install the package ipmitool");
  }
  if (!run) return pass_on(run);
  if (run->succeeded) {
    access.cipher_suite = access.cipher_suite.value_or(kSha256Suite);
    return std::move(run->out);
  }
  if (access.cipher_suite || !refuses_suite(run->err)) return ipmitool_failure(access, run->err);
  access.cipher_suite = kSha1Suite;
  return run_ipmitool(access, words, limit, stop);
}

Failure ipmitool_failure(const BmcAccess& access, const std::string& complaints) {
  const auto says = [&](const char* text) { return complaints.find(text) != std::string::npos; };
  if (says("RAKP")) {
    return fail(ErrorKind::Denied,
                "{} refuses the user {} or its password; correct them, and check that it is an "
                "administrator there",
                access.where(), in_quotes(access.bmc.user));
  }
  if (refuses_suite(complaints)) {
    return fail("{} refuses a session with cipher suite {}; set cipher_suite under [power]",
                access.where(), access.cipher_suite.value_or(kSha256Suite));
  }
  if (says("Address lookup")) {
    return fail("the name {} of its BMC has no address; correct it", in_quotes(access.bmc.host));
  }
  if (says("Unable to establish") || says("No response")) return silent_bmc(access);
  if (says("already active")) return fail(ErrorKind::WrongState, "another session has its console");
  return fail(ErrorKind::System, "ipmitool failed on {}: {}", access.where(),
              last_complaint(access.without_password(complaints)));
}

}  // namespace rota::provision
