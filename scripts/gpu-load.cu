// For scripts/check-gpu: prints the ids of the GPUs that CUDA sees, and keeps the first one busy.
#include <cstdio>
#include <cstdlib>
#include <ctime>

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

static void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(result));
  std::exit(1);
}

int main() {
  int count = 0;
  check(cudaGetDeviceCount(&count));
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp properties;
    check(cudaGetDeviceProperties(&properties, device));
    std::printf(device == 0 ? "GPU" : ",GPU");
    for (int at = 0; at < 16; ++at) {
      const bool dash = at == 0 || at == 4 || at == 6 || at == 8 || at == 10;
      std::printf(dash ? "-%02x" : "%02x", static_cast<unsigned char>(properties.uuid.bytes[at]));
    }
  }
  std::printf("\n");
  std::fflush(stdout);
  for (const std::time_t end = std::time(nullptr) + 8; std::time(nullptr) < end;) {
    spin<<<256, 256>>>(100000000);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  }
}
