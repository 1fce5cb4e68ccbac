#include "provision/boot/dnsmasq.h"

#include <poll.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <span>

#include "model/text.h"
#include "os/files.h"
#include "os/spawn.h"
#include "provision/boot/network.h"

namespace rota::provision {
namespace {

constexpr std::size_t kMacLetters = 17;
constexpr std::size_t kMostStrangers = 64;  // In one call.

std::vector<std::string> dnsmasq_arguments(const BootSettings& boot, const std::string& folder) {
  std::vector<std::string> words = {
      "dnsmasq", "--conf-file", "--pid-file", "--keep-in-foreground", "--log-facility=-",
      "--log-async=100", "--port=0", "--bind-interfaces", "--except-interface=lo",
      "--interface=" + boot.interface,
      compose("--dhcp-range={},static,{},1d", split(boot.subnet, '/').front(), netmask(boot)),
      "--dhcp-ignore=tag:!known", "--dhcp-authoritative", "--leasefile-ro", "--no-ping",
      "--dhcp-lease-max=1000000", "--enable-tftp", "--tftp-max=1000",
      compose("--tftp-root={}/tftp", folder),
      // With no value, dnsmasq does not offer the head in that role.
      "--dhcp-option=option:router" + (boot.gateway.empty() ? "" : ',' + boot.gateway),
      // Firmware is given iPXE, and iPXE is given its script.
      "--dhcp-userclass=set:ipxe,iPXE", "--dhcp-match=set:efi,option:client-arch,7",
      "--dhcp-match=set:efi,option:client-arch,9",
      "--dhcp-boot=tag:!ipxe,tag:!efi,undionly.kpxe,," + boot.address,
      "--dhcp-boot=tag:!ipxe,tag:efi,snponly.efi,," + boot.address,
      compose("--dhcp-boot=tag:ipxe,{}/boot.ipxe,,{}", head_url(boot), boot.address)};
  if (!boot.name_servers.empty()) {
    words.push_back("--dhcp-option=option:dns-server," + join(boot.name_servers, ","));
  }
  return words;
}

Result<void> copy_ipxe(const std::string& from, const std::string& to) {
  if (Result<void> made = os::make_directories(to); !made) return made;
  for (const char* name : {"undionly.kpxe", "snponly.efi"}) {
    const Result<std::string> program = os::read_file(compose("{}/{}", from, name));
    if (!program) {
      return fail(ErrorKind::NotFound, "{}; install the package ipxe, or set [boot] ipxe",
                  program.error().message);
    }
    Result<void> copied = os::replace_file(compose("{}/{}", to, name), *program, 0644);
    if (!copied) return copied;
  }
  return {};
}

// Of a line such as "dnsmasq-dhcp[7]: DHCPDISCOVER(eth1) 52:54:00:ab:cd:ef ignored".
std::string_view ignored_mac(std::string_view line) {
  constexpr std::string_view kEnd = " ignored";
  if (line.find("DHCPDISCOVER(") == std::string_view::npos || !line.ends_with(kEnd)) return {};
  line.remove_suffix(kEnd.size());
  const std::string_view word = split(line, ' ').back();
  return word.size() == kMacLetters ? word : std::string_view{};
}

}  // namespace

Result<void> Dnsmasq::serve(const BootSettings& boot, const std::vector<Machine>& machines) {
  if (process_ != 0 && os::wait_for(process_, Duration{0})) {
    spdlog::warn("dnsmasq has ended; starting it again");
    process_ = 0;
  }
  std::set<std::string> hosts;
  for (const Machine& machine : machines) {
    // Without id:*, firmware and iPXE would be two clients that want one address.
    if (check_bootable(machine, boot)) {
      hosts.insert(compose("{},id:*,{}\n", machine.mac, machine.address));
    }
  }
  std::vector<std::string> arguments = dnsmasq_arguments(boot, folder_);
  // A reload keeps the leases, which would hold an address back from its new owner.
  if (arguments != arguments_ || !std::ranges::includes(hosts, hosts_)) stop();
  if (process_ != 0 && hosts == hosts_) return {};
  arguments_ = std::move(arguments);
  hosts_ = std::move(hosts);
  if (Result<void> written = write_hosts(); !written) {
    stop();
    return written;
  }
  if (process_ == 0) return start(boot);
  ::kill(process_, SIGHUP);
  return {};
}

Result<void> Dnsmasq::write_hosts() const {
  return os::make_directories(folder_).and_then([this] {
    return os::replace_file(folder_ + "/hosts", join({hosts_.begin(), hosts_.end()}, ""), 0644);
  });
}

std::string Dnsmasq::hosts_option() const { return compose("--dhcp-hostsfile={}/hosts", folder_); }

// One that outlived a boot server which was killed.
void Dnsmasq::end_orphan() const {
  const std::string pid = os::read_file(folder_ + "/dnsmasq.pid").value_or("");
  const auto number = static_cast<pid_t>(parse_unsigned(trim(pid)).value_or(0));
  const std::string line = os::read_file(compose("/proc/{}/cmdline", number)).value_or("");
  if (line.find(hosts_option()) != std::string::npos) ::kill(number, SIGKILL);
}

Result<void> Dnsmasq::start(const BootSettings& boot) {
  end_orphan();
  Result<os::Pipe> log = copy_ipxe(boot.ipxe, folder_ + "/tftp").and_then(os::make_pipe);
  if (!log) return pass_on(log);
  std::vector<std::string> words = arguments_;
  words.push_back(hosts_option());
  const bool in_sbin = ::access("/usr/sbin/dnsmasq", X_OK) == 0;
  const Result<pid_t> child =
      os::spawn({.program = in_sbin ? "/usr/sbin/dnsmasq" : "dnsmasq",
                 .arguments = words,
                 .environment = std::vector<std::string>{"LC_ALL=C"},
                 .descriptors = {-1, log->write_end.get(), log->write_end.get()},
                 .new_session = true});
  if (!child) return fail("{}; install the package dnsmasq-base", child.error().message);
  (void)os::replace_file(folder_ + "/dnsmasq.pid", compose("{}\n", *child), 0644);
  log->write_end.reset();
  log_ = std::move(log->read_end);
  os::set_nonblocking(log_.get());
  // Its first words are either its greeting, once it has its sockets, or its reason to give up.
  pollfd watched{.fd = log_.get(), .events = POLLIN};
  ::poll(&watched, 1, 10'000);
  unread_ = os::read_all(log_.get()).value_or("");
  if (unread_.find("started") == std::string::npos &&
      os::wait_for(*child, std::chrono::seconds{1})) {
    unread_ += os::read_all(log_.get()).value_or("");
    log_.reset();
    return fail(ErrorKind::System, "dnsmasq cannot serve {}: {}", boot.interface,
                split(trim(unread_), '\n').front());
  }
  process_ = *child;
  return {};
}

void Dnsmasq::stop() {
  if (process_ == 0) return;
  ::kill(process_, SIGKILL);  // It keeps nothing that it would have to save.
  (void)os::wait_for(process_, std::chrono::seconds{10});
  process_ = 0;
  log_.reset();
}

std::set<std::string> Dnsmasq::listen(Duration time) {
  std::set<std::string> strangers;
  const auto end = std::chrono::steady_clock::now() + time;
  for (; time > Duration{0};
       time = std::chrono::duration_cast<Duration>(end - std::chrono::steady_clock::now())) {
    pollfd watched{.fd = log_.get(), .events = POLLIN};
    if (::poll(&watched, 1, static_cast<int>(time.count())) <= 0) break;
    unread_ += os::read_all(log_.get()).value_or("");
    if ((watched.revents & POLLHUP) != 0) log_.reset();
    const std::vector<std::string_view> lines = split(unread_, '\n');
    for (const std::string_view line : std::span{lines}.first(lines.size() - 1)) {
      const std::string_view mac = ignored_mac(line);
      if (mac.empty()) {
        spdlog::info("{}", printable(line));
      } else if (strangers.size() < kMostStrangers) {
        strangers.emplace(mac);
      }
    }
    unread_ = std::string{lines.back()};
  }
  return strangers;
}

}  // namespace rota::provision
