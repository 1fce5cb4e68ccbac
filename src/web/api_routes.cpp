#include "web/commands/routes.h"
#include "web/files/routes.h"
#include "web/routes.h"

namespace rota::web {

Router api_routes() {
  Router router;
  add_session_routes(router);
  add_job_routes(router);
  add_node_routes(router);
  add_share_routes(router);
  add_plan_routes(router);
  add_file_routes(router);
  add_command_routes(router);
  return router;
}

}  // namespace rota::web
