-- The command line's grammar, and its help.

---@type fun(word: string, known: table): string?
local nearest = require("weft.cli.nearest")

local options = {}

options.HELP = [[
Usage:
  weft run SCRIPT [OPTION...] [-- ARGS]   run a game script
  weft check SCRIPT [OPTION...] [-- ARGS] load and build it, and print the warnings
  weft graph SCRIPT [-- ARGS]             print its systems as a Graphviz DOT graph
  weft verify SCRIPT --ticks N [OPTION...] [-- ARGS]
                                          run it in several ways, and say where they part
  weft dump FILE                          print a save as JSON
  weft diff FILE FILE                     list the differences between two saves
  weft --help | --version

Options of run:
  --ticks N          run N ticks as fast as possible; default: until Ctrl-C or world:quit()
  --rate HZ          ticks per second without --ticks; default: 60
  --dt S             seconds that each tick simulates; default: 1 / rate
  --threads N|auto   threads, the main one included; default: auto
  --seed N           seed of every random stream; default: 0
  --watch            reload the script and its modules when they are saved
  --inspect [PORT]   serve a page about the running game, and watch; default: a free port
  --paused           with --inspect, wait for the page before the first tick
  --debug            run parallel bodies in the main Lua VM, so that debuggers stop in them
  --unchecked        give Lua bodies raw pointers, without bounds checks
  --compile SET      vector code for parallel bodies: auto, avx2 or off; default: auto
  --hash             print the world's hash as the last line
  --stats            print where the time went
  --trace FILE       write Chrome trace JSON, which Perfetto opens
  --resume FILE      start from a save; --ticks counts from there
  --save FILE        write a save at the end, unless the run failed

Options of check:
  --portable         also warn of what may round differently on another machine
  --explain          say for each system whether its body is compiled, and if not, why
  --ir               the same, with the compiler's intermediate code

Options of verify: --ticks, --dt, --seed, and --threads for its run on several; default: 4

ARGS go to the script, as its third parameter.
Exit status: 0, 1 if something failed or differs, 2 for wrong usage.
]]

options.DEFAULT_RATE = 60

local MAX_THREADS, MAX_EXACT = 256, 2 ^ 53 - 1

local function whole(low, high)
  return function(text)
    local number = text:find("^%d+$") and tonumber(text)
    return number and number >= low and number <= high and number or nil
  end
end

local function real(low)
  return function(text)
    local top, bottom = text:match("^(%d+)/(%d+)$")
    local number = top and tonumber(top) / tonumber(bottom) or tonumber(text)
    return number and number >= low and number < math.huge and number or nil
  end
end

local FILE = {
  needs = "a file name",
  parse = function(text)
    return text ~= "" and not text:find("^%-%-") and text or nil
  end,
}

local RUN = {
  ticks = { needs = "a whole number", parse = whole(0, MAX_EXACT) },
  seed = { needs = "a whole number below 2^53", parse = whole(0, MAX_EXACT) },
  dt = { needs = "a number of seconds, such as 0.01 or 1/60", parse = real(0) },
  rate = { needs = "a number above 0", parse = real(1e-9) },
  threads = {
    needs = ("auto or a number from 1 to %d"):format(MAX_THREADS),
    parse = function(text)
      return text == "auto" and text or whole(1, MAX_THREADS)(text)
    end,
  },
  trace = FILE,
  resume = FILE,
  save = FILE,
  compile = {
    needs = "auto, avx2 or off",
    parse = function(text)
      return (text == "auto" or text == "avx2" or text == "off") and text or nil
    end,
  },
  inspect = { needs = "a port from 0 to 65535", parse = whole(0, 65535), default = 0 },
  paused = {},
  watch = {},
  debug = {},
  unchecked = {},
  hash = {},
  stats = {},
}
local CHECK = { portable = {}, explain = {}, ir = {} }
local VERIFY = { ticks = RUN.ticks, seed = RUN.seed, dt = RUN.dt, threads = RUN.threads }
local COMMANDS = { run = RUN, check = CHECK, graph = {}, verify = VERIFY, dump = {}, diff = {} }
local CHOICES = "run, check, graph, verify, dump or diff"
-- The others take a script.
local SAVES = { dump = { 1, "one file" }, diff = { 2, "two files" } }

local function suggestion(word, known, prefix)
  local best = nearest(word, known)
  return best and ("; did you mean %s%s?"):format(prefix, best)
end

---@return integer? used how many words the option took
---@return string? message
local function parse_option(parsed, word, following)
  local flag, value = word:match("^([^=]*)=(.*)$")
  flag = flag or word
  local name = flag:match("^%-%-(.*)")
  local option = COMMANDS[parsed.command][name]
  if not option and RUN[name] then
    return nil, ("%s is an option of weft run, not of weft %s"):format(flag, parsed.command)
  elseif not option then
    local hint = suggestion((flag:gsub("^%-+", "")), COMMANDS[parsed.command], "--")
    local own = "; the script's own go after --"
    return nil, ("unknown option %s%s"):format(flag, hint or (SAVES[parsed.command] and "" or own))
  elseif not option.parse then
    parsed[name] = true
    return not value and 1 or nil, flag .. " takes no value"
  elseif option.default and not value and not (following or ""):find("^%d+$") then
    parsed[name] = option.default
    return 1
  end
  local text = value or following
  parsed[name] = text and option.parse(text)
  if not parsed[name] then
    local given = text and (", not '%s'"):format(text) or ""
    return nil, ("%s needs %s%s"):format(flag, option.needs, given)
  end
  return value and 1 or 2
end

---@class weft.cli.Options
---@field command "run"|"check"|"graph"|"verify"|"dump"|"diff"|"help"|"version"
---@field words string[] the whole command line
---@field operands string[] the script, or the saves
---@field script string
---@field args string[]
---@field [string] any each option, by its name

---@param words string[]
---@return weft.cli.Options? options
---@return string? message
function options.parse(words)
  local command = words[1]
  for _, word in ipairs(words) do
    if word == "--" then
      break
    elseif word == "--help" or word == "-h" or command == "help" then
      return { command = "help", words = words, operands = {}, script = "", args = {} }
    elseif word == "--version" or command == "version" then
      return { command = "version", words = words, operands = {}, script = "", args = {} }
    end
  end
  if not command then
    return nil, "a command is missing: " .. CHOICES
  elseif not COMMANDS[command] then
    local hint = command:find("%.lua$") and ("; did you mean weft run %s?"):format(command)
      or suggestion(command, COMMANDS, "")
    return nil, ("unknown command '%s'%s"):format(command, hint or ("; use " .. CHOICES))
  end
  local parsed, index = { command = command, words = words, operands = {} }, 2
  while words[index] and words[index] ~= "--" do
    local word = words[index]
    if word:find("^%-.") then
      local used, message = parse_option(parsed, word, words[index + 1])
      if not used then
        return nil, message
      end
      index = index + used
    elseif parsed.script and not SAVES[command] then
      return nil, ("unexpected '%s' after the script; its own arguments go after --"):format(word)
    else
      parsed.script, parsed.operands[#parsed.operands + 1], index = word, word, index + 1
    end
  end
  if SAVES[command] and (#parsed.operands ~= SAVES[command][1] or words[index + 1]) then
    return nil, ("weft %s takes %s, as --save writes"):format(command, SAVES[command][2])
  elseif not parsed.script then
    return nil, ("weft %s needs a script"):format(command)
  elseif command == "verify" and not parsed.ticks then
    return nil, "weft verify needs --ticks N"
  elseif parsed.paused and not parsed.inspect then
    return nil, "--paused needs --inspect"
  end
  parsed.args = { unpack(words, index + 1) }
  return parsed
end

return options
