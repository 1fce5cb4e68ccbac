/* Uses PMI-2 through Slurm's client library. Each rank prints what the others gave it. */
#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>

#define TRY(call) ((call) == PMI2_SUCCESS ? (void)0 : (puts(#call " failed"), exit(1)))

int main(void) {
  int spawned, size, rank, application, length, found, place, places;
  char job[256], key[64], value[64], next[64], attribute[64], mapping[256], left[64], right[64];
  TRY(PMI2_Init(&spawned, &size, &rank, &application));
  TRY(PMI2_Job_GetId(job, sizeof job));
  snprintf(key, sizeof key, "card-%d", rank);
  snprintf(value, sizeof value, "from=%d", rank);
  TRY(PMI2_KVS_Put(key, value));
  TRY(PMI2_KVS_Fence());
  snprintf(key, sizeof key, "card-%d", (rank + 1) % size);
  TRY(PMI2_KVS_Get(job, PMI2_ID_NULL, key, next, sizeof next, &length));
  TRY(PMIX_Ring(value, &place, &places, left, right, sizeof left));
  TRY(PMI2_Info_GetJobAttr("PMI_process_mapping", mapping, sizeof mapping, &found));
  if (rank == size - 1) TRY(PMI2_Info_PutNodeAttr("segment", value));
  TRY(PMI2_Info_GetNodeAttr("segment", attribute, sizeof attribute, &found, 1));
  printf("%d of %d: next %s, left %s, right %s, node %s, %s\n", rank, size, next, left, right,
         attribute, mapping);
  TRY(PMI2_Finalize());
  return 0;
}
