/* A fountain of sparks on the core alone: a chunked system, parallel queries, commands, events and
 * a reduction. Usage: c_only [THREADS]. The output is the same for any number of them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

WEFT_STRUCT_DEFINE(Spark, float height, speed;);
WEFT_STRUCT_DEFINE(Launch, float speed;);
WEFT_STRUCT_DEFINE(Census, float highest; int32_t flying;);

enum { NOZZLES = 8, SPARKS_PER_NOZZLE = 50, TICKS = 300 };

typedef struct types {
  weft_type spark, launch, census;
} types;

/* A context call that fails also fails its body, so the bodies need not check each one. */
static int spray(weft_context *context) {
  const types *type = context->user;
  for (int index = 0; index < SPARKS_PER_NOZZLE; index++) {
    Launch launch = {.speed = 5 + 10 * (float)weft_context_random(context)};
    weft_context_emit(context, type->launch, &launch);
  }
  return 0;
}

static int ignite(weft_context *context) {
  const types *type = context->user;
  weft_events events = {0};
  weft_context_events(context, type->launch, &events);
  for (uint32_t index = 0; index < events.count; index++) {
    Spark spark = {.speed = ((const Launch *)events.data)[index].speed};
    weft_context_spawn(context, &(weft_value){.type = type->spark, .data = &spark}, 1);
  }
  return 0;
}

static int fly(weft_context *context) {
  Spark *sparks = context->batch.columns[0];
  float dt = (float)context->dt;
  for (uint32_t index = 0; index < context->batch.count; index++) {
    sparks[index].speed -= 9.8F * dt;
    sparks[index].height += sparks[index].speed * dt;
    if (sparks[index].height < 0) {
      weft_context_destroy(context, context->batch.entities[index]);
    }
  }
  return 0;
}

static int count(weft_context *context) {
  const Spark *sparks = context->batch.columns[0];
  Census *census = weft_context_write(context, ((const types *)context->user)->census, NULL);
  for (uint32_t index = 0; census != NULL && index < context->batch.count; index++) {
    census->flying++;
    if (sparks[index].height > census->highest) {
      census->highest = sparks[index].height;
    }
  }
  return 0;
}

static void check(weft_status status) {
  if (status != WEFT_OK) {
    fprintf(stderr, "c_only: %s\n", weft_last_error());
    exit(1);
  }
}

static void add_systems(weft_schedule *schedule, types *type) {
  const weft_term write_spark = {.type = type->spark, .access = WEFT_WRITE};
  const weft_term read_spark = {.type = type->spark, .access = WEFT_READ};
  const weft_reduction totals[] = {{type->census, "highest", WEFT_MAX},
                                   {type->census, "flying", WEFT_SUM}};
  weft_system_desc systems[] = {
      {"spray", WEFT_SYSTEM_CHUNKED, spray, .chunks = NOZZLES, .writes = {&type->launch, 1}},
      {"ignite", WEFT_SYSTEM_CALLBACK, ignite, .reads = {&type->launch, 1}},
      {"fly", WEFT_SYSTEM_QUERY, fly, .query = {&write_spark, 1}, .parallel = true},
      {"count", WEFT_SYSTEM_QUERY, count, .query = {&read_spark, 1}, .parallel = true,
       .reduce = {totals, 2}, .phase = "report"},
  };
  check(weft_schedule_phases(schedule, (const char *const[]){"update", "report"}, 2));
  for (size_t index = 0; index < sizeof systems / sizeof *systems; index++) {
    systems[index].user = type;
    check(weft_schedule_add(schedule, &systems[index]));
  }
}

int main(int argc, char **argv) {
  int32_t threads = argc > 1 ? (int32_t)strtol(argv[1], NULL, 10) : WEFT_THREADS_AUTO;
  weft_world *world;
  check(weft_world_create(&(weft_world_desc){.threads = threads, .seed = 1}, &world));

  types type;
  weft_type_desc spark = {WEFT_STRUCT_DESC(Spark, WEFT_KIND_COMPONENT)};
  weft_type_desc launch = {WEFT_STRUCT_DESC(Launch, WEFT_KIND_EVENT)};
  weft_type_desc census = {WEFT_STRUCT_DESC(Census, WEFT_KIND_RESOURCE)};
  check(weft_type_declare(world, &spark, &type.spark));
  check(weft_type_declare(world, &launch, &type.launch));
  check(weft_type_declare(world, &census, &type.census));

  weft_schedule *schedule;
  check(weft_schedule_create(world, &schedule));
  add_systems(schedule, &type);
  for (int tick = 0; tick < TICKS; tick++) {
    check(weft_schedule_run(schedule, 1.0 / 60));
  }

  const void *data;
  uint64_t hash;
  check(weft_world_read(world, type.census, &data, NULL));
  check(weft_world_hash(world, &hash));
  const Census *totals = data;
  printf("%" PRId32 " sparks, the highest at %.2f m, hash %016" PRIx64 "\n", totals->flying,
         totals->highest, hash);

  check(weft_schedule_close(schedule));
  check(weft_world_close(world));
  return 0;
}
