// The fields that sacct and sstat share: what a step's tasks used. Rota measures CPU time and
// resident memory, so the fields of disks, pages, virtual memory and frequency are blank.
#include "compat/accounting/entry.h"
#include "model/text.h"

namespace rota::compat::accounting {
namespace {

using WhichExtreme = std::optional<Extreme> Measures::*;

bool is_measured(const Entry& entry) { return entry.measures && entry.measures->tasks > 0; }

const Measures& measured(const Entry& entry) {
  static const Measures kNothing;
  return entry.measures ? *entry.measures : kNothing;
}

template <WhichExtreme Which>
std::string extreme_size(const Entry& entry) {
  const std::optional<Extreme>& extreme = measured(entry).*Which;
  return extreme ? measured_size(extreme->value, entry.units()) : "";
}

template <WhichExtreme Which>
std::string extreme_time(const Entry& entry) {
  const std::optional<Extreme>& extreme = measured(entry).*Which;
  return extreme ? total_time_text(Duration{static_cast<std::int64_t>(extreme->value)}) : "";
}

template <WhichExtreme Which>
std::string extreme_node(const Entry& entry) {
  const std::optional<Extreme>& extreme = measured(entry).*Which;
  return extreme ? extreme->node : "";
}

template <WhichExtreme Which>
std::string extreme_task(const Entry& entry) {
  const std::optional<Extreme>& extreme = measured(entry).*Which;
  return extreme && extreme->task ? std::to_string(*extreme->task) : "";
}

std::string summed_cpu(const Entry& entry) { return total_time_text(measured(entry).cpu); }

std::string mean_cpu(const Entry& entry) {
  return total_time_text(measured(entry).cpu / measured(entry).tasks);
}

std::string summed_memory(const Entry& entry) {
  const std::optional<std::uint64_t> memory = measured(entry).memory;
  return memory ? measured_size(*memory, entry.units()) : "";
}

std::string mean_memory(const Entry& entry) {
  const std::optional<std::uint64_t> memory = measured(entry).memory;
  return memory ? measured_size(*memory / measured(entry).tasks, entry.units()) : "";
}

using MeasureText = std::string (*)(const Entry&);

template <MeasureText Cpu, MeasureText Memory>
std::string cpu_and_memory(const Entry& entry) {
  std::vector<std::string> parts;
  if (const std::string cpu = Cpu(entry); !cpu.empty()) parts.push_back("cpu=" + cpu);
  if (const std::string memory = Memory(entry); !memory.empty()) parts.push_back("mem=" + memory);
  return join(parts, ",");
}

}  // namespace

std::vector<Field<Entry>> measure_fields() {
  constexpr WhichExtreme kMostMemory = &Measures::most_memory;
  constexpr WhichExtreme kLeastMemory = &Measures::least_memory;
  constexpr WhichExtreme kMostCpu = &Measures::most_cpu;
  constexpr WhichExtreme kLeastCpu = &Measures::least_cpu;
  std::vector<Field<Entry>> fields{
      {{"AveCPU", 10}, mean_cpu},
      {{"AveRSS", 10}, mean_memory},
      {{"MaxRSS", 10}, extreme_size<kMostMemory>},
      {{"MaxRSSNode", 10}, extreme_node<kMostMemory>},
      {{"MaxRSSTask", 10}, extreme_task<kMostMemory>},
      {{"MinCPU", 10}, extreme_time<kLeastCpu>},
      {{"MinCPUNode", 10}, extreme_node<kLeastCpu>},
      {{"MinCPUTask", 10}, extreme_task<kLeastCpu>},
      {{"TRESUsageInAve", 14}, cpu_and_memory<mean_cpu, mean_memory>},
      {{"TRESUsageInMax", 14}, cpu_and_memory<extreme_time<kMostCpu>, extreme_size<kMostMemory>>},
      {{"TRESUsageInMaxNode", 18},
       cpu_and_memory<extreme_node<kMostCpu>, extreme_node<kMostMemory>>},
      {{"TRESUsageInMaxTask", 18},
       cpu_and_memory<extreme_task<kMostCpu>, extreme_task<kMostMemory>>},
      {{"TRESUsageInMin", 14}, cpu_and_memory<extreme_time<kLeastCpu>, extreme_size<kLeastMemory>>},
      {{"TRESUsageInMinNode", 18},
       cpu_and_memory<extreme_node<kLeastCpu>, extreme_node<kLeastMemory>>},
      {{"TRESUsageInMinTask", 18},
       cpu_and_memory<extreme_task<kLeastCpu>, extreme_task<kLeastMemory>>},
      {{"TRESUsageInTot", 14}, cpu_and_memory<summed_cpu, summed_memory>}};
  for (Field<Entry>& field : fields) field.applies = is_measured;
  for (const Heading& heading :
       std::initializer_list<Heading>{{"AveCPUFreq", 10},          {"AvePages", 10},
                                      {"AveVMSize", 10},           {"MaxDiskRead", 12},
                                      {"MaxDiskReadNode", 15},     {"MaxDiskReadTask", 15},
                                      {"MaxDiskWrite", 12},        {"MaxDiskWriteNode", 16},
                                      {"MaxDiskWriteTask", 16},    {"MaxPages", 8},
                                      {"MaxPagesNode", 12},        {"MaxPagesTask", 14},
                                      {"MaxVMSize", 10},           {"MaxVMSizeNode", 14},
                                      {"MaxVMSizeTask", 14},       {"TRESUsageOutAve", 15},
                                      {"TRESUsageOutMax", 15},     {"TRESUsageOutMaxNode", 19},
                                      {"TRESUsageOutMaxTask", 19}, {"TRESUsageOutMin", 15},
                                      {"TRESUsageOutMinNode", 19}, {"TRESUsageOutMinTask", 19},
                                      {"TRESUsageOutTot", 15}}) {
    fields.push_back({heading});
  }
  return fields;
}

}  // namespace rota::compat::accounting
