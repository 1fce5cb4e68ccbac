#include "web/routes.h"

namespace rota::web {

Router api_routes() {
  Router router;
  add_session_routes(router);
  add_job_routes(router);
  add_cluster_routes(router);
  return router;
}

}  // namespace rota::web
