#include "web/form.h"

#include "model/text.h"
#include "web/json.h"

namespace rota::web {
namespace {

using FieldValues = std::vector<std::string>;

Result<FieldValues> field_values(const Field& field, const Json& value) {
  if (value.is_null()) return FieldValues{};
  if (field.type == FieldType::Flag) {
    if (!value.is_boolean()) return fail("the field '{}' must be true or false", field.name);
    return value.get<bool>() ? FieldValues{"true"} : FieldValues{};
  }
  if (field.type == FieldType::Text) {
    if (value.is_number()) {
      std::string digits = value.dump();
      if (digits.ends_with(".0")) digits.resize(digits.size() - 2);  // As pandas writes a count.
      return FieldValues{digits};
    }
    if (!value.is_string()) return fail("the field '{}' must be a string or a number", field.name);
    return value.get_ref<const std::string&>().empty() ? FieldValues{}
                                                       : FieldValues{value.get<std::string>()};
  }
  FieldValues words;
  for (const Json& word : value) {
    if (word.is_string()) words.push_back(word.get<std::string>());
  }
  if (value.is_array() && words.size() == value.size()) return words;
  return fail(R"(the field '{}' must be an array of strings, as in ["a", "b"])", field.name);
}

Result<Json> parse_form(const std::string& body) {
  if (trim(body).empty()) return Json::object();
  if (body.substr(0, 4).find('\0') != std::string::npos)
    return fail("the body looks like UTF-16; send it as UTF-8");
  // No form is deep or has many fields, and either would be slow to take in.
  constexpr int kDeepest = 2;
  constexpr int kMostFields = 100;
  constexpr int kMostValues = 100'000;
  int fields = 0;
  int values = 0;
  bool excessive = false;
  const auto modest = [&](int depth, Json::parse_event_t event, const Json& /*value*/) {
    if (event == Json::parse_event_t::key || event == Json::parse_event_t::object_start ||
        event == Json::parse_event_t::array_start) {
      ++fields;
    }
    excessive = depth > kDeepest || fields > kMostFields || ++values > kMostValues;
    if (excessive) throw std::length_error{"it is nested too deeply, or has too many values"};
    return true;
  };
  try {
    Json form = Json::parse(body, modest);
    if (form.is_object()) return form;
    return fail(R"(the body must be a JSON object, as in {{"name": "value"}})");
  } catch (const std::exception& error) {
    std::string_view cause = error.what();
    if (!excessive) cause.remove_prefix(cause.find("] ") + 2);  // The library's number for it.
    return fail("the body is not the JSON object that is wanted: {}",
                cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200)));
  }
}

}  // namespace

Result<Field> Form::field(const std::string& name) const {
  std::vector<std::string> names;
  for (const Field& known : fields_) {
    if (known.name == name) return known;
    names.emplace_back(known.name);
  }
  return fail("this request has no field {}{}", in_quotes(name),
              names.empty() ? "; leave it out" : suggestion(name.substr(0, 100), names));
}

Result<Form> Form::from_query(const Call& call, std::vector<Field> fields) {
  Form form{std::move(fields)};
  for (const auto& [name, value] : call.request().query) {
    const Result<Field> field = form.field(name);
    if (!field) return pass_on(field);
    if (form.has(name)) return fail("'{}' is given twice; put commas between its values", name);
    if (field->type == FieldType::Flag) {
      const std::string word = lower_case(value);
      if (word == "false" || word == "0") continue;
      if (!word.empty() && word != "true" && word != "1")
        return fail("'{}' must be true or false", name);
    }
    if (!value.empty()) form.values_[field->name] = {value};
  }
  return form;
}

Result<Form> Form::from_body(const Call& call, std::vector<Field> fields, std::size_t most_bytes) {
  const Result<Json> object = call.body(most_bytes).and_then(parse_form);
  if (!object) return pass_on(object);
  Form form{std::move(fields)};
  for (const auto& entry : object->items()) {
    const Result<Field> field = form.field(entry.key());
    if (!field) return pass_on(field);
    Result<FieldValues> values = field_values(*field, entry.value());
    if (!values) return pass_on(values);
    if (!values->empty()) form.values_[field->name] = std::move(*values);
  }
  return form;
}

std::string Form::text(std::string_view name) const {
  return has(name) ? values_.at(name).front() : "";
}

std::vector<std::string> Form::list(std::string_view name) const {
  return has(name) ? values_.at(name) : FieldValues{};
}

std::vector<std::string> Form::command(std::vector<std::string> before,
                                       const std::vector<std::string>& after) const {
  for (const Field& field : fields_) {
    if (field.option.empty() || !has(field.name)) continue;
    before.push_back(field.type == FieldType::Flag
                         ? compose("--{}", field.option)
                         : compose("--{}={}", field.option, join(list(field.name), ",")));
  }
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

Result<Response> answer_of(const Call& call, ChildOrder order, int status, std::string_view input) {
  Result<std::string> output = call.run(std::move(order), input);
  if (!output) return pass_on(output);
  return json_response(std::move(*output), status);
}

Handler listing(std::vector<std::string> command) {
  return [command = std::move(command)](const Call& call) {
    return Form::from_query(call, {}).and_then(
        [&](const Form& /*empty*/) { return answer_of(call, {command}); });
  };
}

}  // namespace rota::web
