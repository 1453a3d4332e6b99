// A fixed mix of arrays, objects, strings, regular expressions and JSON.
// usage: mujs mujs.js ROUNDS
var seed = 1, sum = 0;
function random(n) { seed = (seed * 16807) % 2147483647; return seed % n; }
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
function Point(x, y) { this.x = x; this.y = y; }
Point.prototype.plus = function (other) { return new Point(this.x + other.x, this.y + other.y); };

for (var round = 0; round < +scriptArgs[0]; ++round) {
  var list = [], map = {}, point = new Point(0, 0), i;
  for (i = 0; i < 200; ++i) list.push(random(1000));
  list.sort(function (a, b) { return a - b; });
  for (i = 0; i < list.length; ++i) map["k" + list[i]] = i;
  for (var key in map) sum += map[key];
  for (i = 0; i < 100; ++i) point = point.plus(new Point(i, 1));
  var text = list.map(function (n) { return "w" + n.toString(16); }).join(" ");
  sum += text.replace(/w[a-f0-9]{2} /g, "-").toUpperCase().split(" ").length;
  sum += JSON.parse(JSON.stringify({ list: list, point: point })).list.length + fib(12);
  try { null.member; } catch (error) { sum += 1; }
}
print(sum);
