// A mail, and the call of sendmail that sends it.
#pragma once

#include <string>
#include <vector>

#include "controller/program_queue.h"

namespace rota::controller {

struct Mail {
  std::vector<std::string> to;  // Each has passed check_mail_address().
  std::string subject;          // Any bytes, like the lines. They stay text.
  std::vector<std::string> lines;
};

Program sendmail(const Mail& mail);

}  // namespace rota::controller
