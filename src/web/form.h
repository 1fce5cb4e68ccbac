// Turns a request's query or JSON body into a command's options, by a table of its fields.
// A field that is null or empty counts as not given, and an unknown one is refused.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "web/routes.h"

namespace rota::web {

enum class FieldType : std::uint8_t {
  Text,  // Or a number.
  Flag,
  List,  // Of texts.
};

struct Field {
  std::string_view name;
  std::string_view option;  // Without the dashes. Empty if the handler deals with it.
  FieldType type = FieldType::Text;
};

class Form {
 public:
  static Result<Form> from_query(const Call& call, std::vector<Field> fields);
  static Result<Form> from_body(const Call& call, std::vector<Field> fields,
                                std::size_t most_bytes = std::size_t{256} << 10U);

  bool has(std::string_view name) const { return values_.contains(name); }
  // Empty if it is not given.
  std::string text(std::string_view name) const;
  std::vector<std::string> list(std::string_view name) const;
  // `before`, then --option=VALUE for each field that has an option, then `after`.
  std::vector<std::string> command(std::vector<std::string> before,
                                   const std::vector<std::string>& after = {}) const;

 private:
  explicit Form(std::vector<Field> fields) : fields_(std::move(fields)) {}
  Result<Field> field(const std::string& name) const;

  std::vector<Field> fields_;
  std::map<std::string_view, std::vector<std::string>> values_;
};

// What the child prints, as the answer.
Result<Response> answer_of(const Call& call, ChildOrder order, int status = 200,
                           std::string_view input = {});
// A handler for `rota COMMAND`, which takes no parameters.
Handler listing(std::vector<std::string> command);

}  // namespace rota::web
