/* How LuaJIT lays out a table, in all of its releases with 64-bit references so far. Nothing may
 * rely on this unless the probe in tables.c has confirmed it. */
#ifndef WEFT_LUA_LAYOUT_H
#define WEFT_LUA_LAYOUT_H

#include <stdint.h>

/* A value is a double, or a type in the upper 17 bits and an address in the rest. */
#define LAYOUT_NIL UINT64_MAX
#define LAYOUT_ADDRESS_MASK ((UINT64_C(1) << 47) - 1)

/* A slot of the hash part. A removed key stays in it with a nil value, and may have been freed. */
typedef struct layout_node {
  uint64_t value, key, next;
} layout_node;

typedef struct layout_table {
  uint64_t header[2];
  uint64_t *array; /* the values of the keys from 0 */
  uint64_t collector_link;
  const void *metatable;
  const layout_node *nodes;
  uint32_t array_size, node_mask;
} layout_table;

#endif
