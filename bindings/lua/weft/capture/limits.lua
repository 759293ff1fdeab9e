-- What the bodies of one sender may reach. docs/limits.md states the same numbers.
return {
  values = 1000000, -- table entries
  cdata_bytes_per_value = 16,
  string_bytes = 64 * 1024 * 1024, -- of one string
  advised_values = 10000, -- comparing more than this on each tick earns a warning
}
