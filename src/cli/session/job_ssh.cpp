#include "cli/session/job_ssh.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "cli/output.h"
#include "cli/run.h"
#include "cli/session/login_wording.h"
#include "cli/session/node_login.h"
#include "client/locate.h"
#include "client/typing_slips.h"
#include "launch/session/launcher_variables.h"
#include "model/text.h"
#include "os/files.h"
#include "os/spawn.h"
#include "os/users.h"

namespace rota::cli {
namespace {

constexpr const char* kHostKeyVariable = "CCM_HOST_KEY";
constexpr const char* kUserKeyVariable = "CCM_USER_KEY";
constexpr std::string_view kHostAlias = "rota-job";
constexpr std::string_view kKeyExchange = "curve25519-sha256";  // The default takes far longer.

constexpr std::string_view kServerSettings =
    "AuthenticationMethods publickey\nUsePAM no\nStrictModes no\nPermitUserRC no\nUseDNS no\n"
    "PrintMotd no\nPrintLastLog no\nLogLevel FATAL\nX11Forwarding yes\nAcceptEnv LANG LC_*\n"
    "Subsystem sftp internal-sftp\n";

std::string in_ccm_folder(std::string_view name) {
  const char* folder = std::getenv(std::string{launch::kCcmVariable}.c_str());
  return compose("{}/{}", folder != nullptr ? folder : "ROTA_JOB_CCM", name);
}

std::string escaping(std::string_view text, std::string_view letters, char escape) {
  std::string escaped;
  for (const char letter : text) {
    if (letters.find(letter) != std::string_view::npos) escaped += escape;
    escaped += letter;
  }
  return escaped;
}

std::string ssh_word(std::string_view text) {
  return compose("\"{}\"", escaping(text, "\\\"", '\\'));
}
std::string without_tokens(std::string_view text) { return escaping(text, "%", '%'); }
std::string ssh_path(std::string_view path) { return ssh_word(without_tokens(path)); }

// Several connections may come at once.
Result<void> write_once(const std::string& path, std::string_view text) {
  if (::access(path.c_str(), F_OK) == 0) return {};
  const std::string draft = compose("{}.{}", path, ::getpid());
  if (Result<void> written = os::write_file(draft, text, 0600); !written) return written;
  if (std::rename(draft.c_str(), path.c_str()) != 0) return fail_errno("cannot write " + path);
  return {};
}

int exec_program(const std::string& path, const std::vector<std::string>& words) {
  ::execv(path.c_str(), os::c_strings(words).data());
  return report(fail_errno("cannot start " + path).value(), kRemoteShellFailure);
}

std::string login_path() {
  return compose("{}:/usr/local/bin:/usr/bin:/bin", client::program_directory().value_or("/bin"));
}

std::string server_settings(const std::string& keys) {
  std::string variables = ssh_word("XAUTHORITY=" + in_ccm_folder("keys/Xauthority"));
  for (const std::string& entry : os::own_environment()) {
    const bool passing = entry.starts_with("PWD=") || entry.starts_with("SLURM_TASK_PID=");
    if (!passing && printable(entry) == entry) variables += ' ' + ssh_word(entry);
  }
  // With a host after it, a name may hold an @.
  const std::string owner =
      os::find_account(UserId{::getuid()}).value_or(os::Account{}).name + "@*";
  return compose(
      "{}AllowUsers {}\nKexAlgorithms {}\nHostKey {}\nAuthorizedKeysFile {}\nSetEnv {}\n",
      kServerSettings, ssh_word(owner), kKeyExchange, ssh_word(keys + ".host"),
      ssh_path(keys + ".user"), variables);
}

Result<void> keep_key(const char* variable, const std::string& path) {
  const char* key = std::getenv(variable);
  if (key == nullptr) return fail("only the job's ssh can start its server");
  Result<void> written = write_once(path, key);
  ::unsetenv(variable);
  return written;
}

}  // namespace

bool names_own_route(const SshLine& line) {
  return line.has('J') ||
         std::any_of(line.settings.begin(), line.settings.end(), [](const auto& text) {
           const std::string setting = lower_case(trim(text));
           return setting.starts_with("hostname") ||
                  (setting.starts_with("proxy") && !setting.ends_with("none"));
         });
}

int exec_real_program(const std::string& name, const std::vector<std::string>& arguments) {
  std::vector<std::string> words = arguments;
  words.insert(words.begin(), name);
  return exec_program(in_ccm_folder("real/" + name), words);
}

int exec_ssh_to_node(const std::string& node, const std::vector<std::string>& arguments) {
  const std::string known = in_ccm_folder("keys/known_hosts");
  const Result<std::string> self =
      os::read_file(in_ccm_folder("keys/host.pub"))
          .and_then([&](const std::string& key) {
            return write_once(known, compose("{} {}", kHostAlias, key));
          })
          .and_then([] { return os::program_beside_this(launch::kRemoteShell); });
  if (!self) return report(self.error(), kRemoteShellFailure);
  const std::vector<std::string> settings = {
      "ProxyCommand=" + without_tokens(client::shell_line({*self, std::string{kAsProxy}, node})),
      compose("HostKeyAlias={}", kHostAlias),
      "UserKnownHostsFile=" + ssh_path(known),
      "GlobalKnownHostsFile=/dev/null",
      "StrictHostKeyChecking=yes",
      "UpdateHostKeys=no",
      "CheckHostIP=no",
      "IdentityFile=" + ssh_path(in_ccm_folder("keys/user")),
      "IdentitiesOnly=yes",
      "PubkeyAuthentication=yes",
      "PreferredAuthentications=publickey",
      "BatchMode=yes",
      compose("KexAlgorithms={}", kKeyExchange),
      "SendEnv=LANG LC_*"};
  // The first value of a setting counts, and the last -F.
  std::vector<std::string> words = {"-F", "/dev/null"};
  for (const std::string& setting : settings) words.insert(words.end(), {"-o", setting});
  words.insert(words.end(), arguments.begin(), arguments.end());
  return exec_real_program("ssh", words);
}

int carry_ssh_connection(const std::string& node) {
  for (const auto& [variable, file] :
       {std::pair{kHostKeyVariable, "keys/host"}, {kUserKeyVariable, "keys/user.pub"}}) {
    const Result<std::string> key = os::read_file(in_ccm_folder(file));
    if (!key) return report(key.error(), kRemoteShellFailure);
    ::setenv(variable, key->c_str(), 1);
  }
  ::setenv("PATH", login_path().c_str(), 1);
  // This is how ssh dismisses its proxy. The server sees its input end, and needs no signal.
  (void)std::signal(SIGHUP, SIG_IGN);
  RunOptions options = node_login_options(node);
  options.job.exports = compose("PATH,{},{}", kHostKeyVariable, kUserKeyVariable);
  return run_command_with(
      LoginWording{"ssh"}, options,
      {std::string{launch::kRemoteShell}, std::string{kAsServer}, JobHosts::of_own_job().here});
}

int exec_sshd(const std::string& origin) {
  const std::string keys = in_ccm_folder("keys/from-" + origin);
  const Result<void> ready =
      keep_key(kHostKeyVariable, keys + ".host")
          .and_then([&] { return keep_key(kUserKeyVariable, keys + ".user"); })
          .and_then([] {
            return os::open_file(in_ccm_folder("keys/Xauthority"), O_WRONLY | O_CREAT, 0600);
          })
          .and_then([&](const os::Descriptor&) {
            return write_once(keys + ".config", server_settings(keys));
          });
  if (!ready) return report(ready.error(), kRemoteShellFailure);
  const std::string server = in_ccm_folder("real/sshd");
  return exec_program(server, {server, "-i", "-e", "-f", keys + ".config"});
}

}  // namespace rota::cli
