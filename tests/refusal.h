// CHECK_REFUSED(parse("-1"), "negative"): the call fails, and its message holds those words.
#pragma once

#include <doctest/doctest.h>

#include <string>

#include "model/result.h"

namespace rota::test {

template <typename T>
std::string refusal(const Result<T>& result) {
  return result ? "(it was accepted)" : result.error().message;
}

}  // namespace rota::test

#define CHECK_REFUSED(result, words) \
  CHECK(doctest::String{::rota::test::refusal(result).c_str()} == doctest::Contains{words})
