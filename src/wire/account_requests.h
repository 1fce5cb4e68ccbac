// The requests about projects, usage and old history, and their answers.
#pragma once

#include "model/job.h"

namespace rota::wire {

struct ProjectsRequest {
  ROTA_FIELDS()
};

struct ProjectList {
  ROTA_FIELDS()
};

struct ReportRequest {
  ROTA_FIELDS()
};

struct Report {
  ROTA_FIELDS()
};

struct RunsRequest {
  ROTA_FIELDS()
};

struct RunPage {
  ROTA_FIELDS()
};

struct ArchiveRequest {
  ROTA_FIELDS()
};

struct ArchiveReport {
  ROTA_FIELDS()
};

}  // namespace rota::wire
