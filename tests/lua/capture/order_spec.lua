local general = require("tests.lua.support")
local support = require("tests.lua.capture.support")

local LISTS = [[
  local function by_pairs(object)
    local keys = {}
    for key in pairs(object) do keys[#keys + 1] = tostring(key) end
    return table.concat(keys, " ")
  end
  local function by_next(object)
    local keys = {}
    for key in next, object do keys[#keys + 1] = tostring(key) end
    return table.concat(keys, " ")
  end
]]

describe("in a worker, the order of keys", function()
  local MIXED =
    "{ zz = 1, b = 1, a = 1, [10] = 1, [2.5] = 1, [-1] = 1, 1, [true] = 1, [false] = 1 }"

  for _, list in ipairs({ "by_pairs", "by_next" }) do
    it("is sorted for a captured table and for the body's own, " .. list, function()
      local source = "local t = %s return function() return %s(t) .. ',' .. %s(%s) end"
      local sorted = "-1 1 2.5 10 a b zz false true"
      assert.equal(
        sorted .. "," .. sorted,
        support.result(LISTS .. source:format(MIXED, list, list, MIXED))
      )
    end)

    it("follows a captured table's changes, " .. list, function()
      local link, set = support.ship(LISTS .. ([[
        local set = {}
        for index = 10, 59 do set["k" .. index] = 1 end
        return function() return %s(set):sub(1, 7) end, set]]):format(list))
      assert.equal("k10 k11", link:call())
      set.a, set.k10 = 1, nil
      assert.equal("a k11 k", link:call())
    end)

    it("does not follow a table's past, " .. list, function()
      local source = [[
        return function()
          local used, fresh = {}, {}
          for round = 1, 300 do
            for key in pairs(used) do used[key] = nil end
            for index = 1, round == 100 and 200 or 5 do used[round * 7 + index * 1000] = index end
            for index = 1, round == 50 and 40 or 3 do used[index] = index end
          end
          for key, value in pairs(used) do fresh[key] = value end
          return %s(used), %s(fresh)
        end]]
      local sorted = "1 2 3 3100 4100 5100 6100 7100"
      assert.equal(sorted .. " " .. sorted, support.result(LISTS .. source:format(list, list)))
    end)
  end

  it("lets a loop remove keys, before it, at it and after it", function()
    for _, iterator in ipairs({ "pairs(t)", "next, t" }) do
      local source = [[
        return function()
          local t, seen = { 1, 2, [-1] = 1, [-2] = 1, [50] = 1 }, {}
          for key in %s do
            seen[#seen + 1], t[key], t[-1], t[50] = key, nil, nil, nil
          end
          return table.concat(seen, " "), next(t)
        end]]
      assert.equal("-2 1 2 nil", support.result(source:format(iterator)))
    end
  end)

  it("holds for loops inside loops over one table", function()
    assert.equal(
      "aa ab ba bb",
      support.result([[
      return function()
        local t, seen = { b = 1, a = 1 }, {}
        for outer in next, t do
          for inner in next, t do seen[#seen + 1] = outer .. inner end
        end
        return table.concat(seen, " ")
      end]])
    )
  end)

  it("is the same once the loop is compiled, for many sets of keys", function()
    assert.equal(
      "true",
      support.result([[
      local names = { "a", "b", "c", "d", "e", "f", "g", "h" }
      return function()
        for bits = 0, 2000 do
          local t, wanted, seen = {}, "", ""
          for index, name in ipairs(names) do
            if bit.band(bits, 2 ^ (index - 1)) ~= 0 then t[name], wanted = true, wanted .. name end
          end
          for name in pairs(t) do seen = seen .. name end
          if seen ~= wanted then return seen, wanted end
        end
        return true
      end]])
    )
  end)

  it("gets advice, at its line, where keys are tables", function()
    local link = support.ship([[
      local set = { [{}] = 1, [{}] = 2 }
      return function()
        local sum = 0
        for _, value in pairs(set) do sum = sum + value end
        return sum
      end]])
    assert.equal("3", link:call())
    general.contains(link.world:advice()[1], 'game.lua:4: system "move"', "differs from run to run")
  end)

  it("leaves pairs and next their errors", function()
    assert.matches("table expected, got nil", support.fault("return function() pairs(nil) end"))
    assert.matches("table expected, got number", support.fault("return function() next(1) end"))
  end)
end)
