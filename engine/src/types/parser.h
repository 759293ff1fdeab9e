/* What the two halves of the parser of field lists share. schema_types.c reads the type of a field,
 * and schema.c the names and dimensions, which it puts together. */
#ifndef WEFT_TYPES_PARSER_H
#define WEFT_TYPES_PARSER_H

#include "types/heap.h"
#include "types/scanner.h"
#include "types/types.h"

typedef struct parser {
  weft_scanner text;
  weft_world *world;
  /* There is a C struct whose size checks the result, so the list may have what differs between
   * systems, and what only C code can use. */
  bool has_c_type;
  bool in_union;
  uint32_t depth;
  weft_layout shape;
  size_t first_field; /* of `shape`; those before it are of the structs around it */
  WEFT_ARRAY(weft_field) fields;
  WEFT_ARRAY(const char *) enumerators;
  WEFT_ARRAY(const weft_layout *) parts; /* those made for the types of fields */
  weft_arena names;
} parser;

#define fail(p, ...) weft_scanner_fail(&(p)->text, __VA_ARGS__)

static inline weft_status expected(const parser *p, const char *what) {
  return weft_scanner_expected(&p->text, what);
}

static inline weft_status advance(parser *p) {
  return weft_scanner_advance(&p->text);
}

static inline bool at(const parser *p, const char *token) {
  return weft_scanner_at(&p->text, token);
}

static inline weft_status skip(parser *p, const char *sign) {
  return weft_scanner_skip(&p->text, sign);
}

typedef struct element_type {
  const char *word;
  weft_scalar scalar;
  uint32_t size, alignment;
  const weft_layout *nested;
} element_type;

weft_status weft_parser_too_large(const parser *p);
/* Makes `type` that of a struct, or of an opaque value, with the shape. */
weft_status weft_parser_nest(parser *p, const weft_layout *shape, element_type *type);
weft_field weft_field_of(const element_type *type, weft_field field);
weft_status weft_parser_make_list(parser *p, element_type *type, weft_field element);
weft_status weft_parse_type(parser *p, element_type *type);
/* One declaration, up to its semicolon. */
weft_status weft_parse_member(parser *p, bool allow_bare);
/* Passes "const" and the like. */
weft_status weft_skip_qualifiers(parser *p);
bool weft_parser_is_before(const parser *p, const char *sign);

#endif
