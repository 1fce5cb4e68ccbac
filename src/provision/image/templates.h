// The templates in layers: {{ node.name }}, {{ for n in nodes }}, {{ if node.class }}, {{ else }},
// {{ end }} and {{ "text" }}. docs/images.md has the variables.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/machine.h"
#include "model/result.h"
#include "model/settings.h"

namespace rota::provision {

struct TemplateFacts {
  const Machine& machine;
  const std::vector<Machine>& machines;
  const Settings& settings;
  std::string image;  // NAME@VERSION.
  std::string head;   // Its host name.
};

// An error starts "LINE: ". A variable that is unknown is one even where it would not be reached;
// one that has no value is one where it is.
Result<std::string> fill_template(std::string_view text, const TemplateFacts& facts);

}  // namespace rota::provision
