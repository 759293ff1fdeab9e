/* The shared library that os_test.c loads. */
#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

EXPORTED int plugin_triple(int value);

int plugin_triple(int value) {
  return value * 3;
}
