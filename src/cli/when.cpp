#include "cli/commands.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/selection.h"
#include "client/submission.h"
#include "model/text.h"

namespace rota::cli {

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
      .options = client::with_job_options({json_option(json),
                                           {"parsable", 0, "", "", client::no_effect()},
                                           {"wait", 'W', "", "", client::no_effect()},
                                           {"quiet", 'Q', "", "", client::no_effect()}},
                                          request),
      .operands = client::Operands::EndOptions};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const auto submission =
      client::prepare_submission(command, *line, request, client::Submitter::Quote);
  if (!submission) {
    const bool names_job = line->operands.size() == 1 && parse_unsigned(line->operands[0]);
    if (!names_job) return report(submission.error());
    return report({compose("`rota when` is for new jobs; ask about job {0} with `rota why {0}`",
                           line->operands[0])},
                  kBadUsage);
  }

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  Result<Quote> quote = cluster->quote(submission->spec);
  if (!quote) return report(quote.error());
  if (request.hold) {
    quote->remarks.emplace_back(
        "a held job has no promise until `rota release`; this is the answer without --hold");
  }
  report_notes(submission->spec.warnings, quote->remarks);
  print_line(json ? quote_json(*quote, submission->spec.warnings)
                  : quote_sentence(*quote, wall_clock()));
  return 0;
}

}  // namespace rota::cli
