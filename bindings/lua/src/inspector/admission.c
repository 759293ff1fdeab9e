#define _DEFAULT_SOURCE
#include "inspector/admission.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

static bool draw_token(weft_lua_gate *gate) {
  unsigned char bytes[WEFT_LUA_TOKEN_LENGTH / 2];
  if (getentropy(bytes, sizeof bytes) != 0) {
    return false;
  }
  for (size_t index = 0; index < sizeof bytes; index++) {
    (void)snprintf(gate->token + 2 * index, 3, "%02x", bytes[index]);
  }
  return true;
}

int weft_lua_gate_open(weft_lua_gate *gate) {
  int listener = draw_token(gate) ? socket(AF_INET, SOCK_STREAM, 0) : -1;
  if (listener < 0) {
    return -1;
  }
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_port = htons(gate->port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  /* A game that is started again gets its port back at once. */
  int reuse = 1;
  if (fcntl(listener, F_SETFD, FD_CLOEXEC) != 0 || fcntl(listener, F_SETFL, O_NONBLOCK) != 0 ||
      setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse) != 0 ||
      bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
      getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
  }
  gate->port = ntohs(address.sin_port);
  return listener;
}

/* What follows the prefix, or NULL if the text is NULL or starts otherwise. */
static const char *after(const char *prefix, const char *text) {
  size_t length = strlen(prefix);
  return text != NULL && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

/* Another site's name can be made to resolve to this machine, but it then stands in the Host. */
static bool is_own_address(const weft_lua_gate *gate, const char *text) {
  const char *rest = after("127.0.0.1", text);
  rest = rest != NULL ? rest : after("localhost", text);
  char port[8];
  (void)snprintf(port, sizeof port, ":%u", (unsigned)gate->port);
  return rest != NULL && (strcmp(rest, port) == 0 || (gate->port == 80 && *rest == '\0'));
}

/* The time that this takes does not tell how much of a guess was right. */
static bool is_token(const weft_lua_gate *gate, const char *text, char end) {
  if (text == NULL || strlen(text) < WEFT_LUA_TOKEN_LENGTH) {
    return false;
  }
  int differences = text[WEFT_LUA_TOKEN_LENGTH] ^ end;
  for (size_t index = 0; index < WEFT_LUA_TOKEN_LENGTH; index++) {
    differences |= text[index] ^ gate->token[index];
  }
  return differences == 0;
}

#define REFUSE(status, message) ((weft_lua_refusal){status, "{\"error\":\"" message "\"}"})

weft_lua_refusal weft_lua_gate_check(const weft_lua_gate *gate, const weft_lua_request_head *head) {
  if (!is_own_address(gate, head->host)) {
    return REFUSE(403, "the Host must be 127.0.0.1 or localhost, with the inspector's port");
  }
  if (head->origin != NULL && !is_own_address(gate, after("http://", head->origin))) {
    return REFUSE(403, "the Origin is not the inspector's own page");
  }
  /* The page's files have the token as their folder, which their relative imports keep. */
  if (!is_token(gate, head->token, '\0') && !is_token(gate, after("/", head->path), '/') &&
      !is_token(gate, after("Bearer ", head->authorization), '\0')) {
    return REFUSE(401, "the token is missing or wrong; use the address that the game printed");
  }
  if (head->transfer_encoding != NULL) {
    return REFUSE(411, "a body needs a Content-Length");
  }
  if (head->content_length != NULL &&
      strtoull(head->content_length, NULL, 10) > WEFT_LUA_LARGEST_BODY) {
    return REFUSE(413, "a body may have at most 65536 bytes");
  }
  return (weft_lua_refusal){0, NULL};
}
