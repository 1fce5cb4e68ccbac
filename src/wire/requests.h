// What a client asks the controller, through its local agent, and the answers.
// Every request is safe to repeat.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "model/control.h"
#include "model/views.h"
#include "wire/account_requests.h"
#include "wire/admin_requests.h"
#include "wire/fleet_requests.h"
#include "wire/machine_requests.h"
#include "wire/message_requests.h"
#include "wire/rule_requests.h"
#include "wire/watch_requests.h"

namespace rota::wire {

struct SubmitRequest {
  std::string key;  // Random, and the same on a retry.
  JobSpec spec;
  Payload payload;
  bool hold = false;
  bool advise = false;  // Look for smaller requests that would start sooner.
  ROTA_FIELDS(key, spec, payload, hold, advise)
};

struct Accepted {
  JobView view;
  std::vector<Alternative> alternatives;
  std::vector<std::string> remarks;
  ROTA_FIELDS(view, alternatives, remarks)
};

// Answered by a Quote.
struct QuoteRequest {
  JobSpec spec;
  ROTA_FIELDS(spec)
};

// Answered by JobPages. A ref that names nothing adds nothing.
struct ListRequest {
  JobQuery query;
  // Asks for one part: the first if empty, or that which a JobPage's `next` names. Without it all
  // parts come unasked, however slowly they are read.
  std::optional<std::string> part;
  ROTA_FIELDS(query, part)
};

// A listing is in the order of ids, and is whole once a page has neither `more` nor `next`.
struct JobPage {
  std::vector<JobView> jobs;
  bool more = false;  // Another page follows unasked.
  std::string next;   // The next part. It stays good across a restart of the controller.
  ROTA_FIELDS(jobs, more, next)
};

enum class Milestone : std::uint8_t { Started, Ended };

// Answered by a JobView once the job, the array, or the one named task gets there or ends.
struct AwaitRequest {
  JobRef job;
  Milestone until = Milestone::Ended;
  bool cancel_on_hangup = false;  // For the client of an interactive job.
  ROTA_FIELDS(job, until, cancel_on_hangup)
};

struct ControlReport {
  std::vector<ControlResult> results;
  ROTA_FIELDS(results)
};

// Replaces a job's spec with an edited copy. Answered by Accepted.
struct UpdateRequest {
  JobRef job;
  JobSpec spec;
  bool force = false;  // An admin's: pass over the site's limits, and break promises if need be.

  ROTA_FIELDS(job, spec, force)
};

// Ends an interactive job. Answered by Done.
struct FinishRequest {
  RunKey run;
  ExitStatus exit;
  ROTA_FIELDS(run, exit)
};

struct Done {
  ROTA_FIELDS()
};

struct NodesRequest {
  std::optional<std::uint32_t> part;  // Asks for one part: 0, or a NodeList's `next`.
  ROTA_FIELDS(part)
};

struct NodeList {
  std::vector<NodeView> nodes;
  std::optional<std::uint32_t> next;
  ROTA_FIELDS(nodes, next)
};

// Control is answered by a ControlReport, an AllocationSurvey by AllocationNeeds, and any request
// may be answered by an Error.
using Request =
    std::variant<SubmitRequest, QuoteRequest, ListRequest, AwaitRequest, Control, UpdateRequest,
                 FinishRequest, NodesRequest, NodeRequest, ReloadRequest, AuditRequest, AuditNote,
                 OperationRequest, FailoverRequest, AllocationSurvey, ReservationOrder,
                 ReservationsRequest, RightsRequest, ProjectsRequest, ReportRequest, RunsRequest,
                 ArchiveRequest, MessageRequest, ClusterRequest, MachinesRequest, EditMachines,
                 BootEvent, FleetHostsRequest, FleetTurn, ReimageOrder, RolloutRequest,
                 ErrandsRequest, PlanRequest, NewsRequest, ReservationTrial>;
using Response =
    std::variant<Error, Accepted, Quote, JobPage, JobView, ControlReport, Done, NodeList,
                 NodeReport, AuditList, OperationReport, OperationList, FailoverStatus,
                 AllocationNeeds, ReservationList, RightsView, ProjectList, Report, RunPage,
                 ArchiveReport, MessageList, ClusterView, MachineList, FleetHostList, FleetReport,
                 RolloutView, ErrandList, PlanPart, ClusterNews, ReservationQuote>;

std::string encode(const Request& request);
std::string encode(const Response& response);
Result<Request> decode_request(std::string_view frame);
Result<Response> decode_response(std::string_view frame);

}  // namespace rota::wire
