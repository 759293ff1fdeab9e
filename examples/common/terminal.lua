-- Draws pictures in a terminal, two pixels to a character.

local ffi = require("ffi")

ffi.cdef([[
  int isatty(int descriptor);
  int ioctl(int descriptor, unsigned long request, ...);
]])

local STANDARD_OUTPUT = 1
local TIOCGWINSZ = ffi.os == "Linux" and 0x5413 or 0x40087468
local HIDE_CURSOR, SHOW_CURSOR, HOME, PLAIN = "\27[?25l", "\27[?25h", "\27[H", "\27[0m"
local ERASE_LINE, ERASE_BELOW = "\27[K", "\27[J"
-- An upper half block, with the upper pixel as its colour and the lower one behind it.
local PIXEL_PAIR = "\27[38;2;%d;%d;%d;48;2;%d;%d;%dm▀"

local terminal = {}

---@return boolean
function terminal.is_present()
  -- Neither Windows nor a program that is linked statically lets the FFI find both functions.
  local can_ask = pcall(function()
    return ffi.C.isatty, ffi.C.ioctl
  end)
  return can_ask and os.getenv("TERM") ~= "dumb" and ffi.C.isatty(STANDARD_OUTPUT) == 1
end

local window = ffi.new("unsigned short[4]")

---@return integer columns
---@return integer rows
function terminal.size()
  if ffi.C.ioctl(STANDARD_OUTPUT, TIOCGWINSZ, window) ~= 0 or window[0] == 0 or window[1] == 0 then
    return 80, 24
  end
  return window[1], window[0]
end

--- Scrolls what is on the screen out of the way.
function terminal.open()
  io.stdout:write(("\n"):rep(select(2, terminal.size())))
end

--- The cursor is hidden only while a frame is written, so no way of ending leaves it hidden.
---@param image examples.Image
---@param caption string
function terminal.draw(image, caption)
  local bytes, stride, parts = image:develop(), image.width * 3, { HIDE_CURSOR, HOME }
  for y = 0, image.height - 2, 2 do
    for at = y * stride, (y + 1) * stride - 1, 3 do
      local top, bottom = bytes + at, bytes + at + stride
      parts[#parts + 1] = PIXEL_PAIR:format(top[0], top[1], top[2], bottom[0], bottom[1], bottom[2])
    end
    parts[#parts + 1] = PLAIN .. ERASE_LINE .. "\n"
  end
  parts[#parts + 1] = caption:sub(1, terminal.size() - 1) .. ERASE_BELOW .. SHOW_CURSOR
  io.stdout:write(table.concat(parts))
  io.stdout:flush()
end

--- Leaves the last picture and takes its caption away. A signal may have cut that frame short.
function terminal.close()
  io.stdout:write(PLAIN, SHOW_CURSOR, "\r", ERASE_BELOW)
end

return terminal
