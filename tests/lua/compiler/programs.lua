-- Makes random scenes, and random bodies for them over all that the compiler takes. It adds to the
-- generator of the JIT's tests, and draws its awkward values from that.

local ffi = require("ffi")
local generator = require("tests.lua.luajit.generator")

local programs = {}

local Program = setmetatable({}, { __index = getmetatable(generator.new(1)) })
Program.__index = Program

local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do
    list[#list + 1] = word
  end
  return list
end

local TYPES = words([[float float float float double double double int32_t int32_t uint32_t int16_t
  uint16_t int8_t uint8_t char bool enum int64_t uint64_t weft_ref]])

programs.TYPES = TYPES

function programs.spell(ctype)
  return ctype == "enum" and "enum { idle, slow, fast }" or ctype
end

local function class_of(ctype)
  return ctype == "bool" and "flag"
    or ctype == "enum" and "mode"
    or ctype:find("64") and "wide"
    or (ctype:find("int") or ctype == "char") and "whole"
    or "real"
end

--- A list of fields, and the paths to their scalars by class.
function Program:layout()
  local layout =
    { text = "", fields = {}, real = {}, whole = {}, wide = {}, flag = {}, mode = {}, arrays = {} }
  local same = self:draw(3) == 1 and self:pick(TYPES)
  for index = 1, self:pick({ 1, 1, 2, 2, 3, 4, 5, 7, 14 }) do
    local field = { name = "f" .. index, ctype = same or self:pick(TYPES), form = self:draw(10) }
    local paths, class = { field.name }, class_of(field.ctype)
    if field.form == 1 then
      layout.text = layout.text .. ("%s %s[3];"):format(programs.spell(field.ctype), field.name)
      paths = { field.name .. "[0]", field.name .. "[2]" }
      layout.arrays[#layout.arrays + 1] = (class == "real" or class == "whole") and field.name
        or nil
    elseif field.form == 2 then
      layout.text = layout.text .. ("Two_%s %s;"):format(field.ctype, field.name)
      paths = { field.name .. ".x", field.name .. ".y" }
    else
      layout.text = layout.text .. ("%s %s;"):format(programs.spell(field.ctype), field.name)
    end
    layout.fields[index] = field
    for _, path in ipairs(paths) do
      table.insert(layout[class], path)
    end
  end
  return layout
end

function Program:scalar(ctype, is_tame)
  local class = class_of(ctype)
  if class == "flag" then
    return self:draw(2) == 1
  elseif class == "mode" then
    return self:pick({ "idle", "slow", "fast" })
  elseif class == "wide" then
    return ffi.new("int64_t", self:whole()) * self:pick({ 1, 2 ^ 32 - 5 }) + self:whole()
  elseif is_tame and self:draw(8) > 1 then
    return (self:draw(2001) - 1001) / (class == "real" and 37 or 10)
  end
  return class == "real" and self:real() or self:whole()
end

function Program:row(layout, is_tame)
  local row = {}
  for _, field in ipairs(layout.fields) do
    local x, y, z =
      self:scalar(field.ctype, is_tame), self:scalar(field.ctype), self:scalar(field.ctype)
    row[field.name] = ({ { x, y, z }, { x = x, y = y }, x })[math.min(field.form, 3)]
  end
  return row
end

--- Layouts, and the entities of a few clusters.
function programs.scene(seed)
  local self = setmetatable(generator.new(seed), Program)
  local scene = { A = self:layout(), B = self:layout(), C = self:layout(), rows = {} }
  scene.has_grid, scene.wraps, scene.checks = self:draw(3) == 1, self:draw(2) == 1, self:draw(5) > 1
  local is_tame, is_large = self:draw(3) > 1, not scene.has_grid and self:draw(24) == 1
  for group = 1, 3 do
    local size = is_large and group == 1 and math.min(self:draw(1200), 1024) or self:draw(17)
    for _ = 1, size do
      scene.rows[#scene.rows + 1] = {
        group = group,
        A = self:row(scene.A, is_tame),
        B = self:row(scene.B, is_tame),
        C = group > 1 and self:row(scene.C, is_tame),
        At = { x = self:draw(160) / 4 - 2, y = self:draw(160) / 4 - 2 },
        link = self:draw(#scene.rows + 2),
      }
    end
  end
  return scene
end

-- Fills each $name with what the method of that name gives.
function Program:fill(template, depth)
  return (
    template:gsub("%$([%a_]+)", function(name)
      return self[name](self, (depth or 1) - 1)
    end)
  )
end

-- Picks a template that the present place allows. What it needs comes before a "|".
function Program:choose(templates, depth)
  while true do
    local template = self:pick(templates)
    local needs, text = template:match("^([%a ]*)|(.*)$")
    local is_allowed = true
    for need in (needs or ""):gmatch("%a+") do
      is_allowed = is_allowed and self.has[need]
    end
    if is_allowed then
      return self:fill(text or template, depth)
    end
  end
end

local function lines(text)
  local list = {}
  for line in text:gsub("\n    +", " "):gmatch("%s*([^\n]+)") do
    local times, rest = line:match("^(%d+)x (.*)")
    for _ = 1, tonumber(times or 1) do
      list[#list + 1] = rest or line:match("%S.*")
    end
  end
  return list
end

local CONSTANTS = words([[0 1 2 3 7 (-1) (-2) 0.5 2.5 (-0.75) 255 65536 2147483647 3e9 1e19 0.1 gain
  gain minus_zero tuning.rate tuning.limits[2] math.pi math.huge]])

function Program:field(class, row)
  row = row or self:pick({ "a", "b", "b" })
  local paths = self.has.rows and self.scene[row == "a" and "A" or row == "b" and "B" or "C"][class]
  return paths and paths[1] and row .. "." .. self:pick(paths)
end

function Program:leaf()
  local kind = self:draw(10)
  return kind <= 4 and self.locals[1] and self:pick(self.locals)
    or kind >= 3 and self:field(self:pick({ "real", "whole" }))
    or kind >= 6 and (self:field("real") or self:field("whole") or self.locals[1])
    or self:pick(CONSTANTS)
end

local NUMBERS = lines([[
  8x $leaf
  4x ($number + $number)
  4x ($number - $number)
  4x ($number * $number)
  2x ($number / $number)
  ($number % $number)
  ($number ^ $leaf)
  (- $number)
  3x $unary($number)
  3x $binary($number, $number)
  2x bit.$bitwise($number, $number)
  math.max($leaf, $leaf, $leaf)
  select(2, math.modf($small / 3))
  2x ($condition and $number or $number)
  ($maybe or $number)
  tonumber($wide)
  (curve[$small % 12 + 1] or -1)
  kinds[$small % 3 + 1].speed
  speeds[$text]
  $vector.x
  $vector:length()
  ($vector:dot($vector))
  helpers|(helper($number, $number))
  helpers|select(2, helper($leaf, $number))
  ctx|ctx.dt
  ctx|(ctx.tick + ctx.chunk_index + (ctx.cell_x or -5))
  ctx|ctx:read(T.Config).$config
  ctx|ctx:read(T.Table)[$index]
  ctx|ctx:read(T.Bytes)[$index]
  ctx draws|ctx:random()
  ctx draws|math.random(-3, $small)
  ctx shared|ctx:write(T.$buffer)[$index]
  ctx shared|ctx:write(T.Pairs)[$index].$pair
  rows|$item
  rows|(c and $optional or 4)
  rows|(entity % 1000 + ctx:target(entity, T.Likes) % 7)
  rows|$other
  rows|(at:squared() + at.half + (at * $leaf).y)
  rows|(ctx:has(link.to, T.C) and 1 or ctx:alive(link.to) and 2 or ctx:parent(entity))
  batch shared|$another
  counter|ctx:read(T.Table)[(i + 3) % 16]
  chunk|ctx:read(T.Table)[i + 1]
]])

local function one_of(text)
  local list = words(text)
  return function(self)
    return self:pick(list)
  end
end

Program.unary =
  one_of([[math.floor math.floor math.ceil math.abs math.abs math.sqrt math.sqrt math.sin
  portable.sin portable.log math.exp math.log math.atan math.deg bit.tobit bit.bnot bit.bswap]])
Program.binary =
  one_of("math.min math.max math.min math.max min max math.atan2 math.fmod portable.pow")
Program.bitwise = one_of("band bor bxor lshift rshift arshift rol ror")
Program.comparison = one_of("< <= > >= == ~=")
Program.config, Program.pair = one_of("f d i u"), one_of("x n")
Program.buffer, Program.step = one_of("Sums Counts Exact"), one_of("+ + - *")

function Program:number(depth)
  return depth > 0 and self:choose(NUMBERS, depth) or self:leaf()
end

--- A whole number from 0 to 63.
function Program:small(depth)
  return self:fill("bit.band($number, 63)", depth + 1)
end

--- An index into 16 items, which is now and then out of bounds, if the world checks that.
function Program:index(depth)
  local kind = self:draw(60)
  local rest = kind == 1 and self.scene.checks and ""
    or kind < 10 and " % 15 + 0.75"
    or kind < 20 and " % 2"
    or " % 16"
  return kind > 54 and tostring(kind - 55) or self:small(depth) .. rest
end

function Program:item(depth)
  local row = self:pick({ "a", "b" })
  local arrays = self.scene[row:upper()].arrays
  local is_allowed = arrays[1] and (row == "a" or self.has.shared and not self.has.loops)
  return is_allowed and ("%s.%s[%s %% 3]"):format(row, self:pick(arrays), self:small(depth))
    or self:leaf()
end

function Program:optional()
  return self:field("real", "c") or self:field("whole", "c") or "1"
end

function Program:other()
  local field = self:field("real", "a") or self:field("whole", "a")
  local text = self:draw(40) == 1 and "ctx:get(link.to, T.A)%s" or "(ctx:get(link.to, T.A) or a)%s"
  return field and text:format(field:sub(2)) or "2"
end

function Program:another(depth)
  local field = not self.has.loops and (self:field("real", "b") or self:field("whole", "b"))
  return field and ("bs[%s %% n]%s"):format(self:small(depth), field:sub(2)) or "3"
end

function Program:wide(depth)
  local field = self:field("wide")
  local kind = field and self:draw(4)
  return not field and self:leaf()
    or kind == 1 and ("(%s %s %s)"):format(
      field,
      self:step(),
      self:field("wide") or self:small(depth)
    )
    or kind == 2 and ("(-%s + %s)"):format(field, self:small(depth))
    or field
end

local CONDITIONS = lines([[
  8x $number $comparison $number
  3x $small % 3 == 0
  2x ($condition and $condition)
  2x ($condition or $condition)
  not ($condition)
  $flag
  enabled
  $wide $comparison $small
  $text == "slow"
  (($condition) == ($condition))
  $maybe ~= nil
  $vector == $vector
  $vector <= $vector
  rows|not c
]])

function Program:condition(depth)
  return depth >= 0 and "(" .. self:choose(CONDITIONS, depth + 1 - self:draw(2) % 2) .. ")"
    or self:fill("($leaf < $leaf)")
end

function Program:flag()
  return self:field("flag") or "enabled"
end

function Program:maybe(depth)
  return self.maybes[1] and self:pick(self.maybes)
    or self:fill("($condition and $leaf or nil)", depth)
end

function Program:text(depth)
  return self:draw(2) == 1 and self:field("mode")
    or self:fill('($condition and "slow" or $condition and "fast" or tuning.mode)', depth)
end

local VECTORS = lines([[
  3x vec($number, $number)
  ($vector + $vector)
  ($vector * $number)
  (-$vector)
  ($condition and $vector or $vector)
  origin
]])

function Program:vector(depth)
  if self.vectors[1] and self:draw(2) == 1 then
    return self:pick(self.vectors)
  end
  return depth > 0 and self:choose(VECTORS, depth) or self:fill("vec($leaf, $leaf)")
end

-- Most of these fit an integer field, so that the rows do not go back to Lua.
function Program:fitting(depth)
  return self:fill(
    self:pick({ "bit.tobit($number)", "$small / 4 - 7", "$small * 1e9", "$number" }),
    depth + 1
  )
end

function Program:store(depth)
  local class = self:pick({ "real", "real", "real", "whole", "whole", "flag", "wide", "mode" })
  local row = self:pick({ "b", "b", "b", "c" })
  local field = self:field(class, row)
  if not field then
    return self:fill(
      self.has.rows and "out.d = $number"
        or self.has.chunk and "outs[i] = $number"
        or "total = total + $number",
      depth + 2
    )
  end
  local value = ({
    real = "$number",
    whole = "$fitting",
    flag = "$condition",
    mode = "$text",
    wide = self:pick({ "$wide", "$fitting" }),
  })[class]
  return self:fill(
    (row == "c" and "if c then %s = %s end" or "%s = %s"):format(field, value),
    depth + 2
  )
end

function Program:declare(list, prefix, value)
  self.names = self.names + 1
  list[#list + 1] = prefix .. self.names
  return ("local %s = %s"):format(list[#list], value)
end

function Program:new_local()
  return self:declare(self.locals, "v", self:number(3))
end

function Program:new_maybe()
  return self:declare(self.maybes, "m", self:pick({ "nil", self:maybe(1) }))
end

function Program:new_vector()
  return self:declare(self.vectors, "w", self:vector(2))
end

function Program:variable()
  local name = self:pick(self.locals)
  return name:find("^v") and name or "v0"
end

function Program:maybe_variable()
  return self.maybes[1] and self:pick(self.maybes) or "local _"
end

function Program:vector_variable()
  return self.vectors[1] and self:pick(self.vectors) or "local _"
end

--- Statements in a scope of their own, with more locals and other things allowed.
function Program:scope(depth, names, changes)
  local outer =
    { locals = self.locals, maybes = self.maybes, vectors = self.vectors, has = self.has }
  self.locals, self.maybes = { unpack(self.locals) }, { unpack(self.maybes) }
  self.vectors, self.has =
    { unpack(self.vectors) }, setmetatable(changes or {}, { __index = self.has })
  for name in (names or ""):gmatch("%S+") do
    self.locals[#self.locals + 1] = name
  end
  local list = {}
  for index = 1, depth >= 3 and 4 + self:draw(4) or self:draw(3) do
    list[index] = self:statement(depth)
  end
  for key, value in pairs(outer) do
    self[key] = value
  end
  return table.concat(list, ";\n") .. ";\n"
end

function Program:block(depth)
  return self:scope(depth)
end

function Program:round(depth, names)
  return self:scope(depth, names or "k", { shared = false, inside = true, searches = false })
end

function Program:near(depth)
  return self:round(depth, "others[o].x others[o].y count o")
end

function Program:hit(depth)
  return self:round(depth, "dx dy there.x (found%7)")
end

function Program:event(depth)
  return self:round(depth, "event.x event.n")
end

local SIMPLE = lines([[
  10x $store
  4x $new_local
  $new_maybe
  $new_vector
  4x $variable = $number
  2x v0 = v0 $step $number
  $maybe_variable = $number
  $vector_variable = $vector
  box.x, box[1] = box.x + $number, box[2]
  box[2] = box[1] - $number
  helpers|v0, box.x = helper($number, $number)
  2x inside|if $condition then break end
  returns|if $small == 1 or $condition and $condition then return $results end
  faults|if $small == 7 then error("seven") end
  faults|assert($small ~= 9, "nine")
  faults|v0 = v0 + $maybe
  2x ctx shared|do local t, k = ctx:write(T.$buffer), $index;
    t[k] = t[k] $step $small - $fitting end
  ctx shared|ctx:write(T.$buffer)[$index] = $fitting
  ctx shared|do local p = ctx:write(T.Pairs)[$index]; p.x, p.n = math.max($number, p.x), p.n + 1 end
  ctx shared|ctx:write(T.Pairs)[$index] = { x = $number }
  ctx shared|do local r = ctx:write(T.Total); r.sum = r.sum + $number; r.count = r.count + 1 end
  ctx shared|do local r, x = ctx:write(T.Total), $number; if x > r.most then r.most = x end end
  2x counter shared|total = total + $number
  counter shared|most = math.max(most, $number)
  chunk shared|if $condition then outs[i] = outs[i] + $leaf end
  chunk shared|outs[i + 1] = outs[i] * 0.5
  batch shared|if i > 0 then outs[i - 1].d = $number end
  rows|out.pair = $vector
  rows|out.pair, v0 = at, out.pair.y
  ctx|ctx:emit(T.Ping, { x = $number, n = $small })
  ctx|ctx:defer("later", { x = $number })
  rows|if $condition and $condition then ctx:destroy(entity) end
  rows|if $condition then ctx:link(entity, T.Likes, link.to, { w = $number }) end
  rows|if $condition then ctx:unlink(entity, T.Likes) else ctx:set_enabled(link.to, not $flag) end
  rows|ctx:set(link.to, T.Out, { f = $number })
  rows|if $condition then ctx:remove(entity, T.C) else ctx:set(entity, T.Marked) end
  rows|if $small < 9 then ctx:spawn({ [T.A] = a, [T.Out] = { d = $number }, [T.Marked] = true }) end
  searches|do local e, d = ctx:nearest(T.near, at.x, at.y, $small / 4, entity);
    v0 = e and d + e % 9 or v0 end
]])

local COMPOUND = lines([[
  5x if $condition then $block end
  3x if $condition then $block else $block end
  2x if $condition then $block elseif $condition then $block else $block end
  loops|for k = 1, 3 do $round end
  loops|for k = 0, $small % 5 do $round end
  loops|for k = 2, tuning.count do $round end
  loops|for k = -($small % 2), 1.5, 0.75 do $round end
  loops|for k = $small % 4, 0, -1 do $round end
  loops|for k = 0, 9 do $round end
  loops|for _, k in ipairs(tuning.limits) do $round end
  loops|do local k = $small % 4; while k > 0 and ($condition or k > 1) do k = k - 1; $round end end
  loops|do local k = 0; repeat k = k + 1; $round until k > 2 or $condition end
  loops|for k = 0, $small % 3 do if $condition then goto continue end;
    do $round end ::continue:: end
  loops ctx|for event in ctx:events(T.News) do $event end
  2x loops searches|for count, others in ctx:neighbors(T.near) do
    for o = 0, count - 1 do $near end end
  3x loops searches|for there, found, dx, dy in
    ctx:within(T.near, at.x + $small % 3, at.y, $radius) do $hit end
]])

Program.radius = one_of("0 3 7.5 7.5 12 50 (entity%9)")

function Program:results(depth)
  return self.has.ctx and "" or self:fill("$number, $leaf", depth + 1)
end

function Program:statement(depth)
  return depth > 0 and self:draw(3) == 1 and self:choose(COMPOUND, depth) or self:choose(SIMPLE, 3)
end

local PRELUDE = [[
local T, portable = ..., require("weft").math
local min, max, gain, minus_zero, enabled = math.min, math.max, 1.5, -tonumber("0"), true
local tuning = { rate = 0.25, count = 4, limits = { 1, -2.5, 40 }, mode = "idle" }
local curve, speeds = { 3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8.5 }, { slow = 1, fast = 3, idle = 0 }
local kinds = { { speed = 1 }, { speed = 2.5 }, { speed = -4 } }
local Vec = {}
Vec.__index = Vec
local function vec(x, y) return setmetatable({ x = x, y = y }, Vec) end
function Vec.__add(a, b) return vec(a.x + b.x, a.y + b.y) end
function Vec.__mul(a, k) return vec(a.x * k, a.y * k) end
function Vec.__unm(a) return vec(-a.x, -a.y) end
function Vec.__eq(a, b) return a.x == b.x end
function Vec.__lt(a, b) return a.y < b.y end
function Vec:dot(other) return self.x * other.x + self.y * other.y end
function Vec:length() return math.sqrt(self:dot(self)) end
local origin = vec(1, -2)
local function change()
  gain, enabled, tuning.rate, curve[3], origin = -0.3, false, 7, -6, vec(5, 0.5)
  kinds[2] = { speed = 11 }
end
local function helper(p, q)
local v0, total, box = p, 0, { 1, 2, x = q }
$helper
return v0 + total, box.x
end
]]

local START = "local v0, box = 0.5, { 1, 2, x = 3 }\n"
local FINISH = "v0 + box.x + box[1]"

local BODIES = {
  each = "return function(ctx, a, b, c, out, at, link, entity)\n"
    .. START
    .. "$rows out.f = "
    .. FINISH,
  batch = [[
    return function(ctx, n, as, bs, cs, outs, ats, links, entities)
    local total, most = $before
    for i = 0, n - 1 do
    local a, b, c, out, at = as[i], bs[i], cs and cs[i], outs[i], ats[i]
    local link, entity = links[i], entities[i]
    ]] .. START .. "$rows out.f = " .. FINISH .. [[ end
    outs[0].d = total + most]],
  execute = [[
    return function(ctx)
    local outs, first, stop = ctx:write(T.Exact), ctx:slice(15)
    local total, most = $before
    for i = first, stop - 1 do
    ]] .. START .. "$rows total = total + (" .. FINISH .. [[) end
    ctx:write(T.Sums)[ctx.chunk_index] = total + most]],
}

function Program:helper()
  return self:scope(2, "p q", { returns = true, loops = self:draw(2) == 1 })
end

function Program:before()
  self.has = { ctx = true, shared = true, draws = self:draw(2) == 1, helpers = true }
  self.locals = {}
  local text = self:fill("$number, $number\n", 3) .. START
  self.locals = { "v0" }
  return text .. self:scope(1, "", { loops = true }) .. "most = most + v0"
end

function Program:rows()
  local kind = self.kind
  self.has = { ctx = true, helpers = true, shared = self:draw(2) == 1, loops = self:draw(3) > 1 }
  self.has[kind == "execute" and "chunk" or kind] = true
  self.has.rows, self.has.counter, self.has.returns =
    kind ~= "execute", kind ~= "each", kind == "each"
  self.has.draws, self.has.faults = self:draw(3) == 1, self:draw(8) == 1
  self.has.searches = self.has.rows and self.scene.has_grid
  return self:scope(3, kind ~= "each" and "i" or "")
end

--- The key of a body, and the source of a chunk that takes the types. That returns the body, and a
--- function that changes what it captures.
function programs.body(scene, seed)
  local self = setmetatable(generator.new(seed), Program)
  self.scene, self.names, self.has = scene, 0, {}
  self.locals, self.maybes, self.vectors = { "v0" }, {}, {}
  self.kind = self:pick({ "each", "each", "each", "each", "batch", "batch", "execute" })
  return self.kind, self:fill(PRELUDE .. BODIES[self.kind] .. "\nend, change")
end

jit.off(true, true)

return programs
