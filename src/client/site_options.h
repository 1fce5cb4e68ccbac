// The job options that concern the site's rules: projects, reservations, checkpoints and notices.
#pragma once

#include <vector>

#include "client/job_options.h"

namespace rota::client {

Result<void> refuse_batch_option(std::string_view /*unused*/);
void add_site_options(std::vector<Option>& table, JobSpec& spec, JobKind kind);
// The words of --notify that stand for `wishes`.
std::vector<std::string> notice_words(const NoticeWishes& wishes);
// As --checkpoint takes it.
std::string format_checkpoint(const Checkpoint& checkpoint);

}  // namespace rota::client
