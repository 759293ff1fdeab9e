-- `weft check --portable`: finds what may round differently on another machine.
--
-- It reads source and not bytecode, since LuaJIT works out `10 ^ 0.3` while it parses.

local tokens_of = require("weft.cli.tokens")
---@type any
local util = require("jit.util")

local attach = rawget(jit, "attach")

local portable = {}

-- The functions of `math` that come from the C library, and what can take their place.
local INSTEAD = {
  sin = "weft.math.sin",
  cos = "weft.math.cos",
  atan2 = "weft.math.atan2",
  exp = "weft.math.exp",
  log = "weft.math.log",
  pow = "weft.math.pow",
  tan = "weft.math.sin(x) / weft.math.cos(x)",
  atan = "weft.math.atan2(x, 1)",
  asin = "weft.math.atan2(x, math.sqrt(1 - x * x))",
  acos = "weft.math.atan2(math.sqrt(1 - x * x), x)",
  log10 = "weft.math.log(x) / weft.math.log(10)",
  sinh = "a formula with weft.math.exp",
  cosh = "a formula with weft.math.exp",
  tanh = "a formula with weft.math.exp",
}
local DIFFERS = "%s may round differently on another machine; use %s"
local WHOLE = "the math library is used as a whole, so its calls cannot be checked; "
  .. "name each function, as in math.floor"
local NATIVE = "C code cannot be checked; it must use weft/math.h in place of the C library's "
  .. "functions, and be compiled with -ffp-contract=off"

local OPENS = { ["do"] = true, ["function"] = true, ["if"] = true, ["repeat"] = true }
local CLOSES = { ["end"] = true, ["until"] = true }

--- Gives the text of the token that is `offset` after the present one, or "".
---@alias weft.cli.Nearby fun(offset: integer): string

-- Every C library gets a power right if a double holds it exactly, as in 2 ^ -31 and 10 ^ 6.
---@param near weft.cli.Nearby
local function is_exact_power(near)
  local is_negative = near(1) == "-"
  local base, exponent = near(-1):match("^%d+$"), near(is_negative and 2 or 1):match("^%d+$")
  if not (base and exponent) or near(is_negative and 3 or 2) == "^" then
    return false
  end
  return base == "2" or (not is_negative and tonumber(base) ^ tonumber(exponent) < 2 ^ 53)
end

-- The present token is the last of an expression that gives the math library, and `first` is the
-- offset of its first.
---@param near weft.cli.Nearby
local function judge_math(near, first)
  if near(1) == "." then
    return INSTEAD[near(2)] and DIFFERS:format("math." .. near(2), INSTEAD[near(2)])
  end
  local keeps_its_name = near(first - 2) == "math" and near(first - 1) == "="
  return near(1) ~= "=" and not keeps_its_name and WHOLE
end

---@param near weft.cli.Nearby
---@param is_hidden boolean the name `math` stands for weft.math here
---@return string|false|nil warning
local function judge(near, is_hidden)
  local text, is_field = near(0), near(-1) == "." or near(-1) == ":"
  if text == "^" and not is_exact_power(near) then
    return DIFFERS:format("the operator ^", "x * x, math.sqrt, math.ldexp or weft.math.pow")
  elseif text == "native" and (near(-2) == "weft" and is_field) then
    return NATIVE
  elseif text == "math" and is_field then
    return near(-2) == "_G" and judge_math(near, -2)
  elseif text == "math" then
    return not is_hidden and judge_math(near, 0)
  elseif text == ")" and near(-3) == "require" and near(-1):find("^.math.$") then
    return judge_math(near, -3)
  end
  return near(-1) == "require" and text:find("^['\"]math.$") and judge_math(near, -1)
end

local function check_source(path, source, warnings)
  local tokens, index, said = tokens_of(source), 0, {}
  local function near(offset)
    return tokens[index + offset] and tokens[index + offset].text or ""
  end
  -- The depth of blocks, and the depth at which `local math = weft.math` was declared.
  local depth, hidden_at = 0, math.huge
  while tokens[index + 1] do
    index = index + 1
    depth = depth + (OPENS[near(0)] and 1 or CLOSES[near(0)] and -1 or 0)
    hidden_at = hidden_at <= depth and hidden_at or math.huge
    if
      near(0) == "local" and near(1) .. near(2) .. near(3) .. near(4) .. near(5) == "math=weft.math"
    then
      hidden_at = math.min(hidden_at, depth)
    end
    local problem = judge(near, hidden_at <= depth)
    local warning = problem and ("%s:%d: %s"):format(path, tokens[index].line, problem)
    if warning and not said[warning] then
      said[warning], warnings[#warnings + 1] = true, warning
    end
  end
end

--- Calls `run`, and adds to the list that it returns the warnings about each file that it ran.
---@param run fun(): string[]
---@return string[] warnings
function portable.check(run)
  local paths, is_listed = {}, {}
  local function on_compiled(prototype)
    local path = util.funcinfo(prototype).source:match("^@(.*)")
    if path and not is_listed[path] then
      is_listed[path], paths[#paths + 1] = true, path
    end
  end
  attach(on_compiled, "bc")
  local warnings = run()
  attach(on_compiled)
  for _, path in ipairs(paths) do
    local file = io.open(path, "rb")
    local source = file and file:read("*a")
    if file then
      file:close()
    end
    if source and load(source, "=", "t") then
      check_source(path, source, warnings)
    else
      warnings[#warnings + 1] = path .. ": this is no file of Lua source, so it cannot be checked"
    end
  end
  return warnings
end

return portable
