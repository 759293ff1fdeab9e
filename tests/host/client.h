/* One connection to the inspector of this process, for a test or a benchmark that also serves it.
 */
#ifndef WEFT_TEST_CLIENT_H
#define WEFT_TEST_CLIENT_H

#include "weft/lua.h"

typedef struct client {
  int socket;
  unsigned port;
  char token[64];
  bool may_run; /* the latest answer of weft_host_next_tick */
  char answer[32768];
} client;

bool client_open(client *self, const char *url);
/* Sends a request without a body, such as "GET /api/state", and calls weft_host_next_tick until the
 * answer is whole. Returns its body, or NULL unless its status is 200. */
const char *client_ask(client *self, weft_host *host, const char *request);
void client_close(client *self);

#endif
