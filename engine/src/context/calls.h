/* What a body can ask of its context. Each call first checks that the context is the calling
 * thread's present one, and notes a failure in it. */
#ifndef WEFT_CONTEXT_CALLS_H
#define WEFT_CONTEXT_CALLS_H

#include "dispatch/drive.h"
#include "dispatch/loop.h"

extern const weft_context_calls weft_calls;

const char *weft_frame_title(const weft_frame *frame);
weft_status weft_frame_require_right(const weft_frame *frame, weft_type type, unsigned right);
weft_status weft_frame_require_entities(const weft_frame *frame);
/* The context is valid, and may look at entities. The second also notes a failure. */
weft_status weft_frame_check_entities(weft_frame *frame);
bool weft_sees_entities(weft_context *context);

/* Objects belong to the owner thread's script. */
weft_status weft_frame_require_objects(const weft_frame *frame, weft_type type);
const void *weft_call_read(weft_context *context, weft_type type, uint32_t *length);
void *weft_call_write(weft_context *context, weft_type type, uint32_t *length);
weft_status weft_call_swap(weft_context *context, weft_type first, weft_type second);
const void *weft_call_get(weft_context *context, weft_entity entity, weft_type type);
void *weft_call_mut(weft_context *context, weft_entity entity, weft_type type);
bool weft_call_has(weft_context *context, weft_entity entity, weft_type type);
bool weft_call_alive(weft_context *context, weft_entity entity);
weft_entity weft_call_parent(weft_context *context, weft_entity entity);
weft_entity weft_call_next_child(weft_context *context, weft_entity entity, weft_entity previous);
bool weft_call_neighbors(weft_context *context, const weft_query *query, weft_neighbors *walk);
bool weft_call_within(weft_context *context, const weft_query *query, double x, double y,
                      double radius, weft_hits *hits);
bool weft_call_more_hits(weft_context *context, weft_hits *hits);
bool weft_call_nearby(weft_context *context, const weft_query *query, weft_nearby *walk);
weft_entity weft_call_nearest(weft_context *context, const weft_query *query, double x, double y,
                              double radius, weft_entity except, double *distance);
weft_entity weft_call_spawn(weft_context *context, const weft_value *values, uint32_t count);
weft_status weft_call_destroy(weft_context *context, weft_entity entity);
weft_status weft_call_set(weft_context *context, weft_entity entity, const weft_value *value);
weft_status weft_call_remove(weft_context *context, weft_entity entity, weft_type type);
weft_status weft_call_set_parent(weft_context *context, weft_entity entity, weft_entity parent);
bool weft_call_linked(weft_context *context, weft_entity entity, weft_type relation,
                      weft_entity target);
weft_entity weft_call_target(weft_context *context, weft_entity entity, weft_type relation);
uint32_t weft_call_targets(weft_context *context, weft_entity entity, weft_type relation,
                           weft_entity previous, weft_entity *targets, uint32_t capacity);
uint32_t weft_call_sources(weft_context *context, weft_entity target, weft_type relation,
                           weft_entity previous, weft_entity *sources, uint32_t capacity);
const void *weft_call_link_get(weft_context *context, weft_entity entity, weft_type relation,
                               weft_entity target);
void *weft_call_link_mut(weft_context *context, weft_entity entity, weft_type relation,
                         weft_entity target);
weft_status weft_call_link(weft_context *context, weft_entity entity, const weft_value *value,
                           weft_entity target);
weft_status weft_call_unlink(weft_context *context, weft_entity entity, weft_type relation,
                             weft_entity target);
weft_entity weft_call_spawn_prefab(weft_context *context, weft_type prefab,
                                   const weft_value *values, uint32_t count);
const char *weft_call_name(weft_context *context, weft_entity entity);
weft_entity weft_call_lookup(weft_context *context, const char *name);
bool weft_call_enabled(weft_context *context, weft_entity entity);
weft_status weft_call_set_enabled(weft_context *context, weft_entity entity, bool enabled);
weft_status weft_call_emit(weft_context *context, weft_type event, const void *data);
weft_status weft_call_events(weft_context *context, weft_type event, weft_events *events);
weft_status weft_call_defer(weft_context *context, const char *name, const void *data);
weft_type weft_call_find(weft_context *context, const char *name);
const weft_layout *weft_call_layout(weft_context *context, const char *follow_up);
void *weft_call_plan(weft_context *context, uint32_t count);
weft_status weft_call_for_each(weft_context *context, const weft_for_each_desc *desc);

/* Whether a checkerboard body may read, or write, a cluster of a component that it writes. */
bool weft_is_in_reach(const weft_frame *frame, const weft_cluster *cluster, bool writing);
/* The same, with a message. */
weft_status weft_check_reach(const weft_frame *frame, const weft_cluster *cluster, weft_type type,
                             bool writing);

/* Adds to a loop's rights, if its caller has them. */
weft_status weft_loop_grant(weft_loop *loop, weft_types types, unsigned right);
/* Grants the terms of the loop's query, and makes its matching clusters the items. */
weft_status weft_loop_list_clusters(weft_loop *loop, weft_loop_clusters *list);
void weft_loops_destroy(weft_world *world, weft_per_thread *per_thread);

const weft_field *weft_call_field(weft_context *context, weft_type type, const char *path);
weft_status weft_call_set_string(weft_context *context, weft_string *string, const char *text,
                                 size_t length);
void *weft_call_resize_list(weft_context *context, weft_list *list, const weft_field *field,
                            uint32_t length);
weft_status weft_call_assign_field(weft_context *context, const weft_field *field, void *to,
                                   const void *from);

#endif
