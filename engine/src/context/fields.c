/* The context calls on strings and lists. The right to write was checked when the body got the
 * data that they are in. */
#include "context/calls.h"

static bool is_usable(weft_context *context) {
  weft_frame *frame = (weft_frame *)context;
  return weft_frame_answer(frame, weft_frame_check(frame)) == WEFT_OK;
}

const weft_field *weft_call_field(weft_context *context, weft_type type, const char *path) {
  const weft_field *field = NULL;
  if (is_usable(context) && !(field = weft_type_field(context->world, type, path))) {
    weft_frame_reject((weft_frame *)context, WEFT_ERROR_ARGUMENT);
  }
  return field;
}

weft_status weft_call_set_string(weft_context *context, weft_string *string, const char *text,
                                 size_t length) {
  weft_frame *frame = (weft_frame *)context;
  WEFT_TRY(weft_frame_answer(frame, weft_frame_check(frame)));
  return weft_frame_answer(frame, weft_string_set(context->world, string, text, length));
}

void *weft_call_resize_list(weft_context *context, weft_list *list, const weft_field *field,
                            uint32_t length) {
  void *items = NULL;
  if (is_usable(context)) {
    weft_frame_answer((weft_frame *)context,
                      weft_list_resize(context->world, list, field, length, &items));
  }
  return items;
}

weft_status weft_call_assign_field(weft_context *context, const weft_field *field, void *to,
                                   const void *from) {
  weft_frame *frame = (weft_frame *)context;
  WEFT_TRY(weft_frame_answer(frame, weft_frame_check(frame)));
  return weft_frame_answer(frame, weft_field_assign(context->world, field, to, from));
}
