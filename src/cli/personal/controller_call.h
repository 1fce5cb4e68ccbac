// One question to a personal cluster's controller. Whoever asks it asks again if need be.
#pragma once

#include "cli/personal/folder.h"
#include "wire/requests.h"

namespace rota::cli::personal {

Result<wire::Response> call_controller(const Folder& folder, const wire::Request& request,
                                       Duration patience);

template <typename Answer>
Result<Answer> ask_controller(const Folder& folder, const wire::Request& request,
                              Duration patience) {
  Result<wire::Response> response = call_controller(folder, request, patience);
  if (!response) return pass_on(response);
  if (auto* answer = std::get_if<Answer>(&*response)) return std::move(*answer);
  const auto* error = std::get_if<Error>(&*response);
  return error != nullptr ? Failure{*error} : fail("the controller's answer is of the wrong kind");
}

}  // namespace rota::cli::personal
