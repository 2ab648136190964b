-- Closures, metatables, coroutines, errors, patterns, packing, bytecode, files and the collector.
local Queue = {}
Queue.__index = Queue
Queue.__len = function(queue) return queue.last - queue.first + 1 end
function Queue.new() return setmetatable({ first = 1, last = 0 }, Queue) end
function Queue:push(item) self.last = self.last + 1; self[self.last] = item end
function Queue:pop() local item = self[self.first]; self[self.first] = nil; self.first = self.first + 1; return item end

local function permutations(items, count)
  if count <= 1 then return coroutine.yield(table.concat(items)) end
  for at = 1, count do
    items[count], items[at] = items[at], items[count]
    permutations(items, count - 1)
    items[count], items[at] = items[at], items[count]
  end
end
local queue, words = Queue.new(), {}
for word in coroutine.wrap(function() permutations({ "t", "e", "r", "a", "c", "s" }, 6) end) do queue:push(word) end
while #queue > 0 do words[#words + 1] = queue:pop() end
table.sort(words, function(a, b) return a:reverse() < b:reverse() end)
print(#words, words[1], words[360], words[#words])

local function dive(depth) if depth == 0 then error({ code = 42 }) end return 1 + dive(depth - 1) end
print(select(2, pcall(dive, 150)).code, pcall(string.rep))
print(pcall(function() local missing; return missing.field end))
print(select(2, pcall(function() local function forever() return 1 + forever() end forever() end)):match("stack overflow"))
print(load("return 1 +"))
print(coroutine.resume(coroutine.create(function() return pcall(table.sort, { 3, 2, 1 }, error) end)))
do
  local resource <close> = setmetatable({}, { __close = function() print("closed") end })
end

print(("the quick (brown (lazy)) fox"):gsub("%b()", string.upper):gsub("(%w+) (%w+)", "%2 %1"))
print(string.format("%5.2f|%-8s|%q|%x|%g|%a", math.pi, "left", "a\n\0", -1, 1e100, 0.1))
print(7 // 2, -7 % 3, 2 ^ 0.5, 1 << 62, math.maxinteger + 1, 7.5 // -2, 0x7p-2, math.tointeger("8"), 1e308 * 10)
print(string.unpack("<i3dz", string.pack("<i3dz", -5, 2.5, "end")))
print(utf8.char(233, 8364, 128512), utf8.len("añb€"), os.date("!%Y-%m-%d %H:%M:%S %a", 1700000000))
math.randomseed(7)
print(math.random(1000), math.random(1000), string.format("%.10f", math.sin(1) + math.log(10) + math.exp(2)))

local function fibonacci(n) local a, b = 0, 1; for _ = 1, n do a, b = b, a + b end return a end
print(load(string.dump(fibonacci, true), "bytes", "b")(90))

local file = assert(io.open("numbers.txt", "w+"))
for number = 1, 500 do file:write(number * 1.5, number % 10 == 0 and "\n" or " ") end
file:seek("set")
local total = 0
for number in file:lines("n") do total = total + number end
print(total, file:seek("end"), file:close(), os.remove("numbers.txt"), io.open("numbers.txt"))

local finalized, weak = 0, setmetatable({}, { __mode = "v" })
for round = 1, 20000 do
  weak[round % 100] = setmetatable({ ("x"):rep(round % 300) }, { __gc = function() finalized = finalized + 1 end })
end
collectgarbage()
collectgarbage()
print(finalized, next(weak))
