// Sends answers to clients, by way of their agents.
#pragma once

#include <vector>

#include "controller/journal.h"
#include "wire/requests.h"

namespace rota::controller {

std::string reply_frame(const ReturnAddress& address, const wire::Response& response);
void reply_when_stored(Journal& journal, const ReturnAddress& address,
                       const wire::Response& response);

// For answers that tell of nothing unstored.
void reply_now(const ReturnAddress& address, const wire::Response& response);
void reply_in_pages(const ReturnAddress& address, std::vector<JobView> views);

}  // namespace rota::controller
