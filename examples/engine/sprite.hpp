// A component that owns things: a name, and a share of a texture.
#pragma once

#include <SDL.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>

struct Sprite {
  std::string image = "ember";
  std::shared_ptr<SDL_Texture> texture; // found by `image` when it is first drawn
  float size = 16;

  // `size` is a member that Weft knows of, so it is saved without these.
  std::string save() const {
    return image;
  }
  bool load(std::string_view bytes) {
    image = bytes;
    return true;
  }
};

// A texture lasts as long as a sprite has it.
class Textures {
public:
  explicit Textures(SDL_Renderer *renderer) : renderer_(renderer) {
  }

  std::shared_ptr<SDL_Texture> find(const std::string &image) {
    std::shared_ptr<SDL_Texture> texture = known_[image].lock();
    if (!texture) {
      texture.reset(
          SDL_CreateTexture(renderer_, SDL_PIXELFORMAT_RGB888, SDL_TEXTUREACCESS_STATIC, 1, 1),
          SDL_DestroyTexture);
      Uint32 colour = image == "ember" ? 0xff8030 : 0x60b0ff;
      SDL_UpdateTexture(texture.get(), nullptr, &colour, sizeof colour);
      known_[image] = texture;
    }
    return texture;
  }

  int count_living() const {
    int count = 0;
    for (const auto &entry : known_) {
      count += !entry.second.expired();
    }
    return count;
  }

private:
  SDL_Renderer *renderer_;
  std::map<std::string, std::weak_ptr<SDL_Texture>> known_;
};
