// Components with constructors and destructors, and lambdas as bodies, through weft/weft.hpp.
#include <weft/lua.h>
#include <weft/weft.hpp>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <stdexcept>
#include <vector>

#include <setjmp.h>
#include <stdarg.h>

extern "C" {
#include <cmocka.h>
}

#define OK(call)                                                                                   \
  do {                                                                                             \
    if ((call) != WEFT_OK) {                                                                       \
      fail_msg("%s: %s", #call, weft_last_error());                                                \
    }                                                                                              \
  } while (0)

namespace {

// Knows where each living one lies, so a value that moved as bytes, or ended twice, is noticed.
struct Witness {
  static inline std::mutex mutex;
  static inline std::set<const Witness *> living;
  static inline std::atomic<int> mistakes;

  Witness() {
    std::lock_guard lock(mutex);
    mistakes += !living.insert(this).second;
  }
  Witness(const Witness &other) : Witness() {
    other.check();
  }
  Witness &operator=(const Witness &) = default;
  ~Witness() {
    std::lock_guard lock(mutex);
    mistakes += living.erase(this) != 1;
  }
  void check() const {
    std::lock_guard lock(mutex);
    mistakes += living.count(this) != 1;
  }
};

enum class Mood : uint8_t { calm, cross };

struct alignas(32) Label {
  std::string text = "new";
  float size = 2;
  Mood mood = Mood::calm;
  Witness witness;

  std::string save() const {
    witness.check();
    Witness::mistakes += reinterpret_cast<uintptr_t>(this) % alignof(Label) != 0;
    return text;
  }
  bool load(std::string_view bytes) {
    text = bytes;
    return bytes != "unreadable";
  }
};

struct Unsaved {
  std::vector<int> numbers{1, 2, 3};
  Witness witness;
};

WEFT_STRUCT_DEFINE(Position, float x, y;);

weft_host *host;
weft_world *world;
weft_type position_type, label_type, tag_type;
std::string script;
std::atomic<long> allocations_left;

void *reallocate(void *, void *pointer, size_t, size_t size) {
  if (size == 0) {
    std::free(pointer);
    return nullptr;
  }
  return allocations_left-- == 0 ? nullptr : std::realloc(pointer, size);
}

int open_host(void **) {
  allocations_left = -1;
  weft_host_desc desc{};
  desc.world.threads = 3;
  desc.world.share_always = true;
  desc.world.allocator.reallocate = reallocate;
  desc.read = [](void *, const char *, weft_write_fn write, void *sink) {
    return write(sink, script.data(), script.size());
  };
  OK(weft_host_create(&desc, &host));
  world = weft_host_world(host);
  weft_type_desc position = WEFT_STRUCT_TYPE(Position, WEFT_KIND_COMPONENT);
  weft_type_desc tag = weft_struct_type("Tag", WEFT_KIND_TAG, nullptr, 0, 0);
  OK(weft_type_declare(world, &position, &position_type));
  OK(weft_type_declare(world, &tag, &tag_type));
  OK(weft::declare<Label>(world, "Label", {WEFT_FIELD(Label, size), WEFT_FIELD(Label, mood)},
                          &label_type));
  weft_grid_desc grid{};
  grid.position = position_type;
  grid.cell_size = 1;
  grid.columns = grid.rows = 4;
  grid.wrap = true;
  OK(weft_grid_declare(world, &grid));
  return 0;
}

int close_host(void **) {
  OK(weft_host_close(host));
  assert_int_equal(Witness::living.size(), 0);
  assert_int_equal(Witness::mistakes.exchange(0), 0);
  return 0;
}

Label named(const std::string &text) {
  Label label;
  label.text = text;
  return label;
}

weft_status spawn(const std::string &text, float x, weft_entity *entity) {
  Label label = named(text);
  Position position{x, 0};
  weft_value values[] = {{label_type, &label, nullptr}, {position_type, &position, nullptr}};
  return weft_entity_spawn(world, values, 2, entity);
}

const Label *label_of(weft_entity entity) {
  const void *row = nullptr;
  OK(weft_entity_get(world, entity, label_type, &row));
  return static_cast<const Label *>(row);
}

uint64_t hash() {
  uint64_t result = 0;
  OK(weft_world_hash(world, &result));
  return result;
}

weft_status save(std::string &bytes) {
  auto append = [](void *to, const char *text, size_t size) {
    static_cast<std::string *>(to)->append(text, size);
    return true;
  };
  return weft_world_save_to(world, append, &bytes);
}

weft_status load(const std::string &bytes) {
  weft_snapshot *snapshot = nullptr;
  weft_status status = weft_snapshot_from_bytes(bytes.data(), bytes.size(), nullptr, &snapshot);
  status = status == WEFT_OK ? weft_world_restore(world, snapshot, nullptr) : status;
  std::string message = weft_last_error();
  OK(weft_snapshot_close(snapshot));
  return weft_set_error(status, message.c_str());
}

weft_schedule *load_script(const std::string &declarations) {
  script = "local weft = require('weft') return function(world, schedule)\n"
           "local Label, Position = world:find('Label'), world:find('Position')\n" +
           declarations + " end";
  weft_schedule *schedule = nullptr;
  OK(weft_host_load(host, "game.lua", nullptr, &schedule));
  return schedule;
}

// Random changes of every kind, each compared with a map of what the labels should be.
class Player {
public:
  Player() {
    weft_term term{label_type, WEFT_READ, false, 0, 0};
    OK(weft_query_create(world, &term, 1, &labelled_));
    schedule_ = load_script("schedule:query_system('walk', { query = { weft.mut(Position), Label },"
                            " parallel = true, each = function(ctx, at, label)"
                            " at.x = at.x + ctx:random() * label.size end })");
  }

  // One allocation of some changes fails.
  void play(int turns, bool starves) {
    for (int turn = 0; turn < turns; turn++) {
      allocations_left = starves && draw(2) ? draw(6) : -1;
      change(draw(2) ? std::to_string(turn) : std::string(40, 'a') + std::to_string(turn));
      allocations_left = -1;
      OK(weft_world_verify(world));
      assert_int_equal(Witness::mistakes, 0);
      for (const auto &[entity, text] : wanted_) {
        label_of(entity)->witness.check();
        assert_string_equal(label_of(entity)->text.c_str(), text.c_str());
      }
    }
    OK(weft_snapshot_close(snapshot_));
  }

private:
  long draw(size_t count) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<long>((state_ >> 33) % count);
  }

  static int scatter(void *made, uint32_t first, const weft_batch *batch) {
    for (uint32_t row = 0; row < batch->count; row++) {
      weft::column<Label>(*batch, 0)[row].text += "!";
      weft::column<Position>(*batch, 1)[row].x = static_cast<float>(first + row);
      static_cast<std::vector<weft_entity> *>(made)->push_back(batch->entities[row]);
    }
    return 0;
  }

  void spawn_many(const Label &label, bool is_queued) {
    std::vector<weft_entity> made;
    weft_value values[] = {{label_type, &label, nullptr}, {position_type, nullptr, nullptr}};
    weft_iterator *iterator = nullptr;
    if (is_queued && weft_query_begin(labelled_, nullptr, &iterator) != WEFT_OK) {
      return;
    }
    weft_status status = weft_entity_spawn_many(world, 20, values, 2, scatter, &made);
    if (iterator) {
      weft_iterator_end(iterator);
    }
    for (weft_entity entity : made) {
      if (status == WEFT_OK && weft_entity_alive(world, entity)) {
        wanted_[entity] = label.text + "!";
      }
    }
  }

  void change(const std::string &text) {
    Label label = named(text);
    weft_value value{label_type, &label, nullptr}, tag{tag_type, nullptr, nullptr};
    weft_entity made = 0;
    long kind = wanted_.empty() ? 0 : draw(15);
    weft_entity some = kind ? std::next(wanted_.begin(), draw(wanted_.size()))->first : 0;
    std::string bytes;
    if (kind == 0 && spawn(text, static_cast<float>(draw(4)), &made) == WEFT_OK) {
      wanted_[made] = text;
    } else if (kind == 1 && wanted_.size() < 200) {
      spawn_many(label, draw(2));
    } else if (kind == 2 && weft_entity_set(world, some, &value) == WEFT_OK) {
      wanted_[some] = text;
    } else if (kind == 3 && weft_entity_clone(world, some, &made) == WEFT_OK) {
      wanted_[made] = wanted_[some];
    } else if ((kind == 4 && weft_entity_destroy(world, some) == WEFT_OK) ||
               (kind == 5 && weft_entity_remove(world, some, label_type) == WEFT_OK)) {
      wanted_.erase(some);
    } else if (kind == 6) {
      draw(2) ? weft_entity_set(world, some, &tag) : weft_entity_remove(world, some, tag_type);
    } else if (kind == 7) {
      draw(2) ? weft_query_set_all(labelled_, &tag) : weft_query_remove_all(labelled_, tag_type);
    } else if (kind == 8 && draw(8) == 0 && weft_query_destroy_all(labelled_) == WEFT_OK) {
      wanted_.clear();
    } else if (kind == 9 && weft_host_run(host, schedule_, 1) != WEFT_OK) {
      allocations_left = -1;
      OK(weft_host_reset(host, schedule_));
    } else if (kind == 10) {
      has_snapshot_ = weft_world_snapshot(world, &snapshot_) == WEFT_OK;
      remembered_ = wanted_;
    } else if (kind == 11 && has_snapshot_ &&
               weft_world_restore(world, snapshot_, nullptr) == WEFT_OK) {
      wanted_ = remembered_;
    } else if (kind == 12 && save(bytes) == WEFT_OK) {
      uint64_t before = hash();
      load(bytes);
      assert_true(hash() == before);
    } else if (kind == 13 && draw(8) == 0) {
      weft_host_reload(host);
    } else if (kind == 14) {
      value.data = label_of(wanted_.begin()->first);
      if (weft_entity_set(world, some, &value) == WEFT_OK) {
        wanted_[some] = wanted_.begin()->second;
      }
    }
  }

  uint64_t state_ = 1;
  std::map<weft_entity, std::string> wanted_, remembered_;
  weft_query *labelled_ = nullptr;
  weft_schedule *schedule_ = nullptr;
  weft_snapshot *snapshot_ = nullptr;
  bool has_snapshot_ = false;
};

void values_live_through_every_change(void **) {
  Player().play(1500, false);
}

void values_live_through_failed_allocations(void **) {
  Player().play(1500, true);
}

void an_exception_is_a_fault_that_drops_the_commands(void **) {
  weft_schedule *schedule = load_script("");
  std::atomic<bool> throws = false;
  weft::body body([&](weft_context &context) {
    for (int i = 0; i < 200; i++) {
      Label label = named(std::to_string(i));
      weft_value value{label_type, &label, nullptr};
      weft_context_spawn(&context, &value, 1);
    }
    if (throws) {
      throw std::runtime_error("out of ink");
    }
  });
  weft_system_desc desc{};
  desc.name = "write";
  desc.writes = {&label_type, 1};
  body.attach(desc);
  OK(weft_schedule_add(schedule, &desc));
  OK(weft_host_run(host, schedule, 1));
  assert_string_equal(label_of(200)->text.c_str(), "199");
  throws = true;
  assert_int_equal(weft_host_run(host, schedule, 1), WEFT_ERROR_FAULT);
  assert_string_equal(weft_schedule_failure(schedule, 0)->message, "out of ink");
  assert_int_equal(Witness::living.size(), 200 + 1); // with the defaults
}

void a_script_uses_the_members_and_leaves_the_rest(void **) {
  weft_entity first = 0;
  OK(spawn("first", 0, &first));
  weft_schedule *schedule = load_script(R"(
    schedule:query_system('grow', { query = { weft.mut(Label) }, parallel = true,
      batch = function(ctx, n, labels)
        labels[0] = { size = labels[0].size + 1, mood = 1 }
        ctx:spawn({ [Label] = { size = 5, mood = 0 } })
      end })
    schedule:system('edit', { run = function()
      world:set(1, Label, { size = world:get(1, Label).size * 2, mood = 1 })
      world:spawn_many(2, { [Label] = { size = 7, mood = 0 } }, function(i, e, row)
        row[Label].mood = i
      end)
      local done, message = pcall(world.set, world, 2, Label, world:get(1, Label))
      assert(not done and message:find('only C'), message)
    end }))");
  OK(weft_host_run(host, schedule, 1));
  assert_true(label_of(1)->text == "first" && label_of(1)->size == 6);
  assert_true(label_of(2)->text == "new" && label_of(2)->size == 5);
  assert_true(label_of(4)->text == "new" && label_of(4)->size == 7);
  assert_true(label_of(4)->mood == Mood::cross);
}

void a_prefab_gives_members_and_its_spawn_a_whole_value(void **) {
  Label label = named("own"), members;
  members.size = 9;
  std::string mask(sizeof label, 1);
  weft_value masked{label_type, &members, mask.data()}, whole{label_type, &label, nullptr};
  weft_prefab_desc desc{};
  desc.name = "Sign";
  desc.values = &whole;
  desc.value_count = 1;
  weft_type sign = 0;
  assert_int_equal(weft_prefab_declare(world, &desc, &sign), WEFT_ERROR_ARGUMENT);
  desc.values = &masked;
  OK(weft_prefab_declare(world, &desc, &sign));
  weft_entity plain = 0, own = 0;
  OK(weft_prefab_spawn(world, sign, nullptr, 0, &plain));
  OK(weft_prefab_spawn(world, sign, &whole, 1, &own));
  assert_true(label_of(plain)->text == "new" && label_of(plain)->size == 9);
  assert_true(label_of(own)->text == "own" && label_of(own)->size == 2);
}

void what_a_hook_saves_counts_as_a_change(void **) {
  weft_entity entity = 0;
  OK(spawn("old", 0, &entity));
  weft_schedule *schedule = load_script(
      "schedule:query_system('see', { query = { weft.mut(Position) }, changed = { Label },"
      " each = function(ctx, at) at.y = at.y + 0.25 end })");
  for (const char *text : {"old", "old", "other"}) {
    void *row = nullptr;
    uint64_t before = hash();
    OK(weft_entity_mut(world, entity, label_type, &row));
    static_cast<Label *>(row)->text = text;
    assert_int_equal(hash() != before, text[1] == 't');
    OK(weft_host_run(host, schedule, 1));
  }
  const void *at = nullptr;
  OK(weft_entity_get(world, entity, position_type, &at));
  assert_true(static_cast<const Position *>(at)->y == 0.5);
}

void what_cannot_be_saved_or_loaded_is_refused(void **) {
  weft_entity entity = 0;
  std::string bytes;
  OK(spawn("unreadable", 0, &entity));
  OK(save(bytes));
  assert_int_equal(load(bytes), WEFT_ERROR_FORMAT);
  assert_non_null(std::strstr(weft_last_error(), "load hook of Label"));

  weft_value value{};
  OK(weft::declare<Unsaved>(world, "Unsaved", {}, &value.type));
  OK(save(bytes));
  OK(weft_entity_set(world, entity, &value));
  assert_int_equal(save(bytes), WEFT_ERROR_STATE);
  assert_non_null(std::strstr(weft_last_error(), "Unsaved cannot be saved"));
  assert_int_equal(weft::declare<Unsaved>(world, "Shared", {}, nullptr, WEFT_KIND_RESOURCE),
                   WEFT_ERROR_ARGUMENT);
}

} // namespace

int main() {
#define WITH_HOST(test) cmocka_unit_test_setup_teardown(test, open_host, close_host)
  const CMUnitTest tests[] = {WITH_HOST(values_live_through_every_change),
                              WITH_HOST(values_live_through_failed_allocations),
                              WITH_HOST(an_exception_is_a_fault_that_drops_the_commands),
                              WITH_HOST(a_script_uses_the_members_and_leaves_the_rest),
                              WITH_HOST(a_prefab_gives_members_and_its_spawn_a_whole_value),
                              WITH_HOST(what_a_hook_saves_counts_as_a_change),
                              WITH_HOST(what_cannot_be_saved_or_loaded_is_refused)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
