# MinGW-w64 for 64-bit Windows. The tests run under Wine.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)
# So that a DLL needs none of the compiler's beside it.
set(CMAKE_SHARED_LINKER_FLAGS_INIT -static-libgcc)
