// `rota device`: the state of GPUs and other coprocessors, and orders to them.
#include <cstdlib>
#include <span>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "model/device_text.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::cli {
namespace {

using DeviceAnswers = std::vector<wire::OperationResult>;

Result<DeviceOrder> read_device_order(const std::vector<std::string>& words) {
  if (words.empty()) return DeviceOrder{};
  const Result<DeviceAction> action = parse_device_action(words.front());
  if (!action) return pass_on(action);
  DeviceOrder order{.action = *action};
  for (const std::string& word : std::span{words}.subspan(1)) {
    for (const std::string_view piece : split(word, ',')) order.devices.emplace_back(piece);
  }
  if (order.devices.empty() && *action != DeviceAction::Show) {
    return fail("name the devices by number or id, or write all: `rota device {} -w n1 0`",
                words.front());
  }
  if (order.devices == std::vector<std::string>{"all"}) order.devices.clear();
  return order;
}

std::string or_dash(const std::string& text) { return text.empty() ? "-" : text; }

std::string power_text(const DeviceStatus& device) {
  const std::string watts =
      device.milliwatts ? compose(" {}W", (*device.milliwatts + 500) / 1000) : "";
  return or_dash(std::string{trim(device.power_state + watts)});
}

std::string device_memory_text(const DeviceStatus& device) {
  const auto size = [](std::optional<Mebibytes> memory) {
    return memory ? format_memory(*memory) : "-";
  };
  return device.memory_total ? compose("{}/{}", size(device.memory_used), size(device.memory_total))
                             : size(device.memory_used);
}

void print_devices(const DeviceAnswers& answers) {
  Table devices{{{"NODE"},
                 {"DEVICE"},
                 {"STATE"},
                 {"JOB"},
                 {"USE", Table::kRight},
                 {"MEMORY", Table::kRight},
                 {"POWER"},
                 {"MODEL"},
                 {"ID"},
                 {"REASON"}}};
  Table processes{{{"NODE"},
                   {"DEVICE"},
                   {"PID", Table::kRight},
                   {"UID", Table::kRight},
                   {"MEMORY", Table::kRight},
                   {"COMMAND"}}};
  for (const wire::OperationResult& answer : answers) {
    for (const DeviceStatus& device : answer.devices) {
      const std::string index = std::to_string(device.index);
      devices.add_row({answer.node, index, readiness_name(device.readiness), or_dash(device.job),
                       device.utilisation ? compose("{}%", *device.utilisation) : "-",
                       device_memory_text(device), power_text(device),
                       device.model.empty() ? device.kind : device.model, device.id,
                       device.reason});
      for (const DeviceProcess& process : device.processes) {
        processes.add_row({answer.node, index, std::to_string(process.pid),
                           std::to_string(number(process.user)),
                           process.memory ? format_memory(*process.memory) : "-", process.command});
      }
    }
  }
  if (!devices.empty()) devices.print();
  if (processes.empty()) return;
  print_line("");
  processes.print();
}

void tell_of_order(DeviceAction action, const std::string& node, const DeviceStatus& device) {
  if (action == DeviceAction::EndProcesses) {
    remark(compose("Ended {} {} on device {} of {}.", device.ended,
                   device.ended == 1 ? "process" : "processes", device.index, node));
  } else if (action == DeviceAction::Disable && !device.job.empty()) {
    remark(compose("Job {} keeps device {} of {} until it ends.", device.job, device.index, node));
  }
}

int report_devices(DeviceAction action, const DeviceAnswers& answers, bool json) {
  std::vector<std::string> objects;
  for (const wire::OperationResult& answer : answers) {
    for (const DeviceStatus& device : answer.devices) {
      json ? objects.push_back(device_json(answer.node, device))
           : tell_of_order(action, answer.node, device);
    }
  }
  json ? print_json_list(objects) : print_devices(answers);
  int status = 0;
  for (const wire::OperationResult& answer : answers) {
    if (answer.error) status = report({compose("{}: {}", answer.node, answer.error->message)});
  }
  if (answers.empty() && !json) {
    remark("There are no devices on these nodes. Users see those of the nodes that they hold.");
  }
  return status;
}

}  // namespace

int device(const std::vector<std::string>& arguments) {
  wire::OperationRequest request;
  std::string reason;
  bool json = false;
  const client::Command command{
      .name = "rota device",
      .usage = "[OPTIONS] [show|kill|disable|activate|reset [DEVICE...|all]]",
      .summary =
          "Shows GPUs and other coprocessors. A DEVICE is a number or an id. `kill` ends your\n"
          "processes on it, and an admin's ends everybody's. Admins can disable it, so that no\n"
          "job gets it, then reset it, and activate it again. These four need -w outside a job.",
      .options = {json_option(json),
                  {"nodelist", 'w', "HOSTS", "on these nodes; an admin may name any",
                   client::set_parsed(request.nodes, parse_host_list)},
                  {"reason", 'r', "TEXT", "why it is disabled", client::set_text(reason)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  Result<DeviceOrder> order = read_device_order(line->operands);
  if (!order) return report(order.error(), kBadUsage);
  order->reason = reason;
  request.devices = *order;
  if (request.nodes.empty() && std::getenv("ROTA_JOB_ID") != nullptr) request.nodes = {"."};
  Result<client::Connection> cluster = client::Connection::open();
  const Result<DeviceAnswers> answers = cluster ? cluster->operate(request) : pass_on(cluster);
  return answers ? report_devices(order->action, *answers, json) : report(answers.error());
}

}  // namespace rota::cli
