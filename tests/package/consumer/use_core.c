/* Asks for four threads, squares some numbers on them, and prints how many threads it got. */
#include <weft/weft.h>

#include <stdio.h>

enum { COUNT = 1000 };

static int square(weft_context *context) {
  uint32_t *squares = context->user;
  squares[context->index] = context->index * context->index;
  return 0;
}

int main(void) {
  uint32_t squares[COUNT] = {0};
  weft_world_desc desc = {.threads = 4, .share_always = true};
  weft_for_each_desc work = {.count = COUNT, .body = square, .user = squares};
  weft_world *world = NULL;
  if (weft_world_create(&desc, &world) != WEFT_OK || weft_world_for_each(world, &work) != WEFT_OK) {
    fprintf(stderr, "%s\n", weft_last_error());
    return 1;
  }
  printf("threads: %u\n", (unsigned)weft_world_thread_count(world));
  bool right = weft_version() == WEFT_VERSION;
  for (uint32_t i = 0; i < COUNT; i++) {
    right = right && squares[i] == i * i;
  }
  return weft_world_close(world) == WEFT_OK && right ? 0 : 1;
}
