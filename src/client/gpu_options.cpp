#include "client/gpu_options.h"

#include <algorithm>

#include "client/option_values.h"
#include "model/annotations.h"
#include "model/text.h"

namespace rota::client {
namespace {

bool has_chosen(const JobRequest& request, std::string_view matter) {
  return std::ranges::count(request.choices, matter, &JobRequest::Choice::matter) > 0;
}

// Within one source, -G a100:4 and --gpus-per-node=2 keep the type.
void note_gpu_type(JobRequest& request, const Devices& wanted) {
  const bool first = !has_chosen(request, "gpus") && !has_chosen(request, "gpus-per-node");
  if (first || !wanted.type.empty()) request.gpu_type = wanted.type;
}

void ask_on_each_node(JobRequest& request, const Devices& wanted) {
  note_gpu_type(request, wanted);
  // A total from an earlier source gives way; one from this source is checked against it later.
  if (!has_chosen(request, "gpus")) {
    request.gpus.reset();
    request.spec.shape.gpus_per_task = 0;
  }
  request.choices.push_back({"gpus-per-node", "gpus-per-node"});
  request.spec.shape.gpus_per_node = wanted.count;
}

}  // namespace

Result<void> set_gpus_per_node(JobRequest& request, std::string_view text) {
  return parse_gpus(text).map([&](const Devices& wanted) { ask_on_each_node(request, wanted); });
}

Result<void> set_total_gpus(JobRequest& request, std::string_view option, std::string_view text) {
  const Result<Devices> wanted = parse_gpus(text);
  if (!wanted) return pass_on(wanted);
  note_gpu_type(request, *wanted);
  Shape& shape = request.spec.shape;
  if (!has_chosen(request, "gpus-per-node")) shape.gpus_per_node = 0;
  request.gpus.reset();
  shape.gpus_per_task = 0;
  if (option == "gpus") {
    request.gpus = wanted->count;
  } else {
    shape.gpus_per_task = wanted->count;
  }
  return request.choose("gpus", option);
}

Result<void> set_gres(JobRequest& request, std::string_view text) {
  return parse_gres(text).map([&](const Devices& wanted) {
    request.spec.shape.device_kind = wanted.kind;
    ask_on_each_node(request, wanted);
  });
}

Result<void> set_cpus_per_gpu(JobRequest& request, std::string_view text) {
  const Result<std::uint32_t> count = parse_count(text);
  if (!count) return pass_on(count);
  request.cpus_per_gpu = *count;
  set_annotation(request.spec, "cpus-per-gpu", std::to_string(*count));
  return request.choose("cpus", "cpus-per-gpu");
}

Result<void> set_memory_per_gpu(JobRequest& request, std::string_view text) {
  const Result<Mebibytes> size = parse_memory(text);
  if (!size) return pass_on(size);
  request.memory_per_gpu = *size;
  set_annotation(request.spec, "mem-per-gpu", std::to_string(*size));
  return request.choose("memory", "mem-per-gpu");
}

Result<void> set_tasks_per_gpu(JobRequest& request, std::string_view text) {
  const Result<std::uint32_t> count = parse_count(text);
  if (!count) return pass_on(count);
  if (*count > 1) {
    return fail(
        "Rota does not bind several tasks to one GPU; write --gpus-per-node and "
        "--ntasks-per-node");
  }
  request.task_for_each_gpu = true;
  set_annotation(request.spec, "ntasks-per-gpu", "1");
  return {};
}

}  // namespace rota::client
