#include "model/annotations.h"

#include <algorithm>

namespace rota {

const std::string* find_annotation(const JobSpec& spec, std::string_view name) {
  const auto found = std::ranges::find(spec.annotations, name, &Annotation::name);
  return found == spec.annotations.end() ? nullptr : &found->value;
}

void set_annotation(JobSpec& spec, std::string_view name, std::string_view value) {
  std::erase_if(spec.annotations, [name](const Annotation& each) { return each.name == name; });
  if (!value.empty()) spec.annotations.push_back({std::string{name}, std::string{value}});
}

}  // namespace rota
