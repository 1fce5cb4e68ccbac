#include "check/profile.h"

#include <algorithm>
#include <cstdlib>

#include "check/tests.h"
#include "model/text.h"

namespace rota::check {

Words Rule::texts(std::string_view key) const {
  const auto found = keys.find(key);
  return found == keys.end() ? Words{} : found->second;
}

std::string Rule::text(std::string_view key, std::string_view otherwise) const {
  const Words values = texts(key);
  return values.empty() ? std::string{otherwise} : values.front();
}

double Rule::figure(std::string_view key, double otherwise) const {
  return has(key) ? std::strtod(text(key).c_str(), nullptr) : otherwise;
}

Level Rule::level() const {
  if (text("level") == "off") return Level::Off;
  return text("level") == "advisory" ? Level::Advisory : Level::Shall;
}

Subject Rule::subject() const {
  return text("about") == "application" ? Subject::Application : test->subject;
}

bool Rule::is_under(std::string_view outer) const {
  return number == outer || (number.starts_with(outer) && number[outer.size()] == '.');
}

std::vector<const Rule*> Profile::parts_of(const Rule& whole) const {
  const Words outer = whole.has("rules") ? whole.texts("rules") : Words{whole.number};
  std::vector<const Rule*> parts;
  for (const Rule& rule : rules) {
    if (&rule != &whole && rule.level() != Level::Off &&
        std::ranges::any_of(outer, [&rule](auto& number) { return rule.is_under(number); })) {
      parts.push_back(&rule);
    }
  }
  return parts;
}

}  // namespace rota::check
