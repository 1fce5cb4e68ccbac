// JsonList: an array of any length, with one element on each line. A long one is printed as it
// grows, and is not valid JSON until finish().
#pragma once

#include <string>

namespace rota::cli {

class JsonList {
 public:
  void add(const std::string& element);
  void finish();

 private:
  std::string unprinted_ = "[";
  std::size_t count_ = 0;
};

}  // namespace rota::cli
