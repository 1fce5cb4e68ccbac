#include "cli/cluster_text.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/selection.h"
#include "client/job_defaults.h"
#include "client/submission.h"
#include "model/text.h"

namespace rota::cli {
namespace {

// A single cluster is waited for, as by any other command.
Result<std::vector<client::Bid>> ask_for_quotes(const std::vector<client::Candidate>& candidates) {
  if (candidates.size() > 1) return client::collect_bids(candidates);
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return pass_on(cluster);
  Result<Quote> quote = cluster->quote(candidates.front().submission.spec);
  if (!quote) return pass_on(quote);
  return std::vector<client::Bid>{{0, std::move(quote)}};
}

void print_quotes(const std::vector<client::Candidate>& candidates,
                  const std::vector<client::Bid>& bids) {
  for (const client::Bid& bid : bids) {
    if (!bid.quote) continue;
    if (bids.size() > 1) print(candidates[bid.candidate].cluster.name + ": ");
    print_line(quote_sentence(*bid.quote, wall_clock()));
  }
}

}  // namespace

int when(const std::vector<std::string>& arguments) {
  client::JobRequest request;
  bool json = false;
  const client::Command command{
      .name = "rota when",
      .usage = "[OPTIONS] [SCRIPT]",
      .summary =
          "Says when a job would start if it were submitted now, and which smaller request would "
          "start\n"
          "sooner. It takes the options of `rota submit`, and submits nothing.",
      // A script's directives may hold the options that only `rota submit` acts on.
      .options = client::with_job_options(
          client::with_cluster_options({json_option(json),
                                        {"parsable", 0, "", "", client::no_effect()},
                                        {"wait", 'W', "", "", client::no_effect()},
                                        {"quiet", 'Q', "", "", client::no_effect()}},
                                       client::ClusterUse::Earliest),
          request),
      .operands = client::Operands::EndOptions};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const auto candidates =
      client::prepare_submission(command, *line, request, client::Submitter::Quote);
  if (!candidates) {
    const bool names_job = line->operands.size() == 1 && parse_unsigned(line->operands[0]);
    if (!names_job) return report(candidates.error());
    return report({compose("`rota when` is for new jobs; ask about job {0} with `rota why {0}`",
                           line->operands[0])},
                  kBadUsage);
  }

  const Result<std::vector<client::Bid>> bids = ask_for_quotes(*candidates);
  if (!bids) return report(bids.error());
  const client::Candidate& best = (*candidates)[bids->front().candidate];
  Quote quote = *bids->front().quote;
  if (request.hold) {
    quote.remarks.emplace_back(
        "a held job has no promise until `rota release`; this is the answer without --hold");
  }
  for (const client::Bid& bid : *bids) {
    if (bid.quote) continue;
    quote.remarks.push_back(
        client::passed_over((*candidates)[bid.candidate].cluster, bid.quote.error()));
  }
  const std::vector<std::string>& warnings = best.submission.spec.warnings;
  report_notes(warnings, quote.remarks);
  if (json) {
    print_line(with_cluster(quote_json(quote, warnings), best.cluster));
  } else {
    print_quotes(*candidates, *bids);
  }
  return 0;
}

}  // namespace rota::cli
