#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "client.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool client_open(client *self, const char *url) {
  self->port = (unsigned)strtoul(strrchr(url, ':') + 1, NULL, 10);
  (void)snprintf(self->token, sizeof self->token, "%s", strrchr(url, '=') + 1);
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)self->port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  self->socket = socket(AF_INET, SOCK_STREAM, 0);
  return self->socket >= 0 && connect(self->socket, (void *)&address, sizeof address) == 0;
}

static const char *whole_body(const char *answer) {
  static const char length_header[] = "Content-Length: ";
  const char *body = strstr(answer, "\r\n\r\n");
  const char *length = strstr(answer, length_header);
  bool is_whole =
      body && length && strlen(body + 4) >= strtoul(length + strlen(length_header), NULL, 10);
  return is_whole ? body + 4 : NULL;
}

const char *client_ask(client *self, weft_host *host, const char *request) {
  char head[512];
  int length = snprintf(head, sizeof head,
                        "%s HTTP/1.1\r\nHost: 127.0.0.1:%u\r\nAuthorization: Bearer %s\r\n\r\n",
                        request, self->port, self->token);
  if (send(self->socket, head, (size_t)length, 0) != length) {
    return NULL;
  }
  size_t filled = 0;
  do {
    size_t room = sizeof self->answer - 1 - filled;
    if (room == 0 || weft_host_next_tick(host, 0, &self->may_run) != WEFT_OK) {
      return NULL;
    }
    ssize_t got = recv(self->socket, self->answer + filled, room, MSG_DONTWAIT);
    if (got == 0) {
      return NULL;
    }
    filled += got > 0 ? (size_t)got : 0;
    self->answer[filled] = '\0';
  } while (!whole_body(self->answer));
  return strncmp(self->answer, "HTTP/1.1 200", 12) == 0 ? whole_body(self->answer) : NULL;
}

void client_close(client *self) {
  close(self->socket);
}
