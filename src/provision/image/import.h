// Makes a version of an image from a root folder or a tar file.
#pragma once

#include <string>
#include <vector>

#include "provision/image/draft.h"
#include "provision/image/store.h"

namespace rota::provision {

struct Import {
  std::string name;
  std::string source;
  std::string kernel;  // Files on the head. Empty takes the newest pair in the root's /boot.
  std::string initrd;
  bool into_service = true;
};

struct NewImage {
  Image image;
  std::vector<std::string> warnings;
};

Result<NewImage> import_image(const std::string& state, const Import& wanted);
// The same, in a draft that the caller has begun.
Result<NewImage> import_image(const std::string& state, const Import& wanted, const Draft& draft,
                              const std::string& origin);

}  // namespace rota::provision
