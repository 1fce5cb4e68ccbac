// Makes a version of an image from Debian's packages, with mmdebstrap.
#pragma once

#include <string>
#include <vector>

#include "provision/image/import.h"

namespace rota::provision {

struct Recipe {
  std::string name;
  std::string kernel;                 // A package. Empty is Debian's usual one.
  std::vector<std::string> packages;  // Besides those that every node needs.
  std::vector<std::string> mirrors;   // URLs, folders or files of sources. Empty is the head's.
  std::string hook;                   // A program, which is given the finished root's folder.
  bool sssd = false;
  bool into_service = true;
};

// For root. What mmdebstrap says goes to stderr.
Result<NewImage> build_image(const std::string& state, const Recipe& recipe);

}  // namespace rota::provision
