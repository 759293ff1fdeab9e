-- Rows that expire with the call that they were given to, for `debug = true`.
--
-- A row is only an address, so one that is kept may later show another entity. Here a script gets a
-- stand-in for it. That refers to the same memory, so the FFI sees no difference, but it has no
-- members: each access goes through a metamethod, which checks the lease and then asks the row.

local classes = require("weft.data.classes")
local errors = require("weft.errors")
local ffi = require("ffi")
local members = require("weft.data.members")
local rows = require("weft.data.rows")
local show = require("weft.data.show")
local text = require("weft.data.text")
local type_table = require("weft.luajit.type_table")
local views = require("weft.data.views")

local leases = {}

--- One call.
---@class weft.Lease
---@field marker any stops being live when the body ends, also by an error
---@field is_over? boolean
---@field stand_ins table<any, any> by row, so that one row stays one object

--- By stand-in.
---@type table<any, { row: any, lease: weft.Lease }>
local loans = setmetatable({}, { __mode = "k" })
local WEAK_VALUES = { __mode = "v" }

local EXPIRED = "this row of %s is used after the call that it was given to, and may be another "
  .. "entity's by now; keep a copy of its values, or ask for it again"

local function open_loan(stand_in, shape)
  local loan = loans[stand_in]
  if not loan or loan.lease.is_over or loan.lease.marker["#live"] == 0 then
    errors.fail(EXPIRED, shape.label)
  end
  return loan
end

local function assign(row, key, value)
  row[key] = value
end

local stand_in_for

local function new_metatable(shape)
  local metatable = { __pairs = members.elements }
  function metatable.__index(stand_in, key)
    if key == "#shape" then
      return shape
    end
    local loan = open_loan(stand_in, shape)
    local value = loan.row[key]
    if shape.kind == "list" and type(value) == "function" then
      return function(list, ...)
        return value(loans[list] and open_loan(list, shape).row or list, ...)
      end
    end
    -- A class may give cdata of its own.
    local is_part = key ~= "#address" and key ~= "#to write" and errors.ask(value, "#shape")
    return is_part and stand_in_for(value, loan.lease) or value
  end
  function metatable.__newindex(stand_in, key, value)
    local row = open_loan(stand_in, shape).row
    if shape.kind == "struct" and shape.by_name[key] and not row["#writable"] then
      rows.refuse_write(shape)
    end
    local done, problem = pcall(assign, row, key, value)
    if not done then
      -- The FFI's own messages have the place of `assign`, and need the script's.
      local bare = type(problem) == "string" and problem:match("^%[weft/.-%]:%d+: (.*)")
      error(bare or problem, bare and 2 or 0)
    end
  end
  function metatable.__tostring(stand_in)
    return shape.kind == "struct" and show(shape, stand_in)
      or tostring(open_loan(stand_in, shape).row)
  end
  if shape.kind == "struct" then
    metatable.__pairs = members.fields(shape)
    classes.extend(metatable, shape)
  else
    metatable.__ipairs = members.elements
    function metatable.__len(stand_in)
      return shape.length or #open_loan(stand_in, shape).row
    end
  end
  if shape.is_text then
    metatable.__eq, metatable.__concat = text.equal, text.concatenate
  end
  return metatable
end

local pointer_to_stand_in = rows.derive("lease", function(shape)
  local ctype = rows.struct(shape, "of " .. shape.label, "uint8_t $[$];", "#bytes", shape.size)
  return type_table.typeof("$ *", ffi.metatype(ctype, new_metatable(shape)))
end)

function stand_in_for(row, lease)
  if type(row) ~= "cdata" or tonumber(row) then
    return row
  end
  local stand_in = lease.stand_ins[row]
  if not stand_in then
    stand_in = ffi.cast(pointer_to_stand_in(row["#shape"], true, true), row["#address"])[0]
    lease.stand_ins[row], loans[stand_in] = stand_in, { row = row, lease = lease }
  end
  return stand_in
end

--- The row behind a stand-in, which may have expired.
---@param stand_in any
---@return any
function leases.row_of(stand_in)
  return loans[stand_in].row
end

--- Hands out the rows of one body, or of one of the owner's loops.
---@class weft.Lender
---@field lend fun(row: any): any gives a stand-in for a row, and a scalar or nil as it is
---@field expire fun() ends a call. The last needs none, since its rows expire with the slot's views

---@param slot any a weft_lua_slot
---@return weft.Lender
function leases.lender(slot)
  local marker, lease, lender = views.marker(), nil, {}
  function lender.expire()
    if lease then
      lease.is_over = true
      lease = nil
    end
  end
  function lender.lend(row)
    if marker["#live"] == 0 then
      lender.expire()
      views.open(marker, nil, 0, slot)
    end
    lease = lease or { marker = marker, stand_ins = setmetatable({}, WEAK_VALUES) }
    return (stand_in_for(row, lease))
  end
  return lender
end

-- Compiled code may take two references to one address for the same object.
jit.off(true, true)

return leases
