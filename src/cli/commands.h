// The subcommands that `rota` itself holds, each in the file of its name. `arguments` is what
// follows that name, and the result is the exit status.
#pragma once

#include <string>
#include <vector>

namespace rota::cli {

int submit(const std::vector<std::string>& arguments);
int when(const std::vector<std::string>& arguments);
int queue(const std::vector<std::string>& arguments);
int show(const std::vector<std::string>& arguments);
int why(const std::vector<std::string>& arguments);
int logs(const std::vector<std::string>& arguments);
int wait(const std::vector<std::string>& arguments);
int cancel(const std::vector<std::string>& arguments);
int hold(const std::vector<std::string>& arguments);
int release(const std::vector<std::string>& arguments);
int requeue(const std::vector<std::string>& arguments);
int signal(const std::vector<std::string>& arguments);
int update(const std::vector<std::string>& arguments);
int history(const std::vector<std::string>& arguments);
int nodes(const std::vector<std::string>& arguments);
int node(const std::vector<std::string>& arguments);
int op(const std::vector<std::string>& arguments);
int device(const std::vector<std::string>& arguments);
int build(const std::vector<std::string>& arguments);
int preempt(const std::vector<std::string>& arguments);
int reserve(const std::vector<std::string>& arguments);
int rights(const std::vector<std::string>& arguments);
int usage(const std::vector<std::string>& arguments);
int project(const std::vector<std::string>& arguments);
int message(const std::vector<std::string>& arguments);
int defaults(const std::vector<std::string>& arguments);
int exec(const std::vector<std::string>& arguments);
int sync(const std::vector<std::string>& arguments);
int clusters(const std::vector<std::string>& arguments);

}  // namespace rota::cli
