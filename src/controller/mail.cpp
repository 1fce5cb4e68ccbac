#include "controller/mail.h"

#include <algorithm>

#include "model/compose.h"
#include "model/text.h"

namespace rota::controller {
namespace {

constexpr std::size_t kLongestPlainSubject = 69;  // With its name, a header of 78.
constexpr std::size_t kLongestEncodedText = 55;   // With its name and its frame, 76 (RFC 2047).
constexpr std::size_t kLongestBodyLine = 998;

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

// Removes and returns the first character of UTF-8 `text`.
std::string_view take_character(std::string_view& text) {
  std::size_t length = 1;
  while (length < text.size() && (static_cast<unsigned char>(text[length]) & 0xc0U) == 0x80)
    ++length;
  const std::string_view character = text.substr(0, length);
  text.remove_prefix(length);
  return character;
}

std::string q_encoded(std::string_view character) {
  std::string result;
  for (const char byte : character) {
    if (byte == ' ') {
      result += '_';
    } else if (is_ascii(byte) && byte != '=' && byte != '?' && byte != '_') {
      result += byte;
    } else {
      result += compose("={:02X}", static_cast<unsigned char>(byte));
    }
  }
  return result;
}

// What looks like an encoded word is encoded too, or a reader would decode it.
std::string header_text(std::string_view text) {
  if (text.size() <= kLongestPlainSubject && std::all_of(text.begin(), text.end(), is_ascii) &&
      text.find("=?") == std::string_view::npos) {
    return std::string{text};
  }
  std::vector<std::string> words(1);
  while (!text.empty()) {
    const std::string piece = q_encoded(take_character(text));
    if (words.back().size() + piece.size() > kLongestEncodedText) words.emplace_back();
    words.back() += piece;
  }
  return compose("=?UTF-8?Q?{}?=", join(words, "?=\n =?UTF-8?Q?"));
}

void append_body_line(std::string_view line, std::string& body) {
  for (std::size_t length = 0; !line.empty();) {
    const std::string_view character = take_character(line);
    length += character.size();
    if (length > kLongestBodyLine) {
      body += '\n';
      length = character.size();
    }
    body += character;
  }
  body += '\n';
}

}  // namespace

Program sendmail(const Mail& mail) {
  Program program{.arguments = {"sendmail", "-oi", "--"}};
  program.arguments.insert(program.arguments.end(), mail.to.begin(), mail.to.end());
  program.input = compose(
      "To: {}\nSubject: {}\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n"
      "Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: 8bit\n\n",
      join(mail.to, ",\n "), header_text(printable(mail.subject)));
  for (const std::string& line : mail.lines) append_body_line(printable(line), program.input);
  return program;
}

}  // namespace rota::controller
