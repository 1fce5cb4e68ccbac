// The keys of [libraries.NAME].
#include <algorithm>
#include <array>

#include "config/keys.h"
#include "config/site_values.h"
#include "model/text.h"

namespace rota::config {
namespace {

// A list, or a text that is split at spaces.
Result<std::vector<std::string>> read_words(const Value& value, std::string_view example) {
  Result<std::vector<std::string>> texts = read_texts(value, example);
  if (!texts || !value.is_string()) return texts;
  std::string line = texts->front();
  if (const std::size_t at = line.find_first_of("\"'`\\$,;");
      at != std::string::npos && (line[at] != ',' || line.find("-W") == std::string::npos)) {
    return fail(R"(no shell reads it, so {} would not work; write a list, such as ["{}"])",
                in_quotes(line.substr(at, 1)), example);
  }
  std::ranges::replace_if(
      line,
      [](char letter) {
        return trim({&letter, 1}).empty();
      },
      ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(line, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

Result<std::vector<std::string>> read_link_flags(const Value& value) {
  return read_words(value, "-L/opt/scali/lib");
}

Failure launched_twice() { return fail("a library has either launch or launcher; remove one"); }

Result<void> read_launch(const Value& value, SiteLibrary& library) {
  const std::vector<std::string> ways = {"pmix", "pmi", "lam", "pvm"};
  const Result<std::string> text = read_text(value, "pmi");
  if (!text) return pass_on(text);
  if (!library.launcher.empty()) return launched_twice();
  library.launch = lower_case(trim(*text));
  if (std::ranges::count(ways, library.launch) > 0) return {};
  return fail("{} is not a way to launch{}", in_quotes(*text), suggestion(library.launch, ways));
}

Result<void> read_launcher(const Value& value, SiteLibrary& library) {
  if (!library.launch.empty()) return launched_twice();
  return set(library.launcher, read_command(value));
}

constexpr auto kLibrary = std::to_array<Key<SiteLibrary>>({
    {"description",
     [](auto& value, auto& to) { return set(to.description, read_description(value)); }},
    {"pkg_config", [](auto& value, auto& to) { return set(to.pkg_config, read_name(value)); }},
    {"compile",
     [](auto& value, auto& to) {
       return set(to.compile, read_words(value, "-I/opt/scali/include"));
     }},
    {"link", [](auto& value, auto& to) { return set(to.link, read_link_flags(value)); }},
    {"link_cxx", [](auto& value, auto& to) { return set(to.link_cxx, read_link_flags(value)); }},
    {"link_fortran",
     [](auto& value, auto& to) { return set(to.link_fortran, read_link_flags(value)); }},
    {"launch", read_launch},
    {"launcher", read_launcher},
    {"sonames",
     [](auto& value, auto& to) { return set(to.sonames, read_words(value, "libscampi.so.1")); }},
});

}  // namespace

std::span<const Key<SiteLibrary>> library_keys() { return kLibrary; }

}  // namespace rota::config
