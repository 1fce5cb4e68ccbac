// The keys of [boot]. Their values go into the files of dnsmasq, iPXE and NFS and onto the kernel's
// command line, so each is held to characters that mean nothing there.
#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "config/machine_sections.h"
#include "config/site_values.h"
#include "config/tables.h"
#include "model/boot_settings.h"
#include "model/hardware_words.h"
#include "model/subnet.h"

namespace rota::config {
namespace {

constexpr std::size_t kLongestBootWord = 255;
constexpr std::size_t kLongestKernelArguments = 1024;

// Letters, digits and `marks`. It may be empty.
Result<std::string> check_boot_word(const std::string& text, std::string_view marks) {
  const auto fits = [marks](char letter) {
    return is_letter(letter) || is_digit(letter) || marks.find(letter) != std::string_view::npos;
  };
  if (text.size() <= kLongestBootWord && std::ranges::all_of(text, fits)) return text;
  return fail("{} cannot be used here; use up to {} letters, digits and any of {}", in_quotes(text),
              kLongestBootWord, marks);
}

Result<std::string> read_boot_word(const Value& value, std::string_view example,
                                   std::string_view marks) {
  return read_text(value, example).and_then([marks](const std::string& text) {
    return check_boot_word(text, marks);
  });
}

Result<std::string> check_filled(const std::string& text) {
  if (text.empty()) return fail("it is empty; give a value, or leave the key out");
  return text;
}

Result<std::string> check_ipv4(const std::string& text) {
  in_addr address{};
  if (::inet_pton(AF_INET, text.c_str(), &address) == 1) return text;
  return fail(R"({} is not an IPv4 address; write one such as "10.1.0.1")", in_quotes(text));
}

Result<std::string> read_ipv4(const Value& value) {
  return read_text(value, "10.1.0.1").and_then(check_ipv4);
}

Result<std::string> check_mount_point(std::string path) {
  while (path.ends_with('/')) path.pop_back();
  if (!path.starts_with('/') || (path + '/').find("/../") != std::string::npos) {
    return fail(R"(name a folder below the root by its whole path, such as "/home")");
  }
  return check_boot_word(path, "/._-");
}

template <typename Check>
Result<std::vector<std::string>> read_boot_list(const Value& value, std::string_view example,
                                                const Check& check) {
  Result<std::vector<std::string>> texts = read_texts(value, example);
  if (!texts) return texts;
  for (std::string& text : *texts) {
    if (const Result<void> sound = set(text, check(text)); !sound) return pass_on(sound);
  }
  return texts;
}

Result<std::vector<std::string>> read_kernel_arguments(const Value& value) {
  const Result<std::vector<std::string>> texts = read_texts(value, "iommu=pt");
  if (!texts) return pass_on(texts);
  const std::string line = join(*texts, " ");
  if (line.size() > kLongestKernelArguments) {
    return fail("they may have {} characters in all", kLongestKernelArguments);
  }
  std::vector<std::string> words;
  for (const std::string_view word : split(line, ' ')) {
    const Result<std::string> sound = check_boot_word(std::string{word}, "=,._-:/+@!");
    if (!sound) return pass_on(sound);
    if (!word.empty()) words.push_back(*sound);
  }
  return words;
}

Result<std::string> read_boot_subnet(const Value& value) {
  Result<std::string> subnet = read_subnet(value);
  if (!subnet || subnet->find(':') == std::string::npos) return subnet;
  return fail(R"(machines boot over IPv4; write a subnet such as "10.1.0.0/16")");
}

Result<std::uint16_t> read_boot_port(const Value& value) {
  return read_count(value, 1, UINT16_MAX).map([](std::int32_t port) {
    return static_cast<std::uint16_t>(port);
  });
}

Result<std::string> read_boot_folder(const Value& value) {
  return read_path(value).and_then(check_filled);
}

constexpr auto kBootKeys = std::to_array<Key<BootSettings>>({
    {"directory", [](auto& value, auto& to) { return set(to.directory, read_boot_folder(value)); }},
    {"layers", [](auto& value, auto& to) { return set(to.layers, read_boot_folder(value)); }},
    {"image",
     [](auto& value, auto& to) {
       return set(to.image, read_boot_word(value, "default", "._-@").and_then(check_filled));
     }},
    {"interface",
     [](auto& value, auto& to) {
       return set(to.interface, read_boot_word(value, "eth1", "._-").and_then(check_filled));
     }},
    {"address", [](auto& value, auto& to) { return set(to.address, read_ipv4(value)); }},
    {"subnet", [](auto& value, auto& to) { return set(to.subnet, read_boot_subnet(value)); }},
    {"gateway", [](auto& value, auto& to) { return set(to.gateway, read_ipv4(value)); }},
    {"name_servers",
     [](auto& value, auto& to) {
       return set(to.name_servers, read_boot_list(value, "10.1.0.1", check_ipv4));
     }},
    {"port", [](auto& value, auto& to) { return set(to.port, read_boot_port(value)); }},
    {"ipxe", [](auto& value, auto& to) { return set(to.ipxe, read_boot_folder(value)); }},
    {"console",
     [](auto& value, auto& to) {
       return set(to.console, read_boot_word(value, "ttyS1,115200", ","));
     }},
    {"kernel_arguments",
     [](auto& value, auto& to) { return set(to.kernel_arguments, read_kernel_arguments(value)); }},
    {"storage_path",
     [](auto& value, auto& to) {
       return set(to.storage_path, read_text(value, "/local").and_then(check_mount_point));
     }},
    {"users", [](auto& value, auto& to) { return set(to.users, read_enumerator<UserSource>(value, kUserSourceWords)); }},
    {"time_server",
     [](auto& value, auto& to) {
       return set(to.time_server, read_boot_word(value, "10.1.0.1", "._-:"));
     }},
    {"nfs_server",
     [](auto& value, auto& to) {
       return set(to.nfs_server, read_boot_word(value, "10.1.0.1", "._-"));
     }},
    {"exports",
     [](auto& value, auto& to) {
       return set(to.exports, read_boot_list(value, "/home", check_mount_point));
     }},
    {"mount_options",
     [](auto& value, auto& to) {
       return set(to.mount_options,
                  read_boot_word(value, "vers=4,hard", "=,._-:").and_then(check_filled));
     }},
});

Result<void> check_boot_network(const BootSettings& boot) {
  if (!boot.interface.empty() && (boot.address.empty() || boot.subnet.empty())) {
    return fail(R"([boot] needs the head's address and subnet on {}; add lines such as address = )"
                R"("10.1.0.1" and subnet = "10.1.0.0/16")",
                boot.interface);
  }
  for (const std::string& address : {boot.address, boot.gateway}) {
    if (address.empty() || boot.subnet.empty() || is_in_subnet(address, boot.subnet)) continue;
    return fail("{} is outside the subnet {}; correct one of them", address, boot.subnet);
  }
  return {};
}

}  // namespace

Result<void> read_boot(const Value& value, Settings& settings) {
  BootSettings boot;
  if (auto read = read_table<BootSettings>(value, "[boot]", kBootKeys, boot); !read) return read;
  if (const auto sound = check_boot_network(boot); !sound) {
    return fail_at(value, sound.error().message);
  }
  if (!value.as_table()->contains("time_server")) boot.time_server = boot.address;
  if (!value.as_table()->contains("nfs_server")) boot.nfs_server = boot.address;
  settings.boot = std::make_shared<const BootSettings>(std::move(boot));
  return {};
}

}  // namespace rota::config
