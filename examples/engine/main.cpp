// A small engine with a window, a job system and classes of its own, which uses Weft for its world.
// F5 saves, F9 loads and Escape quits. The script and the library reload when they change.
#define SDL_MAIN_HANDLED
#include "sprite.hpp"
#include "transform.hpp"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <weft/lua.h>

#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <functional>
#include <random>
#include <stdexcept>

namespace {

constexpr int width = 800, height = 600, sprite_count = 2000;
constexpr double tick_seconds = 1.0 / 60;
constexpr const char *save_path = "engine.weft";
constexpr const char *usage =
    "usage: engine [--script PATH] [--library PATH] [--threads N] [--press FRAME:KEY]...";

struct Options {
  std::string script = DEFAULT_SCRIPT, library = DEFAULT_LIBRARY;
  int threads = tbb::this_task_arena::max_concurrency();
  std::multimap<int, SDL_Keycode> presses; // by frame, for a run without a player
};

Options parse_options(int count, char **words) {
  Options options;
  for (int i = 1; i < count; i += 2) {
    std::string name = words[i], value = i + 1 < count ? words[i + 1] : "";
    int number = std::atoi(value.c_str());
    SDL_Keycode key = SDL_GetKeyFromName(value.substr(value.find(':') + 1).c_str());
    if ((name == "--script" || name == "--library") && !value.empty()) {
      (name == "--script" ? options.script : options.library) = value;
    } else if (name == "--threads" && number > 0) {
      options.threads = number;
    } else if (name == "--press" && number > 0 && key != SDLK_UNKNOWN) {
      options.presses.emplace(number, key);
    } else {
      throw std::invalid_argument(usage);
    }
  }
  return options;
}

void check(weft_status status) {
  if (status != WEFT_OK) {
    throw std::runtime_error(weft_last_error());
  }
}

// Weft's tasks go to the same threads as the engine's own.
class Jobs {
public:
  weft_executor executor() {
    auto submit = [](void *jobs, weft_work_fn work, void *task) noexcept {
      static_cast<Jobs *>(jobs)->group_.run([=] { work(task); });
      return true;
    };
    auto wait = [](void *jobs) noexcept { static_cast<Jobs *>(jobs)->group_.wait(); };
    return {submit, wait, this};
  }

private:
  tbb::task_group group_;
};

class Game {
public:
  Game(const Options &options, Jobs &jobs, SDL_Renderer *renderer, Textures &textures)
      : renderer_(renderer), textures_(textures) {
    weft_host_desc desc{};
    desc.world.threads = options.threads;
    desc.world.executor = jobs.executor();
    weft_host *host = nullptr;
    check(weft_host_create(&desc, &host));
    host_.reset(host);
    world_ = weft_host_world(host);

    weft_type_desc transform = WEFT_STRUCT_TYPE(Transform, WEFT_KIND_COMPONENT);
    check(weft_type_declare(world_, &transform, &transform_));
    check(weft::declare<Sprite>(world_, "Sprite", {WEFT_FIELD(Sprite, size)}, &sprite_));
    spawn_sprites();

    const char *library = options.library.c_str();
    weft_names args{&library, 1};
    check(weft_host_load(host, options.script.c_str(), &args, &schedule_));
    add_drawing();
  }

  void press(SDL_Keycode key) {
    if (key != SDLK_F5 && key != SDLK_F9) {
      return;
    }
    weft_status status = key == SDLK_F5 ? weft_world_save(world_, save_path)
                                        : weft_world_resume(world_, save_path, nullptr);
    report(status, key == SDLK_F5 ? "saved" : "loaded");
  }

  // After a fault the game stands still, until a reload mends it.
  void run_frame() {
    bool reloaded = false;
    weft_status status = weft_host_poll(host_.get(), &reloaded);
    if (reloaded || status != WEFT_OK) {
      report(status, "reloaded");
    }
    if (reloaded) {
      check(weft_host_reset(host_.get(), schedule_));
    }
    if (!weft_schedule_faulted(schedule_)) {
      SDL_RenderClear(renderer_);
      status = weft_host_run(host_.get(), schedule_, tick_seconds);
      SDL_RenderPresent(renderer_);
      if (status != WEFT_OK) {
        report(status, "");
      }
    }
  }

  void report(weft_status status, const char *what) const {
    uint64_t hash = 0;
    if (status == WEFT_OK && weft_world_hash(world_, &hash) == WEFT_OK) {
      std::printf("%s at tick %" PRIu64 ", hash %016" PRIx64 "\n", what,
                  weft_schedule_tick(schedule_), hash);
    } else {
      std::printf("%s\n", weft_last_error());
    }
    std::fflush(stdout);
  }

private:
  void spawn_sprites() {
    std::minstd_rand random;
    for (int i = 0; i < sprite_count; i++) {
      float angle = static_cast<float>(i), cosine = std::cos(angle), sine = std::sin(angle);
      auto x = static_cast<float>(random() % width), y = static_cast<float>(random() % height);
      Transform transform{
          {{cosine, sine, 0, 0}, {-sine, cosine, 0, 0}, {0, 0, 1, 0}, {x, y, 0, 1}}};
      Sprite sprite{i % 3 ? "ember" : "frost", nullptr, static_cast<float>(4 + random() % 12)};
      weft_value values[] = {{transform_, &transform, nullptr}, {sprite_, &sprite, nullptr}};
      check(weft_entity_spawn(world_, values, 2, nullptr));
    }
  }

  // A system of the host's comes after the script's, and stays through reloads. SDL draws only on
  // the thread that made the window.
  void add_drawing() {
    weft_term terms[] = {{transform_, WEFT_READ, false, 0, 0}, {sprite_, WEFT_WRITE, false, 0, 0}};
    weft_system_desc desc{};
    desc.name = "draw";
    desc.kind = WEFT_SYSTEM_QUERY;
    desc.query = {terms, 2};
    desc.body_on_owner = true;
    drawing_.attach(desc);
    check(weft_schedule_add(schedule_, &desc));
  }

  void draw(const weft_batch &batch) {
    for (uint32_t row = 0; row < batch.count; row++) {
      const auto &matrix = weft::column<const Transform>(batch, 0)[row].matrix;
      Sprite &sprite = weft::column<Sprite>(batch, 1)[row];
      if (!sprite.texture) {
        sprite.texture = textures_.find(sprite.image);
      }
      SDL_FRect place{matrix[3][0], matrix[3][1], sprite.size, sprite.size / 2};
      double degrees = std::atan2(matrix[0][1], matrix[0][0]) * 180 / pi;
      if (SDL_RenderCopyExF(renderer_, sprite.texture.get(), nullptr, &place, degrees, nullptr,
                            SDL_FLIP_NONE) != 0) {
        throw std::runtime_error(SDL_GetError()); // which faults the run
      }
    }
  }

  SDL_Renderer *renderer_;
  Textures &textures_;
  weft::body<std::function<void(weft_context &)>> drawing_{
      [this](weft_context &context) { draw(context.batch); }};
  std::unique_ptr<weft_host, decltype(&weft_host_close)> host_{nullptr, weft_host_close};
  weft_world *world_ = nullptr;
  weft_schedule *schedule_ = nullptr;
  weft_type transform_ = 0, sprite_ = 0;
};

// Returns false once the player has quit.
bool handle_events(Game &game) {
  for (SDL_Event event; SDL_PollEvent(&event);) {
    SDL_Keycode key = event.type == SDL_KEYDOWN ? event.key.keysym.sym : SDLK_UNKNOWN;
    if (event.type == SDL_QUIT || key == SDLK_ESCAPE) {
      return false;
    }
    game.press(key);
  }
  return true;
}

void play(const Options &options, SDL_Renderer *renderer, Textures &textures) {
  Jobs jobs;
  Game game(options, jobs, renderer, textures);
  game.report(WEFT_OK, "started");
  for (int frame = 1; handle_events(game); frame++) {
    double next = weft_clock_seconds() + tick_seconds;
    game.run_frame();
    for (auto [press, end] = options.presses.equal_range(frame); press != end; ++press) {
      SDL_Event event{};
      event.type = SDL_KEYDOWN;
      event.key.keysym.sym = press->second;
      SDL_PushEvent(&event);
    }
    weft_clock_sleep(next - weft_clock_seconds());
  }
  game.report(WEFT_OK, "quit");
  std::printf("%d textures in use\n", textures.count_living());
}

} // namespace

int main(int count, char **words) {
  SDL_Window *window = nullptr;
  SDL_Renderer *renderer = nullptr;
  int status = 0;
  try {
    Options options = parse_options(count, words);
    if (SDL_Init(SDL_INIT_VIDEO) != 0 ||
        SDL_CreateWindowAndRenderer(width, height, 0, &window, &renderer) != 0) {
      throw std::runtime_error(SDL_GetError());
    }
    Textures textures(renderer);
    play(options, renderer, textures);
    std::printf("%d textures left\n", textures.count_living());
  } catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 1;
  }
  if (renderer) {
    SDL_DestroyRenderer(renderer);
  }
  SDL_Quit();
  return status;
}
