#include "compat/pbs/pbs_refusal.h"

#include <array>
#include <utility>

#include "compat/pbs/pbs_words.h"

namespace rota::compat {
namespace {

constexpr auto kPbsTerms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {" leave -C out", " ask for none"},
    {" leave -L out", " ask for none"},
    {" -t ", " -l walltime="},
    {" with -t", " with -l walltime="},
    {" -N ", " -l nodes="},
    {" -n ", " -l procs="},
    {" -c ", " ncpus="},
    {" -p ", " -q "},
    {" -C ", " -l feature="},
    {" -L ", " -l software="},
    {" --ntasks-per-node ", " ppn="},
    {" --mem-per-cpu ", " -l pmem="},
    {" --mem ", " memory on a node of "},
    {" --tmp ", " -l file="},
    {" --gpus-per-node ", " gpus="},
});

}  // namespace

std::string in_pbs_terms(std::string text) {
  text.insert(0, 1, ' ');
  for (const auto& [own, theirs] : kPbsTerms) {
    for (std::size_t at = text.find(own); at != std::string::npos;
         at = text.find(own, at + theirs.size())) {
      text.replace(at, own.size(), theirs);
    }
  }
  return text.substr(1);
}

int report_pbs_refusal(std::string_view program, const Error& error, Dialect dialect) {
  const std::string text = in_pbs_terms(error.message);
  if (error.kind != ErrorKind::Invalid && error.kind != ErrorKind::NotFound) {
    return report_pbs_failure(program, {text, error.kind}, dialect);
  }
  // The rest of the message describes the cluster and the cure, and may mention anything.
  const std::string cause = error.message.substr(0, error.message.find_first_of(";:"));
  const bool pro = dialect == Dialect::PbsPro;
  if (cause.find("no queue") != std::string::npos) {
    return report_pbs(program, "Unknown queue: " + text, pro ? 170 : 172);
  }
  if (cause.find("depend") != std::string::npos) {
    return report_pbs(program, "Invalid Job Dependency: " + text);
  }
  return report_pbs(program, text);
}

}  // namespace rota::compat
