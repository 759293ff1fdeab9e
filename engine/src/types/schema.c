/* Parsing field lists, which are C member declarations, and lists of members. */
#include "types/parser.h"

static weft_status parse_length(parser *p, uint32_t *length) {
  weft_scanner first = p->text;
  int64_t value;
  WEFT_TRY(weft_scanner_constant(&p->text, &value));
  if (value < 1 || value > WEFT_MAX_TYPE_SIZE) {
    p->text = first;
    return value < 1 ? expected(p, "an array length of at least 1") : weft_parser_too_large(p);
  }
  *length = (uint32_t)value;
  return WEFT_OK;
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
      return weft_parser_make_list(p, type, element);
    }
    uint32_t *length = &field->dimensions[field->rank++];
    WEFT_TRY(parse_length(p, length));
    if ((uint64_t)field->count * *length > WEFT_MAX_TYPE_SIZE) {
      return weft_parser_too_large(p);
    }
    field->count *= *length;
    WEFT_TRY(skip(p, "]"));
  }
  return WEFT_OK;
}

static weft_status add_field(parser *p, const element_type *type, weft_field field) {
  field = weft_field_of(type, field);
  field.offset = p->in_union ? 0 : (uint32_t)weft_align_up(p->shape.size, type->alignment);
  uint64_t end = field.offset + (uint64_t)field.count * type->size;
  if (end > WEFT_MAX_TYPE_SIZE) {
    return weft_parser_too_large(p);
  }
  if (p->fields.count == WEFT_MAX_FIELDS) {
    return fail(p, WEFT_ERROR_LIMIT, "the struct is past the limit of %d fields", WEFT_MAX_FIELDS);
  }
  if (!field.name || !WEFT_PUSH(&p->world->memory, p->fields, field)) {
    return WEFT_NO_MEMORY();
  }
  p->shape.size = WEFT_MAX_OF(p->shape.size, (uint32_t)end);
  p->shape.alignment = WEFT_MAX_OF(p->shape.alignment, type->alignment);
  p->shape.fields = p->fields.items + p->first_field;
  p->shape.field_count++;
  return WEFT_OK;
}

static weft_status parse_stars(parser *p, element_type *type) {
  if (!at(p, "*")) {
    return type->size > 0 ? WEFT_OK : expected(p, "\"*\", since the type is not declared");
  }
  if (!p->has_c_type) {
    return fail(p, WEFT_ERROR_SCHEMA,
                "a pointer can be a field only of a struct that C declares; use a string, a list, "
                "a weft_ref or a buffer index");
  }
  while (at(p, "*")) {
    WEFT_TRY(advance(p));
    WEFT_TRY(weft_skip_qualifiers(p));
  }
  weft_layout shape = {.size = sizeof(void *), .alignment = _Alignof(void *), .is_pointer = true};
  return weft_parser_nest(p, &shape, type);
}

static weft_status parse_name(parser *p, weft_field *field) {
  if (p->text.kind != WEFT_TOKEN_WORD) {
    return expected(p, "a field name");
  }
  if (weft_scanner_at_keyword(&p->text)) {
    return fail(p, WEFT_ERROR_SCHEMA, "\"%s\" is reserved in C and cannot name a field",
                p->text.token);
  }
  if (weft_layout_field(&p->shape, p->text.token)) {
    return fail(p, WEFT_ERROR_SCHEMA, "the field \"%s\" is repeated", p->text.token);
  }
  field->name = weft_arena_string(&p->world->memory, &p->names, p->text.token);
  return advance(p);
}

static weft_status parse_declarator(parser *p, element_type type, uint32_t alignment) {
  weft_field field = {.count = 1};
  WEFT_TRY(parse_stars(p, &type));
  WEFT_TRY(parse_name(p, &field));
  WEFT_TRY(parse_dimensions(p, &type, &field, WEFT_MAX_ARRAY_RANK));
  if (at(p, ":")) {
    return fail(p, WEFT_ERROR_SCHEMA, "bit-fields are not supported; use a small integer type");
  }
  type.alignment = WEFT_MAX_OF(type.alignment, alignment);
  return add_field(p, &type, field);
}

static weft_status parse_alignment(parser *p, uint32_t *alignment) {
  int64_t value;
  WEFT_TRY(advance(p));
  WEFT_TRY(skip(p, "("));
  WEFT_TRY(weft_scanner_constant(&p->text, &value));
  if (value < 1 || value > WEFT_MAX_ALIGNMENT || (value & (value - 1))) {
    return fail(p, WEFT_ERROR_SCHEMA, "an alignment is a power of two, up to the limit of %d",
                WEFT_MAX_ALIGNMENT);
  }
  *alignment = (uint32_t)value;
  return skip(p, ")");
}

weft_status weft_parse_member(parser *p, bool allow_bare) {
  element_type type = {.alignment = 1};
  uint32_t alignment = 1;
  if ((at(p, "alignas") || at(p, "_Alignas")) && weft_parser_is_before(p, "(")) {
    WEFT_TRY(parse_alignment(p, &alignment));
    allow_bare = false;
  }
  WEFT_TRY(weft_parse_type(p, &type));
  if (allow_bare && p->text.kind == WEFT_TOKEN_END && p->fields.count == 0) {
    p->shape.bare = true;
    return add_field(p, &type, (weft_field){.name = "value", .count = 1});
  }
  WEFT_TRY(parse_declarator(p, type, alignment));
  while (at(p, ",")) {
    WEFT_TRY(advance(p));
    WEFT_TRY(parse_declarator(p, type, alignment));
  }
  return at(p, ";") || p->text.kind == WEFT_TOKEN_END ? WEFT_OK : expected(p, "\",\" or \";\"");
}

static weft_status finish(parser *p, const weft_layout **layout) {
  *layout = weft_layout_create(&p->world->memory, &p->shape);
  WEFT_TRY(*layout ? WEFT_OK : WEFT_NO_MEMORY());
  return (*layout)->owns_memory ? weft_layout_make_lasting(p->world, layout) : WEFT_OK;
}

static weft_status parse(parser *p, bool allow_bare, const weft_layout **layout) {
  if (p->text.end - p->text.first > WEFT_MAX_SCHEMA_LENGTH) {
    return fail(p, WEFT_ERROR_LIMIT, "the text is past the limit of %d bytes",
                WEFT_MAX_SCHEMA_LENGTH);
  }
  WEFT_TRY(advance(p));
  while (p->text.kind != WEFT_TOKEN_END) {
    WEFT_TRY(at(p, ";") ? advance(p) : weft_parse_member(p, allow_bare));
  }
  if (p->fields.count == 0) {
    return fail(p, WEFT_ERROR_SCHEMA, "there are no fields; a component without data is a tag");
  }
  if (p->shape.bare && p->fields.items[0].scalar == WEFT_STRUCT) {
    *layout = weft_layout_retain(p->fields.items[0].nested);
    return WEFT_OK;
  }
  p->shape.size = (uint32_t)weft_align_up(p->shape.size, p->shape.alignment);
  p->shape.name = p->text.name;
  return finish(p, layout);
}

/* The members come in the order of their offsets. */
static weft_status add_member(parser *p, const weft_type_desc *desc, const weft_member *member) {
  element_type type = {.alignment = 1};
  weft_field field = {.count = 1};
  p->text = weft_scanner_open(desc->name, member->name);
  WEFT_TRY(advance(p));
  WEFT_TRY(parse_name(p, &field));
  WEFT_TRY(p->text.kind == WEFT_TOKEN_END ? WEFT_OK : expected(p, "a plain name"));
  if (member->type) {
    p->text = weft_scanner_open(desc->name, member->type);
    WEFT_TRY(advance(p));
    WEFT_TRY(weft_parse_type(p, &type));
    WEFT_TRY(parse_stars(p, &type));
    WEFT_TRY(parse_dimensions(p, &type, &field, WEFT_MAX_ARRAY_RANK));
    WEFT_TRY(p->text.kind == WEFT_TOKEN_END ? WEFT_OK : expected(p, "the end of the type"));
  } else {
    WEFT_TRY(weft_parser_nest(p, &(weft_layout){.size = member->size, .alignment = 1}, &type));
  }
  const char *problem = member->size == 0 || (uint64_t)field.count * type.size != member->size
                            ? "has another size than its type"
                        : member->offset < p->shape.size ? "overlaps another"
                        : (uint64_t)member->offset + member->size > desc->size
                            ? "lies outside the struct"
                        : member->offset % type.alignment || desc->alignment < type.alignment
                            ? "is not aligned for its type"
                            : NULL;
  if (problem) {
    return WEFT_FAIL(WEFT_ERROR_LAYOUT, "the member %s of %s %s", member->name, desc->name,
                     problem);
  }
  p->shape.size = member->offset;
  return add_field(p, &type, field);
}

static weft_status parse_members(parser *p, const weft_type_desc *desc,
                                 const weft_layout **layout) {
  const weft_member *sorted[WEFT_MAX_FIELDS];
  const size_t count = desc->member_count;
  for (size_t i = 0; i < count; i++) {
    size_t at = i;
    for (; at > 0 && sorted[at - 1]->offset > desc->members[i].offset; at--) {
      sorted[at] = sorted[at - 1];
    }
    sorted[at] = &desc->members[i];
  }
  for (size_t i = 0; i < count; i++) {
    WEFT_TRY(weft_check_name(sorted[i]->name, "member"));
    WEFT_TRY(add_member(p, desc, sorted[i]));
  }
  p->shape.size = desc->size;
  p->shape.alignment = desc->alignment;
  p->shape.name = desc->name;
  p->shape.is_partial = true;
  return finish(p, layout);
}

static weft_status close_parser(parser *p, weft_status status) {
  weft_memory *memory = &p->world->memory;
  for (size_t i = 0; i < p->parts.count; i++) {
    weft_layout_drop(memory, p->parts.items[i]);
  }
  WEFT_RELEASE_ARRAY(memory, p->parts);
  WEFT_RELEASE_ARRAY(memory, p->enumerators);
  WEFT_RELEASE_ARRAY(memory, p->fields);
  weft_arena_release(memory, &p->names);
  return status;
}

weft_status weft_schema_parse(weft_world *world, const char *name, const char *text,
                              bool allow_bare, const weft_layout **layout) {
  parser p = {weft_scanner_open_list(name, text), .world = world};
  return close_parser(&p, parse(&p, allow_bare, layout));
}

weft_status weft_schema_of_type(weft_world *world, const weft_type_desc *desc,
                                const weft_layout **layout) {
  parser p = {weft_scanner_open_list(desc->name, desc->fields ? desc->fields : ""), .world = world};
  p.has_c_type = desc->size > 0 || p.text.unexpanded;
  bool allow_bare = desc->kind == WEFT_KIND_BUFFER || desc->kind == WEFT_KIND_STRUCT;
  return close_parser(&p, desc->fields ? parse(&p, allow_bare, layout)
                                       : parse_members(&p, desc, layout));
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
