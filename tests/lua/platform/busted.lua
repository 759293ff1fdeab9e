-- Runs busted on another target. Its C modules for the clock and the terminal are not built there,
-- and it needs little of them.

package.preload["system.core"] = function()
  return { gettime = os.time, monotime = os.clock }
end
package.preload["term.core"] = function()
  return {
    isatty = function()
      return false
    end,
  }
end

require("busted.runner")({ standalone = false })
