-- Calls, tables, floats, strings and the collector, in about equal parts.

local function fibonacci(n)
  return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end
print(fibonacci(32))

local composite, primes = {}, 0
for n = 2, 2000000 do
  if not composite[n] then
    primes = primes + 1
    for multiple = n * n, 2000000, n do composite[multiple] = true end
  end
end
print(primes)

local inside = 0
for row = -150, 150 do
  for column = -300, 100 do
    local x, y, steps = 0.0, 0.0, 0
    while steps < 100 and x * x + y * y < 4 do
      x, y, steps = x * x - y * y + column / 150, 2 * x * y + row / 150, steps + 1
    end
    inside = inside + steps // 100
  end
end
print(inside)

local words, seed = {}, 1
for index = 1, 100000 do
  seed = seed * 48271 % 2147483647
  words[index] = string.format("%x", seed):gsub("%d", "o"):upper()
end
table.sort(words)
print(words[50000], #table.concat(words, " "))

local function tree(depth)
  return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end
local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end
local nodes = 0
for _ = 1, 30 do nodes = nodes + size(tree(14)) end
print(nodes)
