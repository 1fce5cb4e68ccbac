// Sends answers to clients, by way of their agents.
#pragma once

#include "controller/journal.h"
#include "wire/requests.h"

namespace rota::controller {

std::string reply_frame(const ReturnAddress& address, const wire::Response& response);
void reply_when_stored(Journal& journal, const ReturnAddress& address,
                       const wire::Response& response);
// Likewise, halving the page until each piece fits in a message.
void reply_in_pages(Journal& journal, const ReturnAddress& address, wire::JobPage page);

// For answers that tell of nothing unstored.
void reply_now(const ReturnAddress& address, const wire::Response& response);

}  // namespace rota::controller
