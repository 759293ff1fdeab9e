-- The shared libraries of weft.native.
--
-- A script gets a private copy of the file, so that a compiler can overwrite that while the copy
-- runs. No version is ever unloaded, since a handle may be kept anywhere.

local C = require("weft.core")
local errors = require("weft.errors")
local ffi = require("ffi")

local libraries = {}

---@class weft.Library
---@field path string
---@field pointer any the weft_library
---@field bytes? string the file as it was then, if a script asked for it

---@type table<string, weft.Library> the latest version, by path
local latest = {}

--- While scripts load, it watches a library's file and gives its bytes.
---@type (fun(path: string): string?)?
local reader
---@type weft.Library[] those that the scripts have asked for
local asked = {}

local function number_at(bytes, offset, size)
  local number = 0
  for index = offset + size, offset + 1, -1 do
    number = number * 256 + (bytes:byte(index) or 0)
  end
  return number
end

-- The end of the last of the pieces that a table of the file lists.
local function end_of_pieces(bytes, first, stride, count, offset, length, size)
  local stop = first + stride * count
  for index = 0, stop <= #bytes and count - 1 or -1 do
    local entry = first + index * stride
    local ends = number_at(bytes, entry + offset, size) + number_at(bytes, entry + length, size)
    stop = math.max(stop, ends)
  end
  return stop
end

local function end_of_elf(bytes)
  local word = bytes:byte(5) == 2 and 8 or 4
  local function half(index)
    return number_at(bytes, 30 + 3 * word + 2 * index, 2)
  end
  local segments, sections =
    number_at(bytes, 24 + word, word), number_at(bytes, 24 + 2 * word, word)
  local stop = end_of_pieces(bytes, segments, half(0), half(1), word, 4 * word, word)
  return math.max(stop, sections + half(2) * half(3))
end

local function end_of_pe(bytes)
  local header = number_at(bytes, 60, 4)
  local sections = header + 24 + number_at(bytes, header + 20, 2)
  return end_of_pieces(bytes, sections, 40, number_at(bytes, header + 6, 2), 20, 16, 4)
end

--- Whether a linker is still at work on the file, or it was cut short. Running such a library would
--- end the process. A linker may write the header last.
---@param bytes string
---@return boolean
function libraries.is_unfinished(bytes)
  local is_little_elf = bytes:sub(1, 4) == "\127ELF" and bytes:byte(6) == 1
  local stop = is_little_elf and end_of_elf(bytes) or bytes:sub(1, 2) == "MZ" and end_of_pe(bytes)
  return #bytes < math.max(stop or 0, 64) or number_at(bytes, 0, 4) == 0
end

local function open(path, bytes, tried)
  if bytes and libraries.is_unfinished(bytes) then
    errors.fail('cannot load library "%s": the file is incomplete', path)
  end
  ---@type any
  local opened = ffi.new("weft_library *[1]")
  -- A library that the program has itself must share its variables with that.
  local is_loaded = C.weft_library_is_loaded(path)
  local is_first = not (latest[path] and latest[path].bytes)
  local status = bytes
    and not (is_first and is_loaded)
    and C.weft_library_open_copy(path, bytes, #bytes, opened)
  -- An installed library is in a folder that takes no copy.
  if not status or (status ~= 0 and is_first) then
    status = C.weft_library_open(path, opened)
  end
  if status ~= 0 and tried then
    local text =
      "%s; nor is it on package.cpath:%s\nbuild or install it, and name its folder in LUA_CPATH"
    errors.raise(status, text, errors.last(), (tried:gsub("^%s*", "\n\t")))
  end
  errors.check(status)
  return { path = path, pointer = opened[0], bytes = bytes }
end

--- The library at a path. For a script that is loading it is the file as it is now.
---@param path string
---@param tried? string where else it was looked for
---@return weft.Library
function libraries.get(path, tried)
  local known = latest[path]
  local bytes = reader and path:find("[/\\]") and reader(path) or nil
  if not known or (bytes and bytes ~= known.bytes) then
    latest[path] = open(path, bytes, tried)
  end
  if reader and asked[#asked] ~= latest[path] then
    asked[#asked + 1] = latest[path]
  end
  return latest[path]
end

--- Sets what reads the files, or nil once the scripts have loaded.
---@param read? fun(path: string): string?
---@param list? weft.Library[] gets the libraries that are asked for
---@return (fun(path: string): string?)? read what was set before, as is the next
---@return weft.Library[] list
function libraries.read_with(read, list)
  local former_reader, former_list = reader, asked
  reader, asked = read, list or {}
  return former_reader, former_list
end

local EXPECTED_TYPE = ffi.typeof("bool (*)(uint32_t, weft_type_desc *)")

--- Raises if the world declares a type otherwise than the library's WEFT_EXPECT_TYPES has it.
---@param library weft.Library
---@param world any a weft_world
function libraries.check(library, world)
  ---@type any, any
  local found, desc = ffi.new("weft_symbol[1]"), ffi.new("weft_type_desc")
  if C.weft_library_find(library.pointer, "weft_expected_type", found) ~= 0 then
    return
  end
  local index, expected_type = 0, ffi.cast(EXPECTED_TYPE, found[0])
  while expected_type(index, desc) do
    if C.weft_type_check(world, desc) ~= 0 then
      errors.fail('the library "%s" was built for other types: %s', library.path, errors.last())
    end
    index = index + 1
  end
end

jit.off(true, true)

return libraries
