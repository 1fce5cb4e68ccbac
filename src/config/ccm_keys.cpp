// The keys of [ccm].
#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "config/keys.h"
#include "config/site_values.h"
#include "model/text.h"

namespace rota::config {
namespace {

constexpr std::string_view kHostLineExample = "192.0.2.7 licence.example.org";

bool is_host_name(std::string_view word) {
  return word.size() <= 253 && std::ranges::all_of(word, [](char letter) {
           return is_letter(letter) || is_digit(letter) || letter == '-' || letter == '_' ||
                  letter == '.';
         });
}

Result<std::string> parse_host_line(std::string line) {
  std::ranges::replace(line, '\t', ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(line, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  in6_addr address{};
  if (words.size() < 2 || printable(line) != line ||
      !std::all_of(words.begin() + 1, words.end(), is_host_name) ||
      (::inet_pton(AF_INET, words[0].c_str(), &address) != 1 &&
       ::inet_pton(AF_INET6, words[0].c_str(), &address) != 1)) {
    return fail(R"({} is not a line of /etc/hosts; write an address and then names, as in "{}")",
                in_quotes(line), kHostLineExample);
  }
  return join(words, " ");
}

Result<std::vector<std::string>> read_host_lines(const Value& value) {
  Result<std::vector<std::string>> lines = read_texts(value, kHostLineExample);
  if (!lines) return lines;
  for (std::string& line : *lines) {
    if (Result<void> parsed = set(line, parse_host_line(line)); !parsed) return pass_on(parsed);
  }
  return lines;
}

constexpr auto kCcm = std::to_array<Key<CcmSettings>>({
    {"binds", [](auto& value, auto& to) { return set(to.binds, read_binds(value)); }},
    {"hosts", [](auto& value, auto& to) { return set(to.hosts, read_host_lines(value)); }},
});

}  // namespace

std::span<const Key<CcmSettings>> ccm_keys() { return kCcm; }

}  // namespace rota::config
