/* C++17 on top of the C API: classes as components, and lambdas as bodies. */
#ifndef WEFT_WEFT_HPP
#define WEFT_WEFT_HPP

#include "weft/weft.h"

#include <exception>
#include <initializer_list>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

/* A weft_member whose type is deduced. An enum is its integer, and a class or union is opaque. An
 * entity is a double to the compiler, so it needs WEFT_MEMBER(Owner, weft_ref, name). */
#define WEFT_FIELD(owner, name)                                                                    \
  ::weft::detail::member<decltype(owner::name)>(#name, offsetof(owner, name))

namespace weft {
namespace detail {

/* Empty for what is opaque. */
template <class T> std::string type_text(const std::string &dimensions = "") {
  if constexpr (std::is_array_v<T>) {
    return type_text<std::remove_extent_t<T>>(dimensions + "[" + std::to_string(std::extent_v<T>) +
                                              "]");
  } else if constexpr (std::is_enum_v<T>) {
    return type_text<std::underlying_type_t<T>>(dimensions);
  } else if constexpr (std::is_pointer_v<T>) {
    return "void *" + dimensions;
  } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, char>) {
    return (std::is_same_v<T, bool> ? "bool" : "char") + dimensions;
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return (std::is_same_v<T, float> ? "float" : "double") + dimensions;
  } else if constexpr (std::is_integral_v<T>) {
    return (std::is_signed_v<T> ? "int" : "uint") + std::to_string(8 * sizeof(T)) + "_t" +
           dimensions;
  } else {
    return "";
  }
}

template <class T> weft_member member(const char *name, size_t offset) {
  static_assert(std::is_trivially_copyable_v<T>,
                "Weft copies a field as bytes; leave this one out, and save it in save()");
  static const std::string type = type_text<std::remove_cv_t<T>>();
  return {name, type.empty() ? nullptr : type.c_str(), static_cast<uint32_t>(offset), sizeof(T)};
}

template <class T, class = void> constexpr bool saves = false;
template <class T> constexpr bool saves<T, std::void_t<decltype(&T::save)>> = true;

} // namespace detail

/* The hooks of a class that can be made without arguments, and copied. Its constructors must not
 * throw. It is saved and hashed through these two, if it has them:
 *   std::string save() const;
 *   bool load(std::string_view bytes); */
template <class T> weft_hooks hooks_of() {
  static_assert(std::is_default_constructible_v<T> && std::is_copy_constructible_v<T>,
                "snapshots and clones copy components; share what has one owner in a shared_ptr");
  weft_hooks hooks{};
  hooks.construct = [](void *, void *to) noexcept { new (to) T(); };
  hooks.copy = [](void *, void *to, const void *from) noexcept {
    new (to) T(*static_cast<const T *>(from));
  };
  hooks.destroy = [](void *, void *value) noexcept { static_cast<T *>(value)->~T(); };
  if constexpr (!std::is_trivially_copyable_v<T>) {
    hooks.move = [](void *, void *to, void *from) noexcept {
      new (to) T(std::move(*static_cast<T *>(from)));
      static_cast<T *>(from)->~T();
    };
  }
  if constexpr (detail::saves<T>) {
    hooks.save = [](void *, const void *value, weft_write_fn write, void *sink) noexcept {
      try {
        const auto &bytes = static_cast<const T *>(value)->save();
        return write(sink, bytes.data(), bytes.size());
      } catch (...) {
        return false;
      }
    };
    hooks.load = [](void *, void *value, const char *bytes, size_t size) noexcept -> bool {
      try {
        return static_cast<T *>(value)->load(std::string_view(bytes, size));
      } catch (...) {
        return false;
      }
    };
  }
  return hooks;
}

/* Declares a class, with the members that scripts and tools may see. It gets hooks unless its bytes
 * are all that there is to it. New values are as T() makes them. `type` may be null. */
template <class T>
weft_status declare(weft_world *world, const char *name, std::initializer_list<weft_member> members,
                    weft_type *type, weft_kind kind = WEFT_KIND_COMPONENT) {
  weft_type_desc desc = weft_struct_type(name, kind, nullptr, sizeof(T), alignof(T));
  desc.members = members.size() > 0 ? members.begin() : nullptr;
  desc.member_count = members.size();
  if constexpr (std::is_trivially_copyable_v<T> && !detail::saves<T>) {
    const T defaults = T();
    desc.defaults = kind == WEFT_KIND_STRUCT ? nullptr : &defaults;
    return weft_type_declare(world, &desc, type);
  } else {
    const weft_hooks hooks = hooks_of<T>();
    desc.hooks = &hooks;
    return weft_type_declare(world, &desc, type);
  }
}

/* The rows of a query's term in a batch. */
template <class T> T *column(const weft_batch &batch, size_t term) {
  return static_cast<T *>(batch.columns[term]);
}

/* Calls `function(*context)`, which returns nothing or a status, and turns an exception into a
 * fault of the run. No exception may pass through Weft, so a hook or an exported body uses it too.
 */
template <class Function> int guard(weft_context *context, Function &&function) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(function(*context))>) {
      function(*context);
      return 0;
    } else {
      return static_cast<int>(function(*context));
    }
  } catch (const std::exception &error) {
    return weft_context_fail(context, error.what(), nullptr);
  } catch (...) {
    return weft_context_fail(context, "the body threw what is no std::exception", nullptr);
  }
}

/* Keeps a lambda for as long as Weft may call it. A parallel body is called on several threads. */
template <class Function> class body {
public:
  explicit body(Function function) : function_(std::move(function)) {
  }
  body(const body &) = delete;
  body &operator=(const body &) = delete;

  /* Makes it the body of a weft_system_desc, a weft_for_each_desc or a weft_native_desc. */
  template <class Descriptor> void attach(Descriptor &desc) & {
    desc.user = this;
    desc.body = [](weft_context *context) noexcept {
      return guard(context, static_cast<body *>(context->user)->function_);
    };
  }

private:
  Function function_;
};

} // namespace weft

#endif
