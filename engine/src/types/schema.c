/* The parser of field lists, which are C member declarations. */
#include "types/heap.h"
#include "types/types.h"

#include <stdarg.h>
#include <stdio.h>

typedef enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_SIGN } token_kind;

typedef struct parser {
  weft_world *world;
  const char *name, *text;
  const char *start, *rest; /* the present token, and what follows it */
  token_kind kind;
  char token[WEFT_MAX_NAME_LENGTH + 1];
  weft_layout shape;
  WEFT_ARRAY(weft_field) fields;
  WEFT_ARRAY(const char *) enumerators;
  WEFT_ARRAY(const weft_layout *) parts; /* those made for enums and for the elements of lists */
  weft_arena names;
} parser;

typedef struct element_type {
  const char *word;
  weft_scalar scalar;
  uint32_t size, alignment;
  const weft_layout *nested;
} element_type;

#define SCALAR(word, scalar, type)                                                                 \
  { word, scalar, sizeof(type), _Alignof(type), NULL }
/* In the order of weft_scalar, as far as weft_ref. */
static const element_type scalars[] = {SCALAR("int8_t", WEFT_INT8, int8_t),
                                       SCALAR("uint8_t", WEFT_UINT8, uint8_t),
                                       SCALAR("int16_t", WEFT_INT16, int16_t),
                                       SCALAR("uint16_t", WEFT_UINT16, uint16_t),
                                       SCALAR("int32_t", WEFT_INT32, int32_t),
                                       SCALAR("uint32_t", WEFT_UINT32, uint32_t),
                                       SCALAR("int64_t", WEFT_INT64, int64_t),
                                       SCALAR("uint64_t", WEFT_UINT64, uint64_t),
                                       SCALAR("float", WEFT_FLOAT, float),
                                       SCALAR("double", WEFT_DOUBLE, double),
                                       SCALAR("bool", WEFT_BOOL, bool),
                                       SCALAR("char", WEFT_CHAR, char),
                                       SCALAR("weft_ref", WEFT_REF, weft_ref),
                                       SCALAR("_Bool", WEFT_BOOL, bool),
                                       SCALAR("string", WEFT_STRING, weft_string),
                                       SCALAR("weft_string", WEFT_STRING, weft_string)};
enum { SCALAR_COUNT = sizeof scalars / sizeof *scalars };

/* Those of C, and of the FFI's dialect. */
static const char keywords[] =
    " asm auto bool break case char complex const continue default do double else enum extern"
    " float for goto if inline int long register restrict return short signed sizeof static struct"
    " switch typedef union unsigned void volatile while ";

static WEFT_PRINTF(3, 4) weft_status
    fail(const parser *p, weft_status status, const char *format, ...) {
  char reason[WEFT_MESSAGE_SIZE / 2];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  unsigned line = 1;
  unsigned column = 1;
  for (const char *c = p->text; c < p->start; c++) {
    line += *c == '\n';
    column = *c == '\n' ? 1 : column + 1;
  }
  return WEFT_FAIL(status, "the fields%s%s, line %u, column %u: %s", p->name ? " of " : "",
                   p->name ? p->name : "", line, column, reason);
}

static weft_status expected(const parser *p, const char *what) {
  return p->kind == TOKEN_END
             ? fail(p, WEFT_ERROR_SCHEMA, "expected %s, but the text ends", what)
             : fail(p, WEFT_ERROR_SCHEMA, "expected %s, but found \"%s\"", what, p->token);
}

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
}

static weft_status skip_blanks(parser *p) {
  for (;;) {
    p->rest += strspn(p->rest, " \t\r\n\f\v");
    p->start = p->rest;
    if (strncmp(p->rest, "//", 2) == 0) {
      p->rest += strcspn(p->rest, "\n");
    } else if (strncmp(p->rest, "/*", 2) == 0) {
      const char *end = strstr(p->rest + 2, "*/");
      if (!end) {
        return fail(p, WEFT_ERROR_SCHEMA, "this comment is never closed");
      }
      p->rest = end + 2;
    } else {
      return WEFT_OK;
    }
  }
}

static weft_status advance(parser *p) {
  WEFT_TRY(skip_blanks(p));
  unsigned char first = (unsigned char)*p->rest;
  if (is_word_character(*p->rest)) {
    p->kind = is_digit(*p->rest) ? TOKEN_NUMBER : TOKEN_WORD;
    while (is_word_character(*p->rest)) {
      p->rest++;
    }
  } else if (first != 0 && (first < ' ' || first > '~')) {
    return fail(p, WEFT_ERROR_SCHEMA, "unexpected byte 0x%02x; names are ASCII", first);
  } else {
    p->kind = first ? TOKEN_SIGN : TOKEN_END;
    p->rest += first != 0;
  }
  size_t length = (size_t)(p->rest - p->start);
  if (length > WEFT_MAX_NAME_LENGTH) {
    return fail(p, WEFT_ERROR_LIMIT, "a name is past the limit of %d bytes", WEFT_MAX_NAME_LENGTH);
  }
  memcpy(p->token, p->start, length);
  p->token[length] = '\0';
  return WEFT_OK;
}

static bool at(const parser *p, const char *token) {
  return strcmp(p->token, token) == 0;
}

static bool at_keyword(const parser *p) {
  char spaced[WEFT_MAX_NAME_LENGTH + 3];
  (void)snprintf(spaced, sizeof spaced, " %s ", p->token);
  bool reserved =
      p->token[0] == '_' && (p->token[1] == '_' || (p->token[1] >= 'A' && p->token[1] <= 'Z'));
  return reserved || strstr(keywords, spaced);
}

enum { SIGNED, UNSIGNED, CHAR, SHORT, INT, LONG, SPECIFIER_COUNT };

static int specifier_at(const parser *p) {
  static const char *const words[] = {"signed", "unsigned", "char", "short", "int", "long"};
  int found = 0;
  while (found < SPECIFIER_COUNT && !at(p, words[found])) {
    found++;
  }
  return found;
}

/* C's own integer types, whose words come in any order. */
static weft_status parse_integer(parser *p, element_type *type) {
  const char *start = p->start;
  unsigned seen[SPECIFIER_COUNT] = {0};
  for (int word = specifier_at(p); word < SPECIFIER_COUNT; word = specifier_at(p)) {
    seen[word]++;
    WEFT_TRY(advance(p));
  }
  unsigned signs = seen[SIGNED] + seen[UNSIGNED];
  bool valid = signs <= 1 && seen[LONG] <= 2 && seen[CHAR] + seen[INT] <= 1 &&
               seen[CHAR] + seen[SHORT] + (seen[LONG] > 0) <= 1;
  if (!valid || seen[LONG] == 1) {
    p->start = start;
    return fail(p, WEFT_ERROR_SCHEMA, "%s",
                valid ? "the size of long differs between systems; use int32_t, int64_t or double"
                      : "these words make no type");
  }
  unsigned scalar = seen[CHAR]    ? WEFT_INT8
                    : seen[SHORT] ? WEFT_INT16
                    : seen[LONG]  ? WEFT_INT64
                                  : WEFT_INT32;
  *type = scalars[seen[CHAR] && signs == 0 ? WEFT_CHAR : scalar + seen[UNSIGNED]];
  return WEFT_OK;
}

static weft_status unknown_type(const parser *p) {
  if (at(p, "weft_entity")) {
    return fail(p, WEFT_ERROR_SCHEMA, "a field stores an entity as weft_ref, not weft_entity");
  }
  if (at(p, "weft_list")) {
    return fail(p, WEFT_ERROR_SCHEMA,
                "a list needs the type of its elements, as WEFT_LIST_OF(float)");
  }
  if (at_keyword(p)) {
    return fail(p, WEFT_ERROR_SCHEMA, "\"%s\" is not supported in a field list", p->token);
  }
  weft_suggestion suggestion = {.wanted = p->token};
  for (size_t i = 0; i < SCALAR_COUNT; i++) {
    weft_suggest(&suggestion, scalars[i].word);
  }
  weft_suggest_type(p->world, &suggestion);
  return fail(p, WEFT_ERROR_SCHEMA, "unknown type \"%s\"%s", p->token, suggestion.text);
}

static weft_status too_deep(const parser *p) {
  return fail(p, WEFT_ERROR_LIMIT, "structs nest past the limit of %d", WEFT_MAX_SCHEMA_DEPTH);
}

static weft_status parse_struct(parser *p, element_type *type) {
  weft_type found = weft_type_find(p->world, p->token);
  if (!found) {
    return unknown_type(p);
  }
  const weft_layout *layout = weft_declared_form(p->world, found)->layout;
  if (!layout || layout->field_count == 0 || layout->bare) {
    return fail(p, WEFT_ERROR_SCHEMA, "%s has no fields, so it cannot be a field's type", p->token);
  }
  if (p->name && at(p, p->name)) {
    return fail(p, WEFT_ERROR_SCHEMA, "%s cannot contain itself", p->token);
  }
  if (weft_layout_depth(layout) >= WEFT_MAX_SCHEMA_DEPTH) {
    return too_deep(p);
  }
  *type = (element_type){NULL, WEFT_STRUCT, layout->size, layout->alignment, layout};
  return advance(p);
}

static weft_status too_large(const parser *p) {
  return fail(p, WEFT_ERROR_LIMIT, "the struct is past the limit of %d bytes; use a buffer",
              WEFT_MAX_TYPE_SIZE);
}

/* The parser holds the layout until it ends. */
static weft_status make_part(parser *p, const weft_layout *shape, const weft_layout **part) {
  weft_memory *memory = &p->world->memory;
  if (!WEFT_RESERVE_MORE(memory, p->parts, 1) || !(*part = weft_layout_create(memory, shape))) {
    return WEFT_NO_MEMORY();
  }
  p->parts.items[p->parts.count++] = *part;
  return weft_layout_depth(*part) < WEFT_MAX_SCHEMA_DEPTH ? WEFT_OK : too_deep(p);
}

static weft_status parse_enumerator(parser *p, weft_layout *shape) {
  if (p->kind != TOKEN_WORD) {
    return expected(p, "a name of the enum");
  }
  if (weft_enum_value(shape, p->token) < shape->name_count) {
    return fail(p, WEFT_ERROR_SCHEMA, "the name \"%s\" is repeated", p->token);
  }
  if (shape->name_count == WEFT_MAX_ENUM_NAMES) {
    return fail(p, WEFT_ERROR_LIMIT, "the enum is past the limit of %d names", WEFT_MAX_ENUM_NAMES);
  }
  const char *name = weft_arena_string(&p->world->memory, &p->names, p->token);
  if (!name || !WEFT_PUSH(&p->world->memory, p->enumerators, name)) {
    return WEFT_NO_MEMORY();
  }
  shape->names = p->enumerators.items;
  shape->name_count++;
  WEFT_TRY(advance(p));
  if (at(p, "=")) {
    return fail(p, WEFT_ERROR_SCHEMA, "an enum's names are numbered from 0, and take no values");
  }
  return at(p, "}") ? WEFT_OK : at(p, ",") ? advance(p) : expected(p, "\",\" or \"}\"");
}

static weft_status parse_enum(parser *p, element_type *type) {
  WEFT_TRY(advance(p));
  WEFT_TRY(p->kind == TOKEN_WORD ? advance(p) : WEFT_OK); /* a tag, which only C needs */
  WEFT_TRY(at(p, "{") ? advance(p) : expected(p, "the enum's names, as in enum { idle, attack }"));
  weft_layout shape = {.size = sizeof(int32_t), .alignment = _Alignof(int32_t)};
  p->enumerators.count = 0;
  do {
    WEFT_TRY(parse_enumerator(p, &shape));
  } while (!at(p, "}"));
  *type = (element_type){NULL, WEFT_ENUM, shape.size, shape.alignment, NULL};
  WEFT_TRY(make_part(p, &shape, &type->nested));
  return advance(p);
}

static weft_field field_of(const element_type *type, weft_field field) {
  field.nested = type->nested;
  field.scalar = type->scalar;
  field.element_size = type->size;
  return field;
}

/* Turns `type` into that of a list. Its elements have the dimensions of `element`, and as in a
 * buffer they are a struct or a lone type. */
static weft_status make_list(parser *p, element_type *type, weft_field element) {
  uint64_t size = (uint64_t)element.count * type->size;
  const weft_layout *layout = type->nested;
  if (size > WEFT_MAX_TYPE_SIZE) {
    return too_large(p);
  }
  if (type->scalar != WEFT_STRUCT || element.rank > 0) {
    element = field_of(type, element);
    element.name = "value";
    weft_layout shape = {(uint32_t)size, type->alignment, 1, true, .fields = &element};
    WEFT_TRY(make_part(p, &shape, &layout));
  }
  *type = (element_type){NULL, WEFT_LIST, sizeof(weft_list), _Alignof(weft_list), layout};
  return WEFT_OK;
}

static weft_status parse_named_type(parser *p, element_type *type) {
  bool is_struct = at(p, "struct");
  if (is_struct) {
    WEFT_TRY(advance(p));
  }
  if (p->kind != TOKEN_WORD) {
    return expected(p, is_struct ? "the name of an earlier declaration" : "a type");
  }
  if (!is_struct && specifier_at(p) < SPECIFIER_COUNT) {
    return parse_integer(p, type);
  }
  /* "string" is no word of C, so a game may have a struct of that name. */
  const weft_type known = at(p, "string") ? weft_type_find(p->world, p->token) : 0;
  const weft_layout *namesake = known ? weft_declared_form(p->world, known)->layout : NULL;
  is_struct |= namesake && namesake->field_count > 0 && !namesake->bare;
  for (size_t i = 0; !is_struct && i < SCALAR_COUNT; i++) {
    if (at(p, scalars[i].word)) {
      *type = scalars[i];
      return advance(p);
    }
  }
  return parse_struct(p, type);
}

static weft_status parse_type(parser *p, element_type *type) {
  size_t lists = 0;
  for (; at(p, "WEFT_LIST_OF"); lists++) {
    WEFT_TRY(advance(p));
    WEFT_TRY(at(p, "(") ? advance(p) : expected(p, "\"(\""));
  }
  WEFT_TRY(at(p, "enum") ? parse_enum(p, type) : parse_named_type(p, type));
  for (; lists > 0; lists--) {
    WEFT_TRY(make_list(p, type, (weft_field){.count = 1}));
    WEFT_TRY(at(p, ")") ? advance(p) : expected(p, "\")\""));
  }
  return WEFT_OK;
}

/* A decimal, octal or hexadecimal literal, as in C. */
static weft_status parse_length(parser *p, uint32_t *length) {
  static const char digits[] = "0123456789abcdef";
  const char *c = p->token;
  bool hexadecimal = c[0] == '0' && (c[1] == 'x' || c[1] == 'X');
  uint32_t base = hexadecimal ? 16 : c[0] == '0' ? 8 : 10;
  *length = 0;
  for (c += hexadecimal ? 2 : 0; p->kind == TOKEN_NUMBER && *c; c++) {
    const char *digit = memchr(digits, *c | 0x20, base);
    if (!digit) {
      return expected(p, "an array length");
    }
    *length = *length * base + (uint32_t)(digit - digits);
    if (*length > WEFT_MAX_TYPE_SIZE) {
      return too_large(p);
    }
  }
  return *length > 0 ? advance(p) : expected(p, "an array length of at least 1");
}

/* Empty brackets make a list, of what the brackets after them make. `left` is how many may come. */
static weft_status parse_dimensions(parser *p, element_type *type, weft_field *field,
                                    uint32_t left) {
  for (; at(p, "["); left--) {
    if (left == 0) {
      return fail(p, WEFT_ERROR_LIMIT, "an array is past the limit of %d dimensions",
                  WEFT_MAX_ARRAY_RANK);
    }
    WEFT_TRY(advance(p));
    if (at(p, "]")) {
      weft_field element = {.count = 1};
      WEFT_TRY(advance(p));
      WEFT_TRY(parse_dimensions(p, type, &element, left - 1));
      return make_list(p, type, element);
    }
    uint32_t *length = &field->dimensions[field->rank++];
    WEFT_TRY(parse_length(p, length));
    if ((uint64_t)field->count * *length > WEFT_MAX_TYPE_SIZE) {
      return too_large(p);
    }
    field->count *= *length;
    WEFT_TRY(at(p, "]") ? advance(p) : expected(p, "\"]\""));
  }
  return WEFT_OK;
}

static weft_status add_field(parser *p, const element_type *type, weft_field field) {
  field = field_of(type, field);
  field.offset = (uint32_t)weft_align_up(p->shape.size, type->alignment);
  uint64_t end = field.offset + (uint64_t)field.count * type->size;
  if (end > WEFT_MAX_TYPE_SIZE) {
    return too_large(p);
  }
  if (p->fields.count == WEFT_MAX_FIELDS) {
    return fail(p, WEFT_ERROR_LIMIT, "the struct is past the limit of %d fields", WEFT_MAX_FIELDS);
  }
  if (!field.name || !WEFT_PUSH(&p->world->memory, p->fields, field)) {
    return WEFT_NO_MEMORY();
  }
  p->shape.size = (uint32_t)end;
  p->shape.alignment = WEFT_MAX_OF(p->shape.alignment, type->alignment);
  p->shape.fields = p->fields.items;
  p->shape.field_count++;
  return WEFT_OK;
}

static weft_status parse_declarator(parser *p, element_type type) {
  if (at(p, "*")) {
    return fail(p, WEFT_ERROR_SCHEMA,
                "a pointer cannot be a field; use a string, a list, a weft_ref or a buffer index");
  }
  if (p->kind != TOKEN_WORD) {
    return expected(p, "a field name");
  }
  if (at_keyword(p)) {
    return fail(p, WEFT_ERROR_SCHEMA, "\"%s\" is reserved in C and cannot name a field", p->token);
  }
  if (weft_layout_field(&p->shape, p->token)) {
    return fail(p, WEFT_ERROR_SCHEMA, "the field \"%s\" is repeated", p->token);
  }
  weft_field field = {.count = 1};
  field.name = weft_arena_string(&p->world->memory, &p->names, p->token);
  WEFT_TRY(advance(p));
  WEFT_TRY(parse_dimensions(p, &type, &field, WEFT_MAX_ARRAY_RANK));
  if (at(p, ":")) {
    return fail(p, WEFT_ERROR_SCHEMA, "bit-fields are not supported; use a small integer type");
  }
  return add_field(p, &type, field);
}

static weft_status parse_member(parser *p, bool allow_bare) {
  element_type type = {.alignment = 1};
  WEFT_TRY(parse_type(p, &type));
  if (allow_bare && p->kind == TOKEN_END && p->fields.count == 0) {
    p->shape.bare = true;
    return add_field(p, &type, (weft_field){.name = "value", .count = 1});
  }
  WEFT_TRY(parse_declarator(p, type));
  while (at(p, ",")) {
    WEFT_TRY(advance(p));
    WEFT_TRY(parse_declarator(p, type));
  }
  return at(p, ";") || p->kind == TOKEN_END ? WEFT_OK : expected(p, "\",\" or \";\"");
}

static weft_status parse(parser *p, bool allow_bare, const weft_layout **layout) {
  if (strlen(p->text) > WEFT_MAX_SCHEMA_LENGTH) {
    return fail(p, WEFT_ERROR_LIMIT, "the text is past the limit of %d bytes",
                WEFT_MAX_SCHEMA_LENGTH);
  }
  WEFT_TRY(advance(p));
  while (p->kind != TOKEN_END) {
    WEFT_TRY(at(p, ";") ? advance(p) : parse_member(p, allow_bare));
  }
  if (p->fields.count == 0) {
    return fail(p, WEFT_ERROR_SCHEMA, "there are no fields; a component without data is a tag");
  }
  if (p->shape.bare && p->fields.items[0].scalar == WEFT_STRUCT) {
    *layout = weft_layout_retain(p->fields.items[0].nested);
    return WEFT_OK;
  }
  p->shape.size = (uint32_t)weft_align_up(p->shape.size, p->shape.alignment);
  p->shape.name = p->name;
  *layout = weft_layout_create(&p->world->memory, &p->shape);
  WEFT_TRY(*layout ? WEFT_OK : WEFT_NO_MEMORY());
  return (*layout)->owns_memory ? weft_layout_make_lasting(p->world, layout) : WEFT_OK;
}

weft_status weft_schema_parse(weft_world *world, const char *name, const char *text,
                              bool allow_bare, const weft_layout **layout) {
  parser p = {.world = world, .name = name, .text = text, .start = text, .rest = text};
  weft_status status = parse(&p, allow_bare, layout);
  for (size_t i = 0; i < p.parts.count; i++) {
    weft_layout_drop(&world->memory, p.parts.items[i]);
  }
  WEFT_RELEASE_ARRAY(&world->memory, p.parts);
  WEFT_RELEASE_ARRAY(&world->memory, p.enumerators);
  WEFT_RELEASE_ARRAY(&world->memory, p.fields);
  weft_arena_release(&world->memory, &p.names);
  return status;
}

weft_status weft_layout_parse(weft_world *world, const char *fields, const weft_layout **layout) {
  WEFT_TRY(weft_require_owner(world));
  if (!fields || !layout) {
    return WEFT_FAIL(WEFT_ERROR_ARGUMENT, "weft_layout_parse needs fields and a result");
  }
  return weft_schema_parse(world, NULL, fields, true, layout);
}

void weft_layout_release(weft_world *world, const weft_layout *layout) {
  if (world) {
    weft_layout_drop(&world->memory, layout);
  }
}
