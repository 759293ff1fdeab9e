/* A native library that the specs compile again and again, with other macros. */
#include "weft/weft.h"

#ifndef STEP
#define STEP 1
#endif
#ifndef FIELDS
#define FIELDS double step, ticks;
#endif

WEFT_STRUCT_DEFINE(Count, FIELDS);
WEFT_EXPECT_TYPES(WEFT_STRUCT_TYPE(Count, WEFT_KIND_RESOURCE));

#ifdef UNLINKED
void not_in_any_library(void);
#endif

WEFT_EXPORT int advances;
WEFT_EXPORT int advance(weft_context *context);

int advance(weft_context *context) {
#ifdef UNLINKED
  not_in_any_library();
#endif
  Count *count = weft_context_write(context, weft_context_find(context, "Count"), NULL);
  count->step = STEP;
  count->ticks++;
  advances++;
  return 0;
}
