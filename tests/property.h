// Runs a RapidCheck property inside a doctest case. The seed is fixed, so a failure repeats;
// RC_PARAMS="seed=7 max_success=100000" searches further.
#pragma once

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <sstream>

namespace rota::test {

template <typename Property>
void check_property(Property property) {
  rc::detail::TestParams parameters;
  parameters.seed = 2002;
  parameters.maxSuccess = 500;
  if (std::getenv("RC_PARAMS") != nullptr) parameters = rc::detail::configuration().testParams;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  CHECK_MESSAGE(result.template is<rc::detail::SuccessResult>(), message.str());
}

// From `least` to `most`, both included, over the whole range from the first try on.
template <typename Number>
Number any_between(Number least, Number most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Number>(least, most + 1));
}

}  // namespace rota::test
