std = "luajit"
max_line_length = 100
self = false -- a method may ignore its receiver
exclude_files = { "build*/", ".tools/" }

files["tests"] = { std = "+busted" }
files["**/*_spec.lua"] = { std = "+busted" }
files["**/love"] = { globals = { "love" } }
-- Annotations are declarations with empty bodies, and some of their lines cannot be broken.
files["bindings/lua/meta"] = { unused_args = false, max_comment_line_length = false }
