#include "load/site.h"

#include <algorithm>
#include <cmath>

namespace rota::load {
namespace {

constexpr Mebibytes kGibibyte = 1024;
constexpr std::uint32_t kFirstUid = 20'000;

// The last tenth of the nodes has GPUs, and the tenth before it has more memory.
std::uint32_t tenth_of(std::uint32_t nodes) { return std::max(1U, nodes / 10); }

std::vector<std::string> environment_of(const User& user, const std::string& directory) {
  constexpr int kModules = 40;
  std::vector<std::string> variables{"HOME=/home/" + user.name, "USER=" + user.name,
                                     "PWD=" + directory, "SHELL=/bin/bash", "LANG=en_US.UTF-8"};
  std::string path = "PATH=/usr/local/bin:/usr/bin:/bin";
  for (int module = 0; module < kModules; ++module) {
    const std::string root = compose("/opt/software/package{}/{}.2-gcc-12", module, user.gid % 7);
    variables.push_back(compose("PACKAGE{}_ROOT={}", module, root));
    if (module % 2 == 0) path += compose(":{}/bin", root);
  }
  variables.push_back(std::move(path));
  return variables;
}

}  // namespace

std::string node_name(std::uint32_t index) { return compose("n{}", index + 1); }

Resources node_resources(std::uint32_t index, std::uint32_t nodes) {
  const std::uint32_t tenth_from_end = (nodes - 1 - index) / tenth_of(nodes);
  return {.cpus = kCpusPerNode,
          .gpus = tenth_from_end == 0 ? 4 : 0,
          .memory = (tenth_from_end == 1 ? 512 : 64) * kGibibyte};
}

std::string site_configuration(std::uint32_t nodes) {
  return compose("[[nodes]]\nnames = \"n[1-{}]\"\nfeatures = [\"avx512\"]\n", nodes / 2);
}

std::uint32_t Workload::spread(std::uint32_t least, std::uint32_t most) {
  constexpr std::uint32_t kSteps = 1000;
  const double exponent = static_cast<double>(below(kSteps + 1)) / kSteps;
  const double ratio = static_cast<double>(most) / least;
  return static_cast<std::uint32_t>(std::lround(least * std::pow(ratio, exponent)));
}

Shape Workload::next_shape() {
  const std::uint32_t percent = below(100);
  Shape shape;
  if (percent < 45) {
    shape.tasks = 1;
  } else if (percent < 68) {
    shape = {
        .tasks = 1, .cpus_per_task = spread(2, 8), .memory_per_node = spread(2, 32) * kGibibyte};
  } else if (percent < 70) {
    return {.tasks = 1, .cpus_per_task = 4, .memory_per_node = spread(100, 400) * kGibibyte};
  } else if (percent < 75) {
    return {.tasks = 1, .cpus_per_task = 4, .gpus_per_node = spread(1, 4)};
  } else {
    std::uint32_t nodes = 1;
    if (percent >= 90) nodes = percent < 99 ? spread(2, 16) : spread(17, 256);
    shape.min_nodes = shape.max_nodes = std::min(nodes, nodes_ / 4);
    shape.tasks_per_node = kCpusPerNode;
    shape.sharing = Sharing::Exclusive;
  }
  if (below(10) == 0) shape.features = {{"avx512"}};
  return shape;
}

Order Workload::order_for(Shape shape) {
  const std::uint32_t uid = kFirstUid + below(users_);
  const User user{UserId{uid}, uid, compose("user{}", uid)};
  const std::string directory = compose("/home/{}/projects/study{}", user.name, below(20));
  const std::string name = compose("relax-{}", ++made_);
  const std::int64_t cpus = shape.min_nodes ? std::int64_t{*shape.min_nodes} * kCpusPerNode
                                            : std::int64_t{shape.cpus_per_task.value_or(1)};
  JobSpec spec{.name = name,
               .shape = std::move(shape),
               .limit = std::chrono::minutes{5 * spread(2, 288)},
               .directory = directory,
               .output = "rota-%j.out",
               .command = directory + "/relax.sh",
               .submit_directory = directory,
               .submit_host = "login"};
  Payload payload{.script = compose("#!/bin/bash\n#SBATCH --job-name={0}\nset -eu\nmodule load "
                                    "solver\nsrun solver --input {0}.in --output {0}.h5\n",
                                    name),
                  .environment = environment_of(user, directory)};
  const std::uint64_t salt = random_();
  return {
      user, {compose("{:016x}{:016x}", salt, made_), std::move(spec), std::move(payload)}, cpus};
}

Order Workload::next() { return order_for(next_shape()); }

Order Workload::on_every_node() {
  return order_for({.min_nodes = nodes_,
                    .max_nodes = nodes_,
                    .tasks_per_node = kCpusPerNode,
                    .sharing = Sharing::Exclusive});
}

Order Workload::array(const IndexSet& tasks) {
  Order order = order_for({.tasks = 1});
  order.request.spec.array = ArraySpec{tasks};
  return order;
}

}  // namespace rota::load
