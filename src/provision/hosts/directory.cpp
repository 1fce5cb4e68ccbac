#include "provision/hosts/directory.h"

#include <algorithm>

#include "model/text.h"

namespace rota::provision {
namespace {

constexpr std::size_t kMostHostKeys = 4;
constexpr std::size_t kLongestHostKey = 3000;  // RSA's with 16,384 bits fits.

// Without its comment. Empty if `text` is no key.
std::string plain_host_key(std::string_view text) {
  const std::vector<std::string_view> words = split(trim(text), ' ');
  if (words.size() < 2 || !(words[0].starts_with("ssh-") || words[0].starts_with("ecdsa-")))
    return "";
  const std::string key = compose("{} {}", words[0], words[1]);
  const bool is_plain = std::ranges::all_of(key, [](char letter) {
    return is_letter(letter) || is_digit(letter) ||
           std::string_view{" -+/="}.find(letter) != std::string_view::npos;
  });
  return is_plain && words[1].starts_with("AAAA") && key.size() <= kLongestHostKey ? key : "";
}

}  // namespace

HostDirectory::HostDirectory(const HostUpdate& last) {
  for (const std::string_view line : split(last.hosts, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() == 2) entries_[std::string{words[1]}].address = words[0];
  }
  for (const std::string_view line : split(last.known_hosts, '\n')) {
    const std::size_t space = line.find(' ');
    const std::string key =
        space == std::string_view::npos ? "" : plain_host_key(line.substr(space));
    if (key.empty()) continue;
    entries_[std::string{line.substr(0, line.find_first_of(", "))}].keys.push_back(key);
  }
}

void HostDirectory::set_hosts(const std::vector<HostName>& hosts) {
  std::map<std::string, Entry> present;
  for (const HostName& host : hosts) {
    Entry& entry = present[host.name];
    if (entry.address.empty()) entry.address = host.address;
  }
  for (auto& [name, entry] : present) {
    Entry& earlier = entries_[name];
    if (entry.address.empty()) entry.address = std::move(earlier.address);
    entry.keys = std::move(earlier.keys);
  }
  entries_ = std::move(present);
}

void HostDirectory::set_keys(const std::string& host, const std::vector<std::string>& keys) {
  const auto found = entries_.find(host);
  if (found == entries_.end()) return;
  std::vector<std::string>& kept = found->second.keys;
  kept.clear();
  for (const std::string& text : keys) {
    std::string key = plain_host_key(text);
    if (!key.empty() && kept.size() < kMostHostKeys) kept.push_back(std::move(key));
  }
  // Every ssh of today asks for the kind of key that it knows, and this kind is the shortest.
  const auto best = std::ranges::find_if(
      kept, [](const std::string& key) { return key.starts_with("ssh-ed25519 "); });
  if (best != kept.end()) kept = {*best};
}

HostUpdate HostDirectory::blocks() const {
  HostUpdate update;
  std::vector<HostName> names;
  for (const auto& [name, entry] : entries_) {
    if (!entry.address.empty()) names.push_back({entry.address, name});
    for (const std::string& key : entry.keys) {
      update.known_hosts +=
          compose("{}{}{} {}\n", name, entry.address.empty() ? "" : ",", entry.address, key);
    }
  }
  update.hosts = hosts_lines(std::move(names));
  return update;
}

}  // namespace rota::provision
