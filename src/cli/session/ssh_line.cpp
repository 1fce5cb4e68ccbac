#include "cli/session/ssh_line.h"

#include "model/text.h"

namespace rota::cli {
namespace {

constexpr std::string_view kSshLettersWithValues = "BbcDEeFIiJLlmOoPpQRSWw";

void take_destination(std::string_view text, SshLine& line) {
  const bool uri = text.starts_with("ssh://");
  if (uri) text.remove_prefix(std::string_view{"ssh://"}.size());
  if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
    if (line.user.empty()) line.user = text.substr(0, at);
    text.remove_prefix(at + 1);
  }
  if (uri && text.starts_with('[')) {
    text = text.substr(1, text.find(']') - 1);
  } else if (uri) {
    text = text.substr(0, text.find_first_of(":/"));
  }
  line.host = text;
}

// Whether the last letter needs the next word as its value.
bool take_letters(std::string_view word, std::string_view next, SshLine& line) {
  for (std::size_t place = 1; place < word.size(); ++place) {
    const char letter = word[place];
    line.letters += letter;
    if (kSshLettersWithValues.find(letter) == std::string_view::npos) continue;
    const bool apart = place + 1 == word.size();
    const std::string_view value = apart ? next : word.substr(place + 1);
    if (letter == 'l' && line.user.empty()) line.user = value;
    if (letter == 'o') line.settings.emplace_back(value);
    return apart;
  }
  return false;
}

}  // namespace

Result<SshLine> parse_ssh_line(const std::vector<std::string>& words) {
  SshLine line;
  bool options_ended = false;
  std::size_t index = 0;
  for (; index < words.size(); ++index) {
    const std::string& word = words[index];
    if (options_ended || word.size() < 2 || word[0] != '-') {
      if (!line.host.empty()) break;
      take_destination(word, line);
      if (line.host.empty()) return fail("{} names no host", in_quotes(word));
    } else if (word == "--") {
      options_ended = true;
    } else if (word[1] == '-') {
      return fail("{} is not an option of ssh or rsh", in_quotes(word));
    } else if (take_letters(word, index + 1 < words.size() ? words[index + 1] : "", line) &&
               ++index == words.size()) {
      return fail("{} needs a value", in_quotes(word));
    }
  }
  if (line.host.empty()) return fail("no node is named; write NODE COMMAND");
  line.command.assign(words.begin() + static_cast<std::ptrdiff_t>(index), words.end());
  return line;
}

}  // namespace rota::cli
