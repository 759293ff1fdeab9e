/* The linker puts this in place of weft_version. */
int __wrap_weft_version(void);

int __wrap_weft_version(void) {
  return 990102;
}
