/* The inspector's HTTP server. libmicrohttpd runs without threads of its own, on sockets that never
 * block, and only inside `serve`. So a request reaches Lua on the owner thread, between ticks, and
 * a client that stalls costs a tick nothing.
 *
 * No Lua error may unwind through the library: it calls Lua only in protected mode. */
#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inspector/admission.h"
#include "private.h"

enum { MOST_CONNECTIONS = 64, IDLE_SECONDS = 20, LARGEST_HEAD = 32768, MOST_ROUNDS = 4 };

static const char server_key[] = "weft.http";

#define HTTP_FUNCTIONS(X)                                                                          \
  X(start_daemon)                                                                                  \
  X(stop_daemon)                                                                                   \
  X(run_wait)                                                                                      \
  X(lookup_connection_value)                                                                       \
  X(get_connection_values_n)                                                                       \
  X(create_response_from_buffer)                                                                   \
  X(add_response_header)                                                                           \
  X(queue_response)                                                                                \
  X(destroy_response)

typedef struct server {
  /* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name */
#define MEMBER(name) __typeof__(MHD_##name) *name;
  HTTP_FUNCTIONS(MEMBER)
  struct MHD_Daemon *daemon;
  weft_lua_gate gate;
  lua_State *lua; /* during `serve`, with the handler at HANDLER */
  bool is_active; /* the latest round got somewhere, so another may too */
} server;

enum { HANDLER = 2 };

typedef struct request {
  server *owner;
  struct MHD_Connection *connection;
  const char *method;
  const char *path;
  size_t length;
  char body[WEFT_LUA_LARGEST_BODY];
} request;

static enum MHD_Result respond(server *self, struct MHD_Connection *connection, unsigned status,
                               const char *type, const char *body, size_t length) {
  const char *const headers[][2] = {
      {"Content-Type", type},
      {"Cache-Control", "no-store"},
      {"X-Content-Type-Options", "nosniff"},
      {"Referrer-Policy", "same-origin"},
      {"Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'"}};
  struct MHD_Response *response =
      self->create_response_from_buffer(length, (void *)body, MHD_RESPMEM_MUST_COPY);
  if (response == NULL) {
    return MHD_NO;
  }
  bool is_whole = true;
  for (size_t index = 0; index < sizeof headers / sizeof *headers; index++) {
    is_whole &= self->add_response_header(response, headers[index][0], headers[index][1]) != MHD_NO;
  }
  enum MHD_Result result = is_whole ? self->queue_response(connection, status, response) : MHD_NO;
  self->destroy_response(response);
  return result;
}

/* The library's strings stay where they are until the request ends. */
typedef struct parameters {
  const char *texts[32];
  size_t lengths[32];
  size_t count;
} parameters;

static enum MHD_Result note_parameter(void *user, enum MHD_ValueKind kind, const char *key,
                                      size_t key_length, const char *value, size_t value_length) {
  (void)kind;
  parameters *list = user;
  list->texts[list->count] = key;
  list->lengths[list->count++] = key_length;
  list->texts[list->count] = value != NULL ? value : "";
  list->lengths[list->count++] = value_length;
  return list->count < sizeof list->texts / sizeof *list->texts ? MHD_YES : MHD_NO;
}

/* (handler, request) calls handler(method, path, query, body), which gives status, type and body.
 */
static int call_handler(lua_State *lua) {
  const request *asked = lua_touserdata(lua, 2);
  parameters list = {.count = 0};
  asked->owner->get_connection_values_n(asked->connection, MHD_GET_ARGUMENT_KIND, note_parameter,
                                        &list);
  lua_settop(lua, 1);
  lua_pushstring(lua, asked->method);
  lua_pushstring(lua, asked->path);
  lua_newtable(lua);
  for (size_t index = 0; index < list.count; index += 2) {
    lua_pushlstring(lua, list.texts[index], list.lengths[index]);
    lua_pushlstring(lua, list.texts[index + 1], list.lengths[index + 1]);
    lua_rawset(lua, -3);
  }
  lua_pushlstring(lua, asked->body, asked->length);
  lua_call(lua, 4, 3);
  size_t length = 0;
  const char *body = luaL_checklstring(lua, 3, &length);
  lua_pushboolean(lua, respond(asked->owner, asked->connection, (unsigned)lua_tointeger(lua, 1),
                               luaL_checkstring(lua, 2), body, length) == MHD_YES);
  return 1;
}

static enum MHD_Result answer(request *asked) {
  lua_State *lua = asked->owner->lua;
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_pushvalue(lua, HANDLER);
  lua_pushlightuserdata(lua, asked);
  bool is_answered = lua_pcall(lua, 2, 1, 0) == 0 && lua_toboolean(lua, -1);
  lua_pop(lua, 1);
  return is_answered ? MHD_YES : MHD_NO;
}

static weft_lua_refusal check_head(server *self, struct MHD_Connection *connection,
                                   const char *path) {
#define HEADER(name) self->lookup_connection_value(connection, MHD_HEADER_KIND, name)
  weft_lua_request_head head = {
      .path = path,
      .token = self->lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "token"),
      .host = HEADER("Host"),
      .origin = HEADER("Origin"),
      .authorization = HEADER("Authorization"),
      .content_length = HEADER("Content-Length"),
      .transfer_encoding = HEADER("Transfer-Encoding")};
  return weft_lua_gate_check(&self->gate, &head);
}

/* The library calls this with the head, then with each piece of the body, and once at the end. */
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *size, void **place) {
  (void)version;
  server *self = user;
  request *asked = *place;
  self->is_active = true;
  if (asked == NULL) {
    weft_lua_refusal refusal = check_head(self, connection, path);
    if (refusal.status != 0) {
      return respond(self, connection, refusal.status, "application/json", refusal.body,
                     strlen(refusal.body));
    }
    *place = asked = malloc(sizeof *asked);
    if (asked != NULL) {
      asked->length = 0;
    }
    return asked != NULL ? MHD_YES : MHD_NO;
  }
  if (*size > sizeof asked->body - asked->length) {
    return MHD_NO;
  }
  if (*size > 0) {
    memcpy(asked->body + asked->length, piece, *size);
    asked->length += *size;
    *size = 0;
    return MHD_YES;
  }
  asked->owner = self;
  asked->connection = connection;
  asked->method = method;
  asked->path = path;
  return answer(asked);
}

static void on_completion(void *user, struct MHD_Connection *connection, void **place,
                          enum MHD_RequestTerminationCode code) {
  (void)user;
  (void)connection;
  (void)code;
  free(*place);
  *place = NULL;
}

static void on_connection(void *user, struct MHD_Connection *connection, void **place,
                          enum MHD_ConnectionNotificationCode code) {
  (void)connection;
  (void)place;
  (void)code;
  ((server *)user)->is_active = true;
}

/* The library is never unloaded, since those that it uses may leave handlers behind. */
static bool load_library(server *self) {
  weft_library *library = NULL;
  weft_symbol symbol = NULL;
  bool found = weft_library_open(WEFT_HTTP_LIBRARY, &library) == WEFT_OK;
#define FIND(name)                                                                                 \
  found = found && weft_library_find(library, "MHD_" #name, &symbol) == WEFT_OK;                   \
  self->name = (__typeof__(self->name))symbol;
  HTTP_FUNCTIONS(FIND)
  return found;
}

/* (server), outside `serve`. */
static int close_server(lua_State *lua) {
  server *self = luaL_checkudata(lua, 1, server_key);
  if (self->daemon != NULL) {
    self->stop_daemon(self->daemon);
    self->daemon = NULL;
  }
  return 0;
}

/* (server, handler, seconds) waits at most that long for the network, and does what is ready. */
static int serve(lua_State *lua) {
  server *self = luaL_checkudata(lua, 1, server_key);
  int32_t milliseconds = (int32_t)(luaL_checknumber(lua, 3) * 1000 + 0.999);
  self->lua = lua;
  self->is_active = self->daemon != NULL;
  for (int round = 0; round < MOST_ROUNDS && self->is_active; round++) {
    self->is_active = false;
    self->run_wait(self->daemon, round == 0 ? milliseconds : 0);
  }
  return 0;
}

static int refuse(lua_State *lua, const char *format, int number, const char *cause) {
  lua_pushnil(lua);
  lua_pushfstring(lua, format, number, cause);
  return 2;
}

/* (port) returns a server with the methods `serve` and `close`, its port and its token; or nil and
 * a message. */
static int open_server(lua_State *lua) {
  int port = (int)luaL_checkinteger(lua, 1);
  server *self = lua_newuserdata(lua, sizeof *self);
  *self = (server){.gate.port = (uint16_t)port};
  if (luaL_newmetatable(lua, server_key)) {
    static const luaL_Reg methods[] = {{"close", close_server}, {"__gc", close_server}, {0}};
    luaL_register(lua, NULL, methods);
    lua_pushcfunction(lua, call_handler);
    lua_pushcclosure(lua, serve, 1);
    lua_setfield(lua, -2, "serve");
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -2, "__index");
  }
  lua_setmetatable(lua, -2);
  if (!load_library(self)) {
    lua_pushnil(lua);
    lua_pushfstring(lua, "the inspector needs libmicrohttpd: %s", weft_last_error());
    return 2;
  }
  static const char cannot_listen[] = "the inspector cannot listen on port %d: %s";
  int listener = weft_lua_gate_open(&self->gate);
  if (listener < 0) {
    return refuse(lua, cannot_listen, port,
                  errno == EADDRINUSE ? "it is in use; choose another, or 0 for a free one"
                                      : strerror(errno)); /* NOLINT(concurrency-mt-unsafe) */
  }
  self->daemon = self->start_daemon(
      MHD_USE_AUTO, 0, NULL, NULL, on_request, self, MHD_OPTION_LISTEN_SOCKET, listener,
      MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
      (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)LARGEST_HEAD,
      MHD_OPTION_NOTIFY_COMPLETED, on_completion, NULL, MHD_OPTION_NOTIFY_CONNECTION, on_connection,
      self, MHD_OPTION_END);
  if (self->daemon == NULL) {
    close(listener);
    return refuse(lua, cannot_listen, port, "libmicrohttpd did not start");
  }
  lua_pushinteger(lua, self->gate.port);
  lua_pushstring(lua, self->gate.token);
  return 3;
}

const luaL_Reg weft_lua_http_functions[] = {{"http_open", open_server}, {NULL, NULL}};
