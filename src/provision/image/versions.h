// Adding and removing versions of an image, and choosing the one in service.
#pragma once

#include <string>
#include <vector>

#include "provision/image/draft.h"
#include "provision/image/store.h"

namespace rota::provision {

// The draft's product becomes the next version of `name`.
Result<Image> add_version(const std::string& state, const std::string& name, const Draft& draft,
                          bool into_service);

// Puts the version into service; without a number, the newest below the one that is.
Result<Image> roll_back(const std::string& state, const ImageReference& wanted);

// Refuses a version in service, unless `even_in_service`.
Result<void> remove_versions(const std::string& state, const std::vector<Image>& images,
                             bool even_in_service);

}  // namespace rota::provision
