/* Spawns a copy of itself on every host of the virtual machine. Copy N sends back N, from one, and
 * says where it runs. The first process prints "H hosts, sum S", and exits with its argument.
 */
#include <pvm3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int work(int parent) {
  int number;
  char host[256] = "";
  pvm_recv(parent, 1);
  pvm_upkint(&number, 1, 1);
  gethostname(host, sizeof host - 1);
  pvm_initsend(PvmDataDefault);
  pvm_pkint(&number, 1, 1);
  pvm_send(parent, 2);
  usleep(400000); /* The last line comes after the first process has ended, as from a busy node. */
  printf("worker %d on %s\n", number, host);
  fflush(stdout);
  return pvm_exit();
}

int main(int argc, char **argv) {
  struct pvmhostinfo *hosts;
  int count, kinds, number, sum = 0;
  char *name = strrchr(argv[0], '/') ? strrchr(argv[0], '/') + 1 : argv[0];
  if (pvm_mytid() < 0) return 1;
  if (pvm_parent() > 0) return work(pvm_parent());
  pvm_config(&count, &kinds, &hosts);
  for (number = 1; number <= count; ++number) {
    int worker, answer;
    if (pvm_spawn(name, NULL, PvmTaskHost, hosts[number - 1].hi_name, 1, &worker) != 1) return 2;
    pvm_initsend(PvmDataDefault);
    pvm_pkint(&number, 1, 1);
    pvm_send(worker, 1);
    pvm_recv(worker, 2);
    pvm_upkint(&answer, 1, 1);
    sum += answer;
  }
  printf("%d hosts, sum %d\n", count, sum);
  pvm_exit();
  return argc > 1 ? atoi(argv[1]) : 0;
}
