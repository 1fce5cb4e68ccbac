#include "provision/image/host_keys.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "model/text.h"
#include "os/files.h"
#include "os/spawn.h"

namespace rota::provision {
namespace {

Result<void> run_ssh_keygen(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"ssh-keygen", "-q"});
  const Result<os::Descriptor> said = os::memory_file("ssh-keygen");
  if (!said) return pass_on(said);
  const Result<pid_t> child = os::spawn(
      {.program = "ssh-keygen", .arguments = arguments, .descriptors = {-1, -1, said->get()}});
  if (!child) return fail("{}; install OpenSSH's client on the head", child.error().message);
  const std::optional<ExitStatus> status = os::wait_for(*child, std::chrono::minutes{1});
  if (status && status->code == 0 && status->signal == 0) return {};
  if (!status) {
    ::kill(*child, SIGKILL);
    os::wait_for(*child, std::chrono::seconds{5});
  }
  ::lseek(said->get(), 0, SEEK_SET);
  return fail(ErrorKind::System, "ssh-keygen failed: {}",
              printable(trim(os::read_all(said->get()).value_or(""))));
}

// The public half comes last, so a pair that lacks it was never used.
Result<void> ensure_key_pair(const std::string& path, const std::string& comment) {
  if (::access((path + ".pub").c_str(), F_OK) == 0) return {};
  const std::string fresh = path + ".new";
  ::unlink(fresh.c_str());
  ::unlink((path + ".signed").c_str());
  if (auto made = run_ssh_keygen({"-t", "ed25519", "-N", "", "-C", comment, "-f", fresh}); !made) {
    return made;
  }
  for (const char* suffix : {"", ".pub"}) {
    if (auto synced = os::sync_path(fresh + suffix); !synced) return synced;
    if (std::rename((fresh + suffix).c_str(), (path + suffix).c_str()) != 0) {
      return fail_errno("cannot create " + path + suffix);
    }
  }
  return os::sync_path(os::parent_path(path));
}

// Signs anew when the machine's address or the authority has changed.
Result<void> ensure_certificate(const std::string& key, const std::string& authority,
                                const std::string& known_hosts, const Machine& machine) {
  const std::string names = machine.name + (machine.address.empty() ? "" : "," + machine.address);
  const std::string terms = compose("{}\n{}", names, known_hosts);
  if (os::read_file(key + ".signed").value_or("") == terms) return {};
  return run_ssh_keygen({"-s", authority, "-h", "-I", machine.name, "-n", names, key + ".pub"})
      .and_then([&] { return os::sync_path(key + "-cert.pub"); })
      .and_then([&] { return os::replace_file(key + ".signed", terms, 0600); });
}

Result<std::string> ensure_authority(const std::string& folder) {
  if (const auto made = ensure_key_pair(folder + "/authority", "rota"); !made) return pass_on(made);
  const Result<std::string> key = os::read_file(folder + "/authority.pub");
  if (!key) return pass_on(key);
  std::string line = "@cert-authority * " + *key;
  const std::string path = folder + "/known_hosts";
  if (os::read_file(path).value_or("") != line) {
    if (const auto written = os::replace_file(path, line, 0644); !written) return pass_on(written);
  }
  return line;
}

}  // namespace

Result<HostKeys> host_keys_of(const std::string& state, const Machine& machine) {
  const std::string folder = state + "/ssh";
  const std::string own = compose("{}/nodes/{}", folder, machine.name);
  const auto made =
      os::make_directories(folder, 0755).and_then([&] { return os::make_directories(own, 0700); });
  if (!made) return pass_on(made);
  const Result<os::Descriptor> lock = os::open_file(folder + "/nodes", O_RDONLY | O_DIRECTORY);
  if (!lock) return pass_on(lock);
  if (::flock(lock->get(), LOCK_EX) != 0) return fail_errno("cannot lock " + folder);

  const Result<std::string> known_hosts = ensure_authority(folder);
  if (!known_hosts) return pass_on(known_hosts);
  const std::string key = own + "/key";
  const auto ready = ensure_key_pair(key, machine.name).and_then([&] {
    return ensure_certificate(key, folder + "/authority", *known_hosts, machine);
  });
  if (!ready) return pass_on(ready);

  HostKeys keys{.known_hosts = *known_hosts};
  for (const auto& [suffix, text] : {std::pair{"", &keys.secret_key},
                                     {".pub", &keys.public_key},
                                     {"-cert.pub", &keys.certificate}}) {
    Result<std::string> read = os::read_file(key + suffix);
    if (!read) return pass_on(read);
    *text = std::move(*read);
  }
  return keys;
}

}  // namespace rota::provision
