#include "provision/image/template_parser.h"

#include <algorithm>

#include "model/text.h"

namespace rota::provision {
namespace {

constexpr std::size_t kDeepestTemplate = 16;

// Text that was pasted from a web page may have no-break spaces.
std::string with_plain_spaces(std::string_view tag) {
  constexpr std::string_view kNoBreak = "\xC2\xA0";
  std::string plain{tag};
  if (plain.find('"') != std::string::npos) return plain;
  for (std::size_t at = plain.find(kNoBreak); at != std::string::npos; at = plain.find(kNoBreak)) {
    plain.replace(at, kNoBreak.size(), " ");
  }
  return plain;
}

std::vector<std::string> words_of_tag(std::string_view tag) {
  std::string spaced{tag};
  std::ranges::replace(spaced, '\t', ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

class TemplateParser {
 public:
  Result<std::vector<TemplatePart>> run(std::string_view text) {
    while (!text.empty()) {
      const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
      text.remove_prefix(line.size());
      ++line_;
      if (const auto read = read_line(line); !read) {
        return fail("{}: {}", line_, read.error().message);
      }
    }
    if (open_.size() > 1) return fail("{}: this has no {{{{ end }}}}", open_.back().part.line);
    return std::move(open_.front().part.body);
  }

 private:
  using Kind = TemplatePart::Kind;
  struct Block {
    TemplatePart part;
    bool past_else = false;
  };

  std::vector<TemplatePart>& parts() {
    return open_.back().past_else ? open_.back().part.otherwise : open_.back().part.body;
  }

  void add_text(std::string_view text) {
    if (parts().empty() || parts().back().kind != Kind::Text) parts().emplace_back();
    parts().back().text += text;
  }

  Result<void> read_line(std::string_view line) {
    for (bool first = true;; first = false) {
      const std::size_t start = line.find("{{");
      if (start == std::string_view::npos) break;
      // Quoted text may hold braces.
      std::size_t inside = line.find_first_not_of(" \t", start + 2);
      if (inside != std::string_view::npos && line[inside] == '"')
        inside = line.find('"', inside + 1);
      const std::size_t end = line.find("}}", inside);
      if (end == std::string_view::npos) {
        return fail("{}",
                    R"({{ has no }} on its line; for the braces themselves, write {{ "{{" }})");
      }
      const std::string_view before = line.substr(0, start);
      const std::string plain = with_plain_spaces(line.substr(start + 2, end - start - 2));
      const std::string_view tag = trim(plain);
      line.remove_prefix(end + 2);
      if (first && is_block_tag(tag) && trim(before).empty() && trim(line).empty()) {
        return read_tag(tag);
      }
      add_text(before);
      if (auto read = read_tag(tag); !read) return read;
    }
    add_text(line);
    return {};
  }

  static bool is_block_tag(std::string_view tag) {
    const std::string_view word = tag.substr(0, tag.find_first_of(" \t"));
    return word == "for" || word == "if" || word == "else" || word == "end";
  }

  Result<void> read_tag(std::string_view tag) {
    if (tag.size() >= 2 && tag.front() == '"' && tag.back() == '"') {
      add_text(tag.substr(1, tag.size() - 2));
      return {};
    }
    const std::vector<std::string> words = words_of_tag(tag);
    if (tag == "end") return close_block();
    if (tag == "else") {
      if (open_.back().part.kind != Kind::If || open_.back().past_else) {
        return fail("this else belongs to no if");
      }
      open_.back().past_else = true;
      return {};
    }
    if (words.size() == 2 && words[0] == "if") return open_block({Kind::If, line_, words[1]});
    if (words.size() == 4 && words[0] == "for" && words[2] == "in") {
      return open_block({Kind::For, line_, words[3], words[1]});
    }
    if (words.size() != 1 || is_block_tag(tag)) {
      return fail(
          "{} is not a tag; write a variable, `for NAME in nodes`, `if VARIABLE`, else or end",
          in_quotes(tag));
    }
    parts().push_back({Kind::Variable, line_, words[0]});
    return {};
  }

  Result<void> open_block(TemplatePart part) {
    if (open_.size() > kDeepestTemplate)
      return fail("more than {} blocks are open", kDeepestTemplate);
    open_.push_back({std::move(part)});
    return {};
  }

  Result<void> close_block() {
    if (open_.size() == 1) return fail("this end belongs to no for or if");
    TemplatePart part = std::move(open_.back().part);
    open_.pop_back();
    parts().push_back(std::move(part));
    return {};
  }

  std::vector<Block> open_{1};  // The first is the whole template.
  std::size_t line_ = 0;
};

}  // namespace

Result<std::vector<TemplatePart>> parse_template(std::string_view text) {
  return TemplateParser{}.run(text);
}

}  // namespace rota::provision
