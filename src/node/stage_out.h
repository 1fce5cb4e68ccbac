// Picks a job's --stage-out files from its scratch folder. The caller is the job's owner.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rota::node {

// A copy that is not whole yet. One that a crash has left is not to be sent.
inline constexpr std::string_view kDraftName = ".rota-draft";

// Copies what matches `patterns` from the folder `from` to the same places below `to`, within the
// limits of model/staged_path.h. A link to a file stands for that file. Links to folders, and what
// is bound in, are not entered. Returns a few remarks on what was left behind.
std::vector<std::string> collect_files(const std::vector<std::string>& patterns,
                                       const std::string& from, const std::string& to);

}  // namespace rota::node
