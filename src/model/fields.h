// ROTA_FIELDS lists a struct's members for model/codec.h.
//
// The order is the format, on disk and on the wire: add members at the end, with a default that
// suits older records, and never remove or reorder one. The same holds for the values of an
// encoded enum and the alternatives of an encoded variant.
#pragma once

#include <tuple>

#define ROTA_FIELDS(...)                          \
  auto fields() { return std::tie(__VA_ARGS__); } \
  auto fields() const { return std::tie(__VA_ARGS__); }
