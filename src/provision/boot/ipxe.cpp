#include "provision/boot/ipxe.h"

#include "model/text.h"

namespace rota::provision {
namespace {

// iPXE has no quoting, so all that it would act on is replaced.
std::string echo_line(std::string text) {
  for (char& letter : text) {
    if (letter == ';') letter = ',';
    if (letter < ' ' || letter > '~' ||
        std::string_view{"$|&#\\"}.find(letter) != std::string::npos) {
      letter = '?';
    }
  }
  return compose("echo rota: {}\n", text);
}

std::string giving_up(const std::string& cause) {
  return echo_line("error: " + cause) + echo_line("the machine restarts in a minute") +
         "sleep 60\nreboot\n";
}

}  // namespace

std::string image_script(const Machine& machine, const Image& image, const BootSettings& boot,
                         const std::string& url) {
  // Under UEFI the kernel loads the initrds itself, by these names.
  std::vector<std::string> words = {"initrd=initrd", "initrd=scripts", "boot=rota", "rw",
                                    "panic=60",      "console=tty0"};
  // Or systemd would mount, and swap to, partitions of the disk that nobody has named.
  words.emplace_back("systemd.gpt_auto=0");
  if (!boot.console.empty()) words.push_back("console=" + boot.console);
  words.insert(words.end(), boot.kernel_arguments.begin(), boot.kernel_arguments.end());
  return compose(
      "#!ipxe\n{0}"
      "kernel {1}/kernel {2} || goto failed\n"
      "initrd {1}/initrd || goto failed\n"
      "initrd {1}/scripts || goto failed\n"
      "boot || goto failed\n"
      ":failed\n{3}",
      echo_line(compose("{} is given {}", machine.name, image.reference())), url, join(words, " "),
      giving_up("cannot load the kernel; see `rota boot status` on the head"));
}

std::string payload_script(const Machine& machine, const Payload& payload, const std::string& url) {
  std::string script = "#!ipxe\n";
  script += echo_line(compose("{} is given the payload {}", machine.name, payload.name));
  std::string arguments;
  for (std::size_t index = 0; index < payload.initrds.size(); ++index) {
    script += compose("initrd {}/initrd{} || goto failed\n", url, index);
    if (payload.kind == PayloadKind::Kernel) arguments += compose("initrd=initrd{} ", index);
  }
  return script +
         compose("chain {}/program {}{} || goto failed\nreboot\n:failed\n", url, arguments,
                 payload.arguments) +
         giving_up("the payload failed");
}

std::string failure_script(const std::string& cause) { return "#!ipxe\n" + giving_up(cause); }

}  // namespace rota::provision
