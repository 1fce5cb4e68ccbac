/* A stand-in for libnvidia-ml.so.1. GPU I is the folder /srv/nvml/I, whose files hold its numbers.
 * One that has a file named lost has fallen off the bus. */
#include <stdio.h>
#include <string.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 3, NO_PERMISSION = 4, TOO_SMALL = 7, LOST = 15 };

struct pci {
  char old_text[16];
  unsigned domain, bus, device, model, subsystem;
  char text[32];
};
struct process {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance, compute_instance;
};

static FILE* open_part(void* gpu, const char* name, const char* mode) {
  char path[64];
  snprintf(path, sizeof path, "/srv/nvml/%zu/%s", (size_t)gpu - 1, name);
  return fopen(path, mode);
}

static int has(void* gpu, const char* name) {
  FILE* file = open_part(gpu, name, "r");
  return file != NULL && fclose(file) == 0;
}

static int get(void* gpu, const char* name, const char* format, void* value) {
  if (has(gpu, "lost")) return LOST;
  FILE* file = open_part(gpu, name, "r");
  if (file == NULL) return NOT_SUPPORTED;
  const int read = fscanf(file, format, value);
  fclose(file);
  return read == 1 ? SUCCESS : NOT_SUPPORTED;
}

const char* nvmlErrorString(int code) { return code == LOST ? "GPU is lost" : "Unknown Error"; }
int nvmlShutdown(void) { return SUCCESS; }
int nvmlInit_v2(void) { return fputs("NVML may print\n", stderr) < 0; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  for (*count = 0; has((void*)((size_t)*count + 1), "minor");) ++*count;
  return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** gpu) {
  *gpu = (void*)((size_t)index + 1);
  return has(*gpu, "lost") ? LOST : SUCCESS;
}

int nvmlDeviceGetUUID(void* gpu, char* text, unsigned size) {
  return size < 80 ? TOO_SMALL : get(gpu, "uuid", "%79s", text);
}

int nvmlDeviceGetName(void* gpu, char* text, unsigned size) {
  return size < 64 ? TOO_SMALL : get(gpu, "name", "%63[^\n]", text);
}

int nvmlDeviceGetPciInfo_v3(void* gpu, struct pci* place) {
  memset(place, 0, sizeof *place);
  return get(gpu, "bus", "%u", &place->bus);
}

int nvmlDeviceGetMemoryInfo(void* gpu, unsigned long long total_free_used[3]) {
  total_free_used[0] = 80ULL << 30;
  const int code = get(gpu, "used", "%llu", &total_free_used[2]);
  total_free_used[1] = total_free_used[0] - total_free_used[2];
  return code;
}

int nvmlDeviceGetUtilizationRates(void* gpu, unsigned gpu_and_memory[2]) {
  gpu_and_memory[1] = 1;
  return get(gpu, "busy", "%u", &gpu_and_memory[0]);
}

int nvmlDeviceGetMinorNumber(void* gpu, unsigned* minor) { return get(gpu, "minor", "%u", minor); }
int nvmlDeviceGetPerformanceState(void* gpu, int* state) { return get(gpu, "state", "%d", state); }
int nvmlDeviceGetPowerUsage(void* gpu, unsigned* power) { return get(gpu, "power", "%u", power); }
int nvmlDeviceGetComputeMode(void* gpu, int* mode) { return get(gpu, "mode", "%d", mode); }

int nvmlDeviceSetComputeMode(void* gpu, int mode) {
  FILE* file = open_part(gpu, "mode", "w");
  if (file == NULL) return NO_PERMISSION;
  fprintf(file, "%d\n", mode);
  return fclose(file);
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* gpu, unsigned* count, struct process* list) {
  const unsigned room = *count;
  FILE* file = open_part(gpu, "pids", "r");
  *count = 0;
  if (file == NULL) return SUCCESS;
  for (unsigned pid; fscanf(file, "%u", &pid) == 1; ++*count) {
    if (*count < room) list[*count] = (struct process){pid, 512 << 20, ~0U, ~0U};
  }
  fclose(file);
  return *count > room ? TOO_SMALL : SUCCESS;
}
