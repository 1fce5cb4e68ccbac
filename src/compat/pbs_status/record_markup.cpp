#include "compat/pbs_status/record_markup.h"

#include <span>

#include "cli/json_text.h"
#include "compat/pbs_status/cells.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

using Attributes = std::span<const Attribute>;

// "Resource_List." of "Resource_List.mem". Empty outside a group.
std::string_view group_prefix(const Attribute& attribute) {
  return std::string_view{attribute.name}.substr(0, attribute.name.find('.') + 1);
}

// Removes and returns the first attribute, with the rest of its group.
Attributes take_group(Attributes& rest) {
  const std::string_view prefix = group_prefix(rest.front());
  std::size_t size = 1;
  while (!prefix.empty() && size < rest.size() && rest[size].name.starts_with(prefix)) ++size;
  return std::exchange(rest, rest.subspan(size)).first(size);
}

std::string xml_text(std::string_view value) {
  std::string text;
  for (; !value.empty(); value.remove_prefix(1)) {
    // XML has no way to write these two; they become U+FFFD.
    if (value.starts_with("\xef\xbf\xbe") || value.starts_with("\xef\xbf\xbf")) {
      text += "\xef\xbf\xbd";
      value.remove_prefix(2);
      continue;
    }
    switch (value.front()) {
      case '&': text += "&amp;"; break;
      case '<': text += "&lt;"; break;
      case '>': text += "&gt;"; break;
      case '"': text += "&quot;"; break;
      case '\'': text += "&apos;"; break;
      default: text += value.front();
    }
  }
  return text;
}

std::string xml_element(std::string_view name, std::string_view content) {
  return compose("<{0}>{1}</{0}>", name, content);
}

std::string json_block(const std::vector<std::string>& members, std::size_t depth,
                       std::string_view brackets = "{}") {
  if (members.empty()) return std::string{brackets};
  const std::string indent(4 * depth, ' ');
  return compose("{0}\n{1}    {2}\n{1}{3}", brackets[0], indent,
                 join(members, compose(",\n{}    ", indent)), brackets[1]);
}

std::string json_member(std::string_view name, std::string_view value) {
  return compose("{}:{}", cli::json_string(name), value);
}

// A comma belongs to a value if a backslash comes before it, or no other NAME= after it.
std::vector<std::string> json_variables(std::string_view list) {
  std::vector<std::pair<std::string_view, std::string>> variables;
  for (const std::string_view piece : split(list, ',')) {
    const std::size_t equals = piece.find('=');
    const bool escaped = !variables.empty() && variables.back().second.ends_with('\\');
    if (escaped) variables.back().second.pop_back();
    if (equals != std::string_view::npos && !escaped) {
      variables.emplace_back(piece.substr(0, equals), piece.substr(equals + 1));
    } else if (!variables.empty()) {
      variables.back().second += compose(",{}", piece);
    }
  }
  std::vector<std::string> members;
  members.reserve(variables.size());
  for (const auto& [name, value] : variables)
    members.push_back(json_member(name, cli::json_string(value)));
  return members;
}

std::vector<std::string> json_job_ids(std::string_view list) {
  std::vector<std::string> ids;
  for (const std::string_view piece : split(list, ',')) {
    const std::string_view id = trim(piece.substr(0, piece.find('/')));
    if (id == "--") continue;
    if (ids.empty() || ids.back() != cli::json_string(id)) ids.push_back(cli::json_string(id));
  }
  return ids;
}

std::string json_value(const Attribute& attribute) {
  switch (attribute.kind) {
    case Attribute::Kind::Number: return attribute.value;
    case Attribute::Kind::Variables: return json_block(json_variables(attribute.value), 3);
    case Attribute::Kind::Jobs: return json_block(json_job_ids(attribute.value), 3, "[]");
    default: return cli::json_string(attribute.value);
  }
}

}  // namespace

std::string record_xml(const Record& record, std::string_view element,
                       std::string_view name_element) {
  std::string content = xml_element(name_element, xml_text(record.name));
  for (Attributes rest = record.attributes; !rest.empty();) {
    const std::string_view prefix = group_prefix(rest.front());
    std::string members;
    for (const Attribute& member : take_group(rest)) {
      const bool is_date = member.kind == Attribute::Kind::Date;
      members += xml_element(
          member.name.substr(prefix.size()),
          is_date ? std::to_string(epoch_seconds(member.time)) : xml_text(member.value));
    }
    content += prefix.empty() ? members : xml_element(prefix.substr(0, prefix.size() - 1), members);
  }
  return xml_element(element, content);
}

std::string record_json(const Record& record) {
  std::vector<std::string> content;
  for (Attributes rest = record.attributes; !rest.empty();) {
    const std::string_view prefix = group_prefix(rest.front());
    const Attributes group = take_group(rest);
    std::vector<std::string> members;
    members.reserve(group.size());
    for (const Attribute& member : group)
      members.push_back(json_member(member.name.substr(prefix.size()), json_value(member)));
    content.push_back(
        prefix.empty() ? members.front()
                       : json_member(prefix.substr(0, prefix.size() - 1), json_block(members, 3)));
  }
  return "        " + json_member(record.name, json_block(content, 2));
}

}  // namespace rota::compat::pbs_status
