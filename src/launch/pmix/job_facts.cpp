#include "launch/pmix/job_facts.h"

#include <pmix_server.h>

#include <cstdlib>

#include "model/text.h"

namespace rota::launch::mpi {
namespace {

using Compress = pmix_status_t (*)(const char*, char**);

Result<void> add_map(InfoList& facts, const char* key, Compress compress, const std::string& text) {
  char* compressed = nullptr;
  if (const pmix_status_t status = compress(text.c_str(), &compressed); status != PMIX_SUCCESS)
    return fail("libpmix cannot describe the step: {}", PMIx_Error_string(status));
#if PMIX_VERSION_MAJOR >= 4
  facts.add(key, compressed, PMIX_REGEX);
#else
  facts.add(key, compressed, PMIX_STRING);
#endif
  std::free(compressed);  // NOLINT(*-no-malloc): libpmix's.
  return {};
}

InfoList describe_rank(const World& world, std::uint32_t rank, std::uint32_t place) {
  InfoList facts;
  facts.add_rank(PMIX_RANK, rank);  // It must come first.
  facts.add_rank(PMIX_GLOBAL_RANK, rank);
  facts.add_rank(PMIX_APP_RANK, rank);
  facts.add_count(PMIX_APPNUM, 0);
  facts.add_short(PMIX_LOCAL_RANK, static_cast<std::uint16_t>(place));
  facts.add_short(PMIX_NODE_RANK, static_cast<std::uint16_t>(place));
  facts.add_count(PMIX_NODEID, world.machine_of(rank));
  facts.add_text(PMIX_HOSTNAME, world.machine_names[world.machine_of(rank)]);
  return facts;
}

}  // namespace

Result<InfoList> describe_step(const World& world, const std::string& folder) {
  std::vector<std::string> lists(world.machine_names.size());
  const std::vector<std::uint32_t>& neighbours = world.machine_ranks;
  for (std::uint32_t rank = 0; rank < world.size(); ++rank) {
    std::string& list = lists[world.machine_of(rank)];
    list += (list.empty() ? "" : ",") + std::to_string(rank);
  }
  InfoList facts;
  facts.add_text(PMIX_JOBID, world.setup.public_name());
  for (const char* key : {PMIX_UNIV_SIZE, PMIX_JOB_SIZE, PMIX_MAX_PROCS, PMIX_APP_SIZE})
    facts.add_count(key, world.size());
  facts.add_count(PMIX_JOB_NUM_APPS, 1);
  facts.add_count(PMIX_NUM_NODES, static_cast<std::uint32_t>(lists.size()));
  for (const char* key : {PMIX_TMPDIR, PMIX_NSDIR}) facts.add_text(key, folder);
  facts.add_flag(PMIX_TDIR_RMCLEAN, true);

  Result<void> mapped =
      add_map(facts, PMIX_NODE_MAP, PMIx_generate_regex, join(world.machine_names, ","));
  if (mapped) mapped = add_map(facts, PMIX_PROC_MAP, PMIx_generate_ppn, join(lists, ";"));
  if (!mapped) return pass_on(mapped);

  for (const char* key : {PMIX_LOCAL_SIZE, PMIX_NODE_SIZE})
    facts.add_count(key, static_cast<std::uint32_t>(neighbours.size()));
  facts.add_text(PMIX_LOCAL_PEERS, lists[world.own_machine()]);
  facts.add_rank(PMIX_LOCALLDR, neighbours.front());
  std::vector<std::uint32_t> places(lists.size());
  for (std::uint32_t rank = 0; rank < world.size(); ++rank)
    facts.add_list(PMIX_PROC_DATA, describe_rank(world, rank, places[world.machine_of(rank)]++));
  return facts;
}

}  // namespace rota::launch::mpi
