// AccountCalls: answers the requests about projects, usage and old history.
#pragma once

#include <concepts>
#include <memory>
#include <string>

#include "controller/slow_reads.h"

namespace rota::controller {

template <typename Request>
concept AccountRequest =
    std::same_as<Request, wire::ProjectsRequest> || std::same_as<Request, wire::ReportRequest> ||
    std::same_as<Request, wire::RunsRequest> || std::same_as<Request, wire::ArchiveRequest>;

class AccountCalls {
 public:
  AccountCalls(State& state, SlowReads& reads) : state_(state), reads_(reads) {}

  Answer handle(const Origin& origin, const wire::ProjectsRequest& request);
  Answer handle(const Origin& origin, const wire::ReportRequest& request);
  Answer handle(const Origin& origin, const wire::RunsRequest& request);
  Answer handle(const Origin& origin, const wire::ArchiveRequest& request);

 private:
  class Needs;  // In archive_calls.cpp, with the next three.

  Answer read_for_archive(const Origin& origin, const wire::ArchiveRequest& request);
  Answer remove_archived(const Origin& origin, const wire::ArchiveRequest& request);
  void audit_removal(const Origin& origin, const wire::ArchiveRequest& request);

  State& state_;
  SlowReads& reads_;
  std::shared_ptr<Needs> needs_;
  std::string audited_;  // The last removal, which comes in many requests.
};

// By id.
std::vector<NodeCapacity> node_capacities(const core::Cluster& cluster);

}  // namespace rota::controller
