#include "config/site_values.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "model/bind_text.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::config {
namespace {

using Text = std::string_view;

constexpr std::size_t kLongestAccount = 254;
constexpr std::size_t kLongestSuffix = 128;

bool is_made_of(Text text, Text punctuation) {
  return std::ranges::all_of(text, [punctuation](char letter) {
    return is_letter(letter) || is_digit(letter) || punctuation.find(letter) != Text::npos;
  });
}

template <typename Element>
Result<std::vector<Element>> read_each(const Value& value, Text example,
                                       Result<Element> (*parse)(Text)) {
  const Result<std::vector<std::string>> texts = read_texts(value, example);
  if (!texts) return pass_on(texts);
  std::vector<Element> elements;
  for (const std::string& text : *texts) {
    Result<Element> element = parse(text);
    if (!element) return pass_on(element);
    elements.push_back(std::move(*element));
  }
  return elements;
}

Result<std::string> parse_path(Text path) {
  if (!path.starts_with('/')) {
    return fail("{} is not an absolute path; write it out from the first /", in_quotes(path));
  }
  if (path.size() > kMaxPathBytes || printable(path) != path) {
    return fail("{} cannot be a path; use at most {} bytes, and no control characters",
                in_quotes(path), kMaxPathBytes);
  }
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  return std::string{path};
}

Result<BindMount> parse_site_bind(Text text) {
  Result<BindMount> bind = parse_bind(text);
  if (!bind) return bind;
  if (const auto target = parse_path(bind->target); !target) return pass_on(target);
  return bind;
}

Result<std::string> parse_mail_address(Text text) {
  const std::vector<Text> halves = split(text, '@');
  if (halves.size() > 2 || std::ranges::any_of(halves, &Text::empty) ||
      text.size() > kLongestAccount || text[0] == '-' || !is_made_of(text, "_-.+=@")) {
    return fail(R"({} is not a mail address; write a list such as ["root", "ops@example.org"])",
                in_quotes(text));
  }
  return std::string{text};
}

Result<std::vector<std::string>> split_command(Text line) {
  if (const std::size_t at = line.find_first_of("\"'`\\$|&;<>()*?\n"); at != Text::npos) {
    return fail(
        R"(no shell reads it, so {} would not work; write a list, such as ["/bin/sh", "-c", "..."])",
        in_quotes(line.substr(at, 1)));
  }
  std::string spaced{line};
  std::ranges::replace(spaced, '\t', ' ');
  std::vector<std::string> words;
  for (const Text word : split(spaced, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

}  // namespace

Result<std::string> parse_account(Text text) {
  const Text name = text.substr(text.starts_with('@') ? 1 : 0);
  if (name.empty() || name.size() > kLongestAccount || name[0] == '-' || name[0] == '@' ||
      !is_made_of(name, "_-.@$\\")) {
    return fail(R"({} is not a user or a group; write a list such as ["ann", "@wheel"])",
                in_quotes(text));
  }
  return std::string{text};
}

Result<std::string> read_path(const Value& value) {
  Result<std::string> path = read_text(value, "/etc/rota/script");
  return !path || path->empty() ? path : parse_path(*path);
}

Result<std::vector<std::string>> read_command(const Value& value) {
  Result<std::vector<std::string>> words = read_texts(value, "/usr/bin/uptime");
  if (words && value.is_string()) words = split_command(words->front());
  if (!words) return words;
  if (words->empty()) return fail(R"(it is empty; write a list such as ["/bin/df", "-h"])");
  const std::string& program = words->front();
  if (!program.empty() && program[0] != '-' && is_made_of(program, "_-.+")) return words;
  if (const auto path = parse_path(program); !path) return pass_on(path);
  return words;
}

Result<std::string> read_description(const Value& value) {
  Result<std::string> text = read_text(value, "kill my processes");
  if (text && (text->size() > kMaxNameBytes || text->find('\n') != Text::npos)) {
    return fail("it must be one line of at most {} bytes", kMaxNameBytes);
  }
  return text;
}

Result<std::string> read_subnet(const Value& value) {
  Result<std::string> text = read_text(value, "10.1.0.0/16");
  if (!text) return text;
  const std::vector<Text> halves = split(*text, '/');
  const int family = text->find(':') == Text::npos ? AF_INET : AF_INET6;
  const std::uint64_t bits = family == AF_INET ? 32 : 128;
  const std::uint64_t prefix = parse_unsigned(halves.back()).value_or(bits + 1);
  std::array<std::uint8_t, sizeof(in6_addr)> address{};
  if (halves.size() != 2 || prefix > bits ||
      ::inet_pton(family, std::string{halves.front()}.c_str(), address.data()) != 1) {
    return fail(R"({} is not a subnet; write one such as "10.1.0.0/16" or "fd00:1::/64")",
                in_quotes(*text));
  }
  auto network = address;
  for (std::uint64_t bit = prefix; bit < bits; ++bit) {
    network.at(bit / 8) &= static_cast<std::uint8_t>(~(0x80U >> (bit % 8)));
  }
  if (network == address) return text;
  std::array<char, INET6_ADDRSTRLEN> shown{};
  return fail(R"({} is one host's address; its subnet is "{}/{}")", in_quotes(*text),
              ::inet_ntop(family, network.data(), shown.data(), shown.size()), prefix);
}

Result<std::string> read_suffix(const Value& value) {
  Result<std::string> suffix = read_text(value, "-ib");
  if (suffix && (suffix->size() > kLongestSuffix || !is_made_of(*suffix, "_-."))) {
    return fail("{} cannot end a host name; use up to {} letters, digits and _ - .",
                in_quotes(*suffix), kLongestSuffix);
  }
  return suffix;
}

Result<std::vector<DiskFloor>> read_disk_floors(const Value& value) {
  const toml::table* table = value.as_table();
  if (table == nullptr) return fail(R"(it must give each folder a size: {{ "/tmp" = "1G" }})");
  std::vector<DiskFloor> floors;
  for (const auto& entry : *table) {
    Result<std::string> path = parse_path(entry.first.str());
    if (!path) return pass_on(path);
    const Result<Mebibytes> free = read_memory(entry.second);
    if (!free) return fail("for {}, {}", *path, free.error().message);
    floors.push_back({std::move(*path), *free});
  }
  return floors;
}

Result<std::vector<std::string>> read_paths(const Value& value) {
  return read_each(value, "/home", parse_path);
}

Result<std::vector<BindMount>> read_binds(const Value& value) {
  return read_each(value, "/data/sets:/sets:ro", parse_site_bind);
}

Result<std::vector<std::string>> read_accounts(const Value& value) {
  return read_each(value, "ann", parse_account);
}

Result<std::vector<std::string>> read_mail_addresses(const Value& value) {
  return read_each(value, "ops@example.org", parse_mail_address);
}

}  // namespace rota::config
