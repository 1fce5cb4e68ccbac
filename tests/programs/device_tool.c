/* usage: device_tool NODE|- DEVICE [kill|disable|reset|activate]
 * Calls librota-device, and prints the device's status. */
#include <rota_device.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char** words) {
  const char* node = strcmp(words[1], "-") == 0 ? NULL : words[1];
  const unsigned device = (unsigned)atoi(words[2]);
  const char* order = count > 3 ? words[3] : "";
  unsigned devices = 0;
  unsigned ended = 0;
  struct rota_device_status status;
  int code = rota_device_count(node, &devices);
  if (strcmp(order, "kill") == 0) code = rota_device_end_processes(node, device, &ended);
  if (strcmp(order, "disable") == 0) code = rota_device_disable(node, device, "from C");
  if (strcmp(order, "reset") == 0) code = rota_device_reset(node, device);
  if (strcmp(order, "activate") == 0) code = rota_device_activate(node, device);
  if (code == 0) code = rota_device_get_status(node, device, &status);
  if (code != 0) {
    printf("%d %s\n", code, rota_device_error());
    return 1;
  }
  printf("of=%u %s busy=%d memory=%lld/%lld %s mW=%lld readiness=%d ended=%u\n", devices, status.id,
         status.utilisation, (long long)status.memory_used >> 20,
         (long long)status.memory_total >> 20, status.power_state, (long long)status.milliwatts,
         status.readiness, ended);
  return 0;
}
