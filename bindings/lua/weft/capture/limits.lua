-- What one update may reach. docs/captures.md states the same numbers.
return {
  depth = 200, -- tables and functions between a body and a value
  values = 1000000, -- table entries
  string_bytes = 64 * 1024 * 1024, -- of one string
  advised_values = 10000, -- comparing more than this on each tick earns a warning
}
