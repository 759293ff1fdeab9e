-- Writes PNG files with libpng's simplified API.

local ffi = require("ffi")

ffi.cdef([[
  int png_image_write_to_file(void *image, const char *file, int convert_to_8_bit,
                              const void *buffer, int32_t row_stride, const void *colormap);
]])

-- libpng's png_image. It has no name here, so that a reload may declare it again.
local Header = ffi.typeof([[struct {
  void *opaque;
  uint32_t version, width, height, format, flags, colormap_entries, warning_or_error;
  char message[64];
}]])
local PNG_IMAGE_VERSION, PNG_FORMAT_RGB = 1, 2

local png = {}

--- The names under which the library is looked for.
png.libraries = { "libpng16.so.16", "png16", "libpng16.dll", "png" }

local function load_library()
  for _, name in ipairs(png.libraries) do
    local found, library = pcall(ffi.load, name)
    if found then
      return library
    end
  end
  error("--png needs libpng 1.6, which was not found; on Debian, install libpng16-16", 0)
end

--- Loads libpng at once, so that a long run does not end without its picture.
---@param path string
---@return fun(image: examples.Image) write
function png.writer(path)
  local library = load_library()
  return function(image)
    local header = Header()
    header.version, header.format = PNG_IMAGE_VERSION, PNG_FORMAT_RGB
    header.width, header.height = image.width, image.height
    if library.png_image_write_to_file(header, path, 0, image:develop(), 0, nil) == 0 then
      error(("cannot write %s: %s"):format(path, ffi.string(header.message)), 0)
    end
  end
end

return png
