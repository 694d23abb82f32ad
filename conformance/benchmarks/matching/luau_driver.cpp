// Compiles a generated Luau program at each optimization level.
#include <cstdlib>
#include <string>

#include "luacode.h"

static const char *const kModule = R"(
type Point@ = { x: number, y: number, tag: string? }
local Queue@ = {}
Queue@.__index = Queue@
function Queue@.new(limit: number)
  return setmetatable({ first = 1, last = 0, limit = limit * 2 + 1 }, Queue@)
end
function Queue@:push(point: Point@, ...)
  local function clamp(v, low, high) return if v < low then low else math.min(v, high) end
  for i = 1, 4 do point.x += clamp(i * point.y, -10, 1e3) end -- unrolled at level 2
  for key, value in pairs({ ... }) do
    if type(value) == "string" and #value > 3 or key == 1 then
      self[key] = `{key}: {value}` .. 'tail\n'
    elseif not value then continue else break end
  end
  while self.last - self.first >= self.limit do self[self.first], self.first = nil, self.first + 1 end
  repeat self.last += 1 until self[self.last] == nil
  return function() return self.last, bit32.band(point.x, 0xff) end
end
)";

int main() {
  std::string source;
  for (int copy = 0; copy < 60; copy++)
    for (const char *c = kModule; *c; c++)
      source += *c == '@' ? std::to_string(copy) : std::string(1, *c);
  for (int round = 0; round < 12; round++) {
    lua_CompileOptions options = {};
    options.optimizationLevel = round % 3;
    options.debugLevel = 1;
    size_t size = 0;
    char *bytecode = luau_compile(source.data(), source.size(), &options, &size);
    if (bytecode[0] == 0) // a leading zero byte indicates a syntax error
      return 1;
    free(bytecode);
  }
}
