// The sentences that tell a user when a job will start, and why not sooner.
#pragma once

#include <string>
#include <vector>

#include "model/job_ending.h"
#include "model/views.h"

namespace rota::cli {

// "Job 812 will start by 16:40 today (expected 14:05). With -t 45m it would start now."
std::string promise_sentence(const JobView& view, const std::vector<Alternative>& alternatives,
                             Time now);

// The same for a job that has not been submitted.
std::string quote_sentence(const Quote& quote, Time now);

// What the job waits for, or what became of it. The view should come with its explanation.
std::string status_sentence(const JobView& view, Time now);

// For columns and JSON: "resources", "held_by_owner". Empty for a job that does not wait.
std::string_view reason_name(WaitReason reason);

// "150: +100 queue short, +50 age".
std::string priority_sum(const JobView& view);

}  // namespace rota::cli
