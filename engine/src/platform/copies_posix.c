/* Loading a copy of a shared library on POSIX systems. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "platform/file.h"
#include "platform/system.h"

#ifndef _WIN32

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#ifdef __linux__
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

bool weft_library_is_loaded(const char *path) {
#ifdef __EMSCRIPTEN__
  (void)path;
  return false;
#else
  void *library = path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  return library && dlclose(library) == 0;
#endif
}

#ifdef __linux__

/* Moves the pages that hold a range into memory of the process's own. The loop is no memcpy, which
 * a sanitizer would stop at the gaps between a library's variables. */
__attribute__((no_sanitize("address", "thread"))) static void own_pages(char *first, size_t size,
                                                                        int protection) {
  size_t before = (uintptr_t)first % (size_t)sysconf(_SC_PAGESIZE);
  first -= before;
  size += before + -(uintptr_t)(first + before + size) % (size_t)sysconf(_SC_PAGESIZE);
  uint64_t *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) {
    return;
  }
  for (size_t i = 0; i < size / sizeof *copy; i++) {
    copy[i] = ((const volatile uint64_t *)(void *)first)[i];
  }
  if (mprotect(copy, size, protection) != 0 ||
      mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, first) == MAP_FAILED) {
    (void)munmap(copy, size);
  }
}

static int own_segments(struct dl_phdr_info *object, size_t size, void *user) {
  (void)size;
  const struct link_map *library = user;
  for (int i = 0; object->dlpi_addr == library->l_addr && i < object->dlpi_phnum; i++) {
    ElfW(Phdr) part = object->dlpi_phdr[i];
    char *first = (char *)(object->dlpi_addr + part.p_vaddr); /* NOLINT(*-int-to-ptr) */
    if (part.p_type == PT_LOAD && (part.p_flags & PF_R)) {
      int writes = part.p_flags & PF_W ? PROT_WRITE : 0;
      own_pages(first, part.p_filesz, PROT_READ | writes | (part.p_flags & PF_X ? PROT_EXEC : 0));
    } else if (part.p_type == PT_GNU_RELRO) {
      size_t page = (size_t)sysconf(_SC_PAGESIZE);
      size_t before = (uintptr_t)first % page;
      (void)mprotect(first - before, (before + part.p_memsz) / page * page, PROT_READ);
    }
  }
  return 0;
}

/* Loads the file itself, so that debuggers and later loads of it find this library, and then copies
 * its pages. The loader also knows a library by its inode, so a mapping that is never read keeps
 * another file from getting that number. */
static weft_library *open_in_place(const char *path, size_t size) {
  int file = weft_library_is_loaded(path) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    return NULL;
  }
  bool is_whole = lseek(file, 0, SEEK_END) == (off_t)size;
  void *library = is_whole ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
  struct link_map *map = NULL;
  if (library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 &&
      mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, file, 0) != MAP_FAILED) {
    (void)dl_iterate_phdr(own_segments, map);
  }
  (void)close(file);
  return library;
}

#endif

/* The copy lies beside the file, so that it finds the same libraries through $ORIGIN, and only
 * until it is mapped. The loader knows a library by its name, so none is used twice. */
weft_library *weft_system_library_open_copy(const char *path, const void *bytes, size_t size,
                                            const char **reason) {
#ifdef __linux__
  weft_library *first = strchr(path, '/') ? open_in_place(path, size) : NULL;
  if (first) {
    return first;
  }
#endif
  char name[WEFT_LONGEST_PATH + 32];
  (void)snprintf(name, sizeof name, "%s%s.%" PRIx64, strchr(path, '/') ? "" : "./", path,
                 weft_clock_nanoseconds());
  weft_replacement copy;
  *reason = weft_replacement_open(&copy, name);
  if (*reason) {
    return NULL;
  }
  weft_library *library = NULL;
  if (fwrite(bytes, 1, size, copy.file) == size && fflush(copy.file) == 0) {
    library = weft_system_library_open(copy.temporary, reason);
    /* The loader's text starts with the name of the copy, which would mean nothing to a user. */
    size_t length = strlen(copy.temporary);
    if (!library && *reason && strncmp(*reason, copy.temporary, length) == 0) {
      *reason += length + strspn(*reason + length, ": ");
    }
  } else {
    *reason = strerror(errno);
  }
  weft_replacement_abandon(&copy);
  return library;
}

#endif
