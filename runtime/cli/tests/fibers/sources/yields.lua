-- Writes, and so yields the fiber, from under each kind of C frame that Lua has.

local function say(...)
  io.write(table.concat({ ... }, " "))
end

local numbers = { 5, 3, 9, 1, 7 }
table.sort(numbers, function(a, b)
  say("comparing", a, b)
  return a < b
end)
say(table.unpack(numbers))

say((("one two"):gsub("%a+", function(word)
  say("replacing", word)
  return word:upper()
end)))

local loud = setmetatable({}, {
  __index = function(_, key) say("indexing", key) return 2.5 end,
  __concat = function() say("joining") return "joined" end,
  __tostring = function() say("naming") return "loud" end,
})
say(loud.x * 3, loud .. "", string.format("%5s|%5.2f", loud, loud.y))

-- Errors and Lua's own coroutines are longjmp.
say(select(2, xpcall(function()
  local _ <close> = setmetatable({}, { __close = function() say("closing") end })
  say("failing")
  error("failed", 0)
end, function(message)
  say("handling")
  return message .. "!"
end)))
for value in coroutine.wrap(function()
  for index = 1, 3 do
    say("making", index)
    pcall(coroutine.yield, index * index)
  end
end) do
  say("got", value)
end

local pieces = { "return 1 ", "+ (2 ", "* 3)" }
say(load(function()
  say("parsing")
  return table.remove(pieces, 1)
end)())

setmetatable({}, { __gc = function() say("collecting") end })
collectgarbage()

local function descend(depth)
  if depth == 0 then
    say("deep")
    return 0
  end
  return select(2, pcall(descend, depth - 1)) + depth
end
say(descend(100))
