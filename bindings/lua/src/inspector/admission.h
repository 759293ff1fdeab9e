/* Who may talk to the inspector: its socket, its token, and the checks on a request's head. */
#ifndef WEFT_LUA_ADMISSION_H
#define WEFT_LUA_ADMISSION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WEFT_LUA_TOKEN_LENGTH = 32, WEFT_LUA_LARGEST_BODY = 65536 };

typedef struct weft_lua_gate {
  uint16_t port;
  char token[WEFT_LUA_TOKEN_LENGTH + 1];
} weft_lua_gate;

/* Each is NULL if the request lacks it, except for the path. */
typedef struct weft_lua_request_head {
  const char *path;
  const char *token; /* from the query */
  const char *host;
  const char *origin;
  const char *authorization;
  const char *content_length;
  const char *transfer_encoding;
} weft_lua_request_head;

typedef struct weft_lua_refusal {
  unsigned status; /* of HTTP, or 0 if the request is admitted */
  const char *body;
} weft_lua_refusal;

/* Draws a token and listens on 127.0.0.1, at a free port if the gate's is 0. Returns the socket, or
 * -1 with errno set. */
int weft_lua_gate_open(weft_lua_gate *gate);
weft_lua_refusal weft_lua_gate_check(const weft_lua_gate *gate, const weft_lua_request_head *head);

#endif
