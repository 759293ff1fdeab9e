/* Parsing the type of a field. */
#include "types/parser.h"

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
  const char *start = p->text.start;
  unsigned seen[SPECIFIER_COUNT] = {0};
  for (int word = specifier_at(p); word < SPECIFIER_COUNT; word = specifier_at(p)) {
    seen[word]++;
    WEFT_TRY(advance(p));
  }
  unsigned signs = seen[SIGNED] + seen[UNSIGNED];
  bool valid = signs <= 1 && seen[LONG] <= 2 && seen[CHAR] + seen[INT] <= 1 &&
               seen[CHAR] + seen[SHORT] + (seen[LONG] > 0) <= 1;
  if (!valid || (seen[LONG] == 1 && !p->has_c_type)) {
    p->text.start = start;
    return fail(p, WEFT_ERROR_SCHEMA, "%s",
                valid ? "the size of long differs between systems; use int32_t, int64_t or double"
                      : "these words make no type");
  }
  bool is_wide = seen[LONG] == 2 || (seen[LONG] == 1 && sizeof(long) == sizeof(int64_t));
  unsigned scalar = seen[CHAR]    ? WEFT_INT8
                    : seen[SHORT] ? WEFT_INT16
                    : is_wide     ? WEFT_INT64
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
  if (weft_scanner_at_keyword(&p->text)) {
    return fail(p, WEFT_ERROR_SCHEMA, "\"%s\" is not supported in a field list", p->text.token);
  }
  weft_suggestion suggestion = {.wanted = p->text.token};
  for (size_t i = 0; i < SCALAR_COUNT; i++) {
    weft_suggest(&suggestion, scalars[i].word);
  }
  weft_suggest_type(p->world, &suggestion);
  return fail(p, WEFT_ERROR_SCHEMA, "unknown type \"%s\"%s", p->text.token, suggestion.text);
}

static weft_status too_deep(const parser *p) {
  return fail(p, WEFT_ERROR_LIMIT, "structs nest past the limit of %d", WEFT_MAX_SCHEMA_DEPTH);
}

static weft_status parse_struct(parser *p, element_type *type) {
  weft_type found = weft_type_find(p->world, p->text.token);
  if (!found) {
    return unknown_type(p);
  }
  const weft_layout *layout = weft_declared_form(p->world, found)->layout;
  bool is_only_a_type = weft_is_kind(p->world, found, 1 << WEFT_KIND_STRUCT);
  if (!layout || (!is_only_a_type && (layout->field_count == 0 || layout->bare))) {
    return fail(p, WEFT_ERROR_SCHEMA, "%s has no fields, so it cannot be a field's type",
                p->text.token);
  }
  if (layout->hooks) {
    return fail(p, WEFT_ERROR_SCHEMA, "%s has hooks, so it cannot be a field's type",
                p->text.token);
  }
  if (p->text.name && at(p, p->text.name)) {
    return fail(p, WEFT_ERROR_SCHEMA, "%s cannot contain itself", p->text.token);
  }
  if (weft_layout_depth(layout) >= WEFT_MAX_SCHEMA_DEPTH) {
    return too_deep(p);
  }
  *type = (element_type){NULL, WEFT_STRUCT, layout->size, layout->alignment, layout};
  if (layout->bare) {
    type->scalar = layout->fields[0].scalar;
    type->nested = layout->fields[0].nested;
  }
  return advance(p);
}

weft_status weft_parser_too_large(const parser *p) {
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

weft_status weft_parser_nest(parser *p, const weft_layout *shape, element_type *type) {
  *type = (element_type){NULL, WEFT_STRUCT, shape->size, shape->alignment, NULL};
  return make_part(p, shape, &type->nested);
}

static weft_status parse_enumerator(parser *p, weft_layout *shape) {
  if (p->text.kind != WEFT_TOKEN_WORD) {
    return expected(p, "a name of the enum");
  }
  if (weft_enum_value(shape, p->text.token) < shape->name_count) {
    return fail(p, WEFT_ERROR_SCHEMA, "the name \"%s\" is repeated", p->text.token);
  }
  if (shape->name_count == WEFT_MAX_ENUM_NAMES) {
    return fail(p, WEFT_ERROR_LIMIT, "the enum is past the limit of %d names", WEFT_MAX_ENUM_NAMES);
  }
  const char *name = weft_arena_string(&p->world->memory, &p->names, p->text.token);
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

/* Whether the token after the present one is that sign. */
bool weft_parser_is_before(const parser *p, const char *sign) {
  weft_scanner ahead = p->text;
  return weft_scanner_advance(&ahead) == WEFT_OK && weft_scanner_at(&ahead, sign);
}

/* An enum of C's is a plain integer if its names are elsewhere, or have values of their own. */
static weft_status parse_enum(parser *p, element_type *type) {
  WEFT_TRY(advance(p));
  bool is_tag = p->text.kind == WEFT_TOKEN_WORD;
  if (is_tag && !weft_parser_is_before(p, "{") && weft_type_find(p->world, p->text.token)) {
    return parse_struct(p, type);
  }
  WEFT_TRY(is_tag ? advance(p) : WEFT_OK);
  if (p->has_c_type && (at(p, "{") ? p->text.start[strcspn(p->text.start, "=}")] == '=' : is_tag)) {
    *type = scalars[WEFT_INT32];
    bool has_names = at(p, "{");
    while (has_names && !at(p, "}") && p->text.kind != WEFT_TOKEN_END) {
      WEFT_TRY(advance(p));
    }
    return has_names ? skip(p, "}") : WEFT_OK;
  }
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

weft_field weft_field_of(const element_type *type, weft_field field) {
  field.nested = type->nested;
  field.scalar = type->scalar;
  field.element_size = type->size;
  return field;
}

/* Turns `type` into that of a list. Its elements have the dimensions of `element`, and as in a
 * buffer they are a struct or a lone type. */
weft_status weft_parser_make_list(parser *p, element_type *type, weft_field element) {
  uint64_t size = (uint64_t)element.count * type->size;
  const weft_layout *layout = type->nested;
  if (size > WEFT_MAX_TYPE_SIZE) {
    return weft_parser_too_large(p);
  }
  if (type->scalar != WEFT_STRUCT || element.rank > 0 || layout->field_count == 0) {
    element = weft_field_of(type, element);
    element.name = "value";
    weft_layout shape = {(uint32_t)size, type->alignment, 1, true, .fields = &element};
    WEFT_TRY(make_part(p, &shape, &layout));
  }
  *type = (element_type){NULL, WEFT_LIST, sizeof(weft_list), _Alignof(weft_list), layout};
  return WEFT_OK;
}

/* A struct or a union that is written in place. A union is opaque. */
static weft_status parse_braces(parser *p, bool is_union, element_type *type) {
  WEFT_TRY(++p->depth < WEFT_MAX_SCHEMA_DEPTH ? advance(p) : too_deep(p));
  weft_layout outer = p->shape;
  size_t first_field = p->first_field;
  bool in_union = p->in_union;
  p->shape = (weft_layout){0};
  p->first_field = p->fields.count;
  p->in_union = is_union;
  while (!at(p, "}") || p->shape.field_count == 0) {
    WEFT_TRY(at(p, ";") ? advance(p) : weft_parse_member(p, false));
  }
  p->shape.size = (uint32_t)weft_align_up(p->shape.size, p->shape.alignment);
  p->shape.name = "a union";
  WEFT_TRY(is_union ? weft_require_plain(&p->shape, "it") : WEFT_OK);
  p->shape.name = NULL;
  p->shape.field_count = is_union ? 0 : p->shape.field_count;
  WEFT_TRY(weft_parser_nest(p, &p->shape, type));
  p->fields.count = p->first_field;
  p->shape = outer;
  p->shape.fields = p->fields.items + first_field;
  p->first_field = first_field;
  p->in_union = in_union;
  p->depth--;
  return advance(p);
}

weft_status weft_skip_qualifiers(parser *p) {
  while (p->has_c_type && (at(p, "const") || at(p, "volatile") || at(p, "restrict"))) {
    WEFT_TRY(advance(p));
  }
  return WEFT_OK;
}

/* What a pointer points to makes no difference, so it need not be a type that Weft knows. The size
 * of such a type stays 0. */
static weft_status skip_pointee(parser *p, bool *skipped) {
  weft_scanner before = p->text;
  WEFT_TRY(advance(p));
  WEFT_TRY(weft_skip_qualifiers(p));
  *skipped = at(p, "*");
  p->text = *skipped ? p->text : before;
  return WEFT_OK;
}

static bool is_as_wide_as_a_pointer(const parser *p) {
  return at(p, "size_t") || at(p, "uintptr_t") || at(p, "ptrdiff_t") || at(p, "intptr_t");
}

static weft_status parse_named_type(parser *p, element_type *type) {
  bool is_union = p->has_c_type && at(p, "union");
  bool is_struct = is_union || at(p, "struct");
  if (is_struct) {
    WEFT_TRY(advance(p));
    WEFT_TRY(p->has_c_type && !at(p, "{") && weft_parser_is_before(p, "{") ? advance(p) : WEFT_OK);
    if (p->has_c_type && at(p, "{")) {
      return parse_braces(p, is_union, type);
    }
  }
  if (p->text.kind != WEFT_TOKEN_WORD) {
    return expected(p, is_struct ? "the name of an earlier declaration" : "a type");
  }
  if (!is_struct && specifier_at(p) < SPECIFIER_COUNT) {
    return parse_integer(p, type);
  }
  /* "string" is no word of C, so a game may have a struct of that name. */
  const weft_type known = at(p, "string") ? weft_type_find(p->world, p->text.token) : 0;
  const weft_layout *namesake = known ? weft_declared_form(p->world, known)->layout : NULL;
  is_struct |= namesake && namesake->field_count > 0 && !namesake->bare;
  for (size_t i = 0; !is_struct && i < SCALAR_COUNT; i++) {
    if (at(p, scalars[i].word)) {
      *type = scalars[i];
      return advance(p);
    }
  }
  if (p->has_c_type && is_as_wide_as_a_pointer(p)) {
    bool is_signed = at(p, "ptrdiff_t") || at(p, "intptr_t");
    *type = scalars[(sizeof(size_t) == sizeof(int64_t) ? WEFT_INT64 : WEFT_INT32) + !is_signed];
    return advance(p);
  }
  bool skipped = false;
  WEFT_TRY(p->has_c_type && !weft_type_find(p->world, p->text.token) ? skip_pointee(p, &skipped)
                                                                     : WEFT_OK);
  return skipped ? WEFT_OK : parse_struct(p, type);
}

/* The preprocessor has left only "weft_list", so the type comes from the list as it was written. */
static weft_status parse_unexpanded_list(parser *p, const char *written, element_type *type) {
  weft_scanner expanded = p->text;
  p->text = weft_scanner_open(expanded.name, written);
  WEFT_TRY(advance(p));
  WEFT_TRY(weft_parse_type(p, type));
  expanded.unexpanded = p->text.start;
  p->text = expanded;
  return advance(p);
}

weft_status weft_parse_type(parser *p, element_type *type) {
  WEFT_TRY(weft_skip_qualifiers(p));
  const char *written =
      at(p, "weft_list") && p->text.unexpanded ? strstr(p->text.unexpanded, "WEFT_LIST_OF") : NULL;
  if (written) {
    return parse_unexpanded_list(p, written, type);
  }
  size_t lists = 0;
  for (; at(p, "WEFT_LIST_OF"); lists++) {
    WEFT_TRY(advance(p));
    WEFT_TRY(skip(p, "("));
  }
  WEFT_TRY(at(p, "enum") ? parse_enum(p, type) : parse_named_type(p, type));
  for (; lists > 0; lists--) {
    WEFT_TRY(at(p, ")") ? weft_parser_make_list(p, type, (weft_field){.count = 1})
                        : expected(p, "\")\""));
    WEFT_TRY(advance(p));
  }
  return weft_skip_qualifiers(p);
}
