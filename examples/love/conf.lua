---@param config table
function love.conf(config)
  config.version = "11.4"
  config.identity = "weft-survivors"
  config.window.title = "Weft survivors"
  config.window.width, config.window.height = 1280, 720
  config.window.resizable = true
  config.modules.audio, config.modules.sound = false, false
end
