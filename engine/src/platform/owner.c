/* Telling a thread from one that has ended. */
#include "platform/platform.h"

#ifdef WEFT_THREAD_IDS_REPEAT

#include <pthread.h>

/* What the calling thread owns. Only that thread touches the list. */
static _Thread_local weft_owner *claims;
static _Thread_local bool is_ending;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t ending_key;
static bool has_key;

/* It lets one round of destructors pass, since one of the host's may close a world. */
static void disown_all(void *marker) {
  if (!is_ending) {
    is_ending = true;
    (void)pthread_setspecific(ending_key, marker);
    return;
  }
  for (; claims; claims = claims->next) {
    atomic_store_explicit(&claims->id, 0, memory_order_relaxed);
  }
}

static void make_key(void) {
  has_key = pthread_key_create(&ending_key, disown_all) == 0;
}

bool weft_owner_claim(weft_owner *owner) {
  pthread_once(&once, make_key);
  if (!has_key || pthread_setspecific(ending_key, &claims) != 0) {
    return false;
  }
  atomic_store_explicit(&owner->id, weft_thread_id(), memory_order_relaxed);
  owner->next = claims;
  owner->link = &claims;
  if (claims) {
    claims->link = &owner->next;
  }
  claims = owner;
  return true;
}

void weft_owner_release(weft_owner *owner) {
  if (!owner->link) {
    return;
  }
  *owner->link = owner->next;
  if (owner->next) {
    owner->next->link = owner->link;
  }
  owner->link = NULL;
  if (!claims) {
    (void)pthread_setspecific(ending_key, NULL); /* the library may be unloaded now */
  }
}

#else

uintptr_t weft_thread_id(void) {
  static _Atomic uintptr_t last;
  static _Thread_local uintptr_t id;
  if (id == 0) {
    id = atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
  }
  return id;
}

bool weft_owner_claim(weft_owner *owner) {
  atomic_store_explicit(&owner->id, weft_thread_id(), memory_order_relaxed);
  return true;
}

void weft_owner_release(weft_owner *owner) {
  (void)owner;
}

#endif
