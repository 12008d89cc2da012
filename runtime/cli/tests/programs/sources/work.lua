-- Hot loops, tables, strings, coroutines and errors, for any version of Lua.

local sieve, primes = {}, 0
for n = 2, 200000 do
  if not sieve[n] then
    primes = primes + 1
    for multiple = n + n, 200000, n do sieve[multiple] = true end
  end
end
local sum, words = 0, {}
for n = 1, 200000 do sum = sum + math.sqrt(n) * (n % 7 == 0 and -1 or 1) end
for n = 1, 3000 do words[n] = string.format("%x", n * 7919 % 10007) end
table.sort(words)
print(primes, string.format("%.6f", sum), (table.concat(words, " ", 1, 8):gsub("%d+", string.reverse)))

local squares = coroutine.wrap(function()
  for n = 1, math.huge do coroutine.yield(n * n) end
end)
local caught = 0
for _ = 1, 2000 do
  if not pcall(function() if squares() % 3 == 0 then error("three") end end) then caught = caught + 1 end
end
print(caught, io.popen("echo from a shell"):read("*l"))
