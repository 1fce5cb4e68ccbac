/* librota-device: the state and control of a cluster's GPUs and other coprocessors, for C.
 *
 *     cc tool.c $(pkg-config --cflags --libs rota-device)
 *
 * Each call asks the cluster through this host's agent, with the caller's own rights, as
 * `rota device` does. `node` is a node's name, or NULL for this host. `device` is an index from 0.
 * The result is 0, or a negative ROTA_DEVICE_E... value. Calls may come from any thread.
 */
#ifndef ROTA_DEVICE_H
#define ROTA_DEVICE_H

#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-avoid-c-arrays, readability-identifier-naming) */
enum {
  ROTA_DEVICE_EINVALID = -1,     /* An argument is wrong. */
  ROTA_DEVICE_ENOTFOUND = -2,    /* There is no such node or device. */
  ROTA_DEVICE_EDENIED = -3,      /* The caller lacks the right. */
  ROTA_DEVICE_ESTATE = -4,       /* The device is in use, or must be disabled first. */
  ROTA_DEVICE_EUNAVAILABLE = -5, /* The cluster does not answer. */
  ROTA_DEVICE_EFAILED = -6       /* The node, its driver or the site's command failed. */
};

enum { ROTA_DEVICE_READY = 0, ROTA_DEVICE_DISABLED = 1, ROTA_DEVICE_LOST = 2 };

/* A number that the device does not report is -1, and a text is empty. */
struct rota_device_status {
  char id[256]; /* Unique in the world, for a GPU or wherever the site says so. */
  char kind[256];
  char model[256];
  char power_state[256]; /* For a GPU "P0", the fastest, to "P15". */
  char reason[256];      /* Why it is not ready. */
  char job[256];         /* The job that has it. */
  int32_t readiness;     /* ROTA_DEVICE_READY, _DISABLED or _LOST. */
  int32_t utilisation;   /* Per cent. */
  int64_t memory_used;   /* Bytes. */
  int64_t memory_total;
  int64_t milliwatts;
  int64_t processes; /* An admin counts everybody's, and a user their own. */
};
/* NOLINTEND(modernize-avoid-c-arrays, readability-identifier-naming) */

/* With those that are disabled or lost. */
int rota_device_count(const char* node, unsigned* count);
int rota_device_get_status(const char* node, unsigned device, struct rota_device_status* status);
/* Kills the caller's processes on it, or for an admin everybody's. `ended` may be NULL. */
int rota_device_end_processes(const char* node, unsigned device, unsigned* ended);

/* These three are for admins, and are audited. `reason` may be NULL. */
int rota_device_disable(const char* node, unsigned device, const char* reason);
int rota_device_activate(const char* node, unsigned device);
/* The device must be disabled or lost, and no job may have it. */
int rota_device_reset(const char* node, unsigned device);

/* The cause and cure of this thread's last failure. It is good until the thread's next call. */
const char* rota_device_error(void); /* NOLINT(modernize-redundant-void-arg) */

#ifdef __cplusplus
}
#endif

#endif
