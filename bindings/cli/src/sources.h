/* The command's Lua files, which Embed.cmake turns into C. */
#ifndef WEFT_CLI_SOURCES_H
#define WEFT_CLI_SOURCES_H

#include <stddef.h>

typedef struct cli_source {
  const char *module;
  const char *chunk_name;
  const unsigned char *text;
  size_t length;
} cli_source;

/* Ends with a NULL module. */
extern const cli_source cli_sources[];

#endif
