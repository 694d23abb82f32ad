// Summarizes a web server's log: the program that monday.txt and tuesday.txt are profiles of.
//
// It generates its own traffic. `weblog tuesday` has more searches and adds crawlers.

#include <cstdint>
#include <cstdio>
#include <cstring>

namespace weblog {

struct Text {
  const char *begin, *end;

  bool empty() const { return begin == end; }
  long size() const { return end - begin; }

  const char *find(char target) const {
    const char *at = begin;
    while (at != end && *at != target)
      ++at;
    return at;
  }

  // Returns the text before `separator`, and keeps the text after it.
  Text split(char separator) {
    Text head{begin, find(separator)};
    begin = head.end == end ? end : head.end + 1;
    return head;
  }

  bool startsWith(const char *prefix) const {
    for (const char *at = begin; *prefix; ++at, ++prefix)
      if (at == end || *at != *prefix)
        return false;
    return true;
  }

  bool contains(const char *part) const {
    for (Text rest = *this; !rest.empty(); ++rest.begin)
      if (rest.startsWith(part))
        return true;
    return false;
  }

  uint32_t hash() const {
    uint32_t hash = 2166136261u;
    for (const char *at = begin; at != end; ++at)
      hash = (hash ^ uint8_t(*at)) * 16777619u;
    return hash;
  }
};

inline bool isDigit(char c) { return c >= '0' && c <= '9'; }
inline int hexValue(char c) { return isDigit(c) ? c - '0' : c - 'A' + 10; }

inline uint32_t parseNumber(Text text) {
  uint32_t number = 0;
  for (; !text.empty() && isDigit(*text.begin); ++text.begin)
    number = number * 10 + (*text.begin - '0');
  return number;
}

inline uint32_t parseAddress(Text text) {
  uint32_t address = 0;
  while (!text.empty())
    address = address << 8 | parseNumber(text.split('.'));
  return address;
}

struct Request {
  uint32_t client, status, micros;
  Text path, query, agent;

  void parseTarget(Text target) {
    path = target.split('?');
    query = target;
  }

  [[gnu::noinline]] bool parse(Text line) {
    client = parseAddress(line.split(' '));
    parseTarget(line.split(' '));
    status = parseNumber(line.split(' '));
    micros = parseNumber(line.split(' '));
    agent = line;
    return status != 0;
  }
};

template <int Slots> struct Counter {
  uint32_t keys[Slots] = {}, counts[Slots] = {};

  int probe(uint32_t key) const {
    int slot = key * 2654435769u >> 8 & (Slots - 1);
    while (counts[slot] && keys[slot] != key)
      slot = (slot + 1) & (Slots - 1);
    return slot;
  }

  uint32_t add(uint32_t key) {
    int slot = probe(key);
    keys[slot] = key;
    return ++counts[slot];
  }
};

struct Histogram {
  uint32_t buckets[32] = {};

  static int bucketOf(uint32_t value) {
    int bucket = 0;
    for (uint32_t bound = 16; bound < value; bound += bound / 2)
      ++bucket;
    return bucket;
  }

  void record(uint32_t value) { ++buckets[bucketOf(value)]; }
};

struct Route {
  Histogram latency;
  virtual void count(const Request &request) = 0;
};

struct PageRoute : Route {
  Counter<1024> pages;

  void count(const Request &request) override {
    pages.add(request.path.hash());
    latency.record(request.micros);
  }
};

struct SearchRoute : Route {
  Counter<1024> terms;

  static Text percentDecode(Text text, char *buffer) {
    char *out = buffer;
    while (!text.empty()) {
      if (*text.begin == '%' && text.size() > 2) {
        *out++ = hexValue(text.begin[1]) * 16 + hexValue(text.begin[2]);
        text.begin += 3;
      } else {
        *out++ = *text.begin++;
      }
    }
    return {buffer, out};
  }

  void countTerms(Text words) {
    while (!words.empty())
      terms.add(words.split(' ').hash());
  }

  void count(const Request &request) override {
    char buffer[256];
    Text query = request.query;
    query.split('=');
    countTerms(percentDecode(query, buffer));
    latency.record(request.micros);
  }
};

struct CrawlerRoute : Route {
  Counter<1024> clients;
  uint32_t throttled = 0;

  void count(const Request &request) override {
    if (clients.add(request.client ^ request.agent.hash()) > 20)
      ++throttled;
  }
};

struct Summary {
  PageRoute pages;
  SearchRoute searches;
  CrawlerRoute crawlers;
  Counter<1024> clients;
  uint32_t errors = 0;

  static bool isCrawler(const Request &request) { return request.agent.contains("bot"); }

  Route *routeOf(const Request &request) {
    if (isCrawler(request))
      return &crawlers;
    if (request.path.startsWith("/search"))
      return &searches;
    return &pages;
  }

  [[gnu::noinline]] void add(const Request &request) {
    clients.add(request.client);
    if (request.status >= 500)
      ++errors;
    routeOf(request)->count(request);
  }

  [[gnu::noinline]] void read(Text log) {
    Request request;
    while (!log.empty())
      if (request.parse(log.split('\n')))
        add(request);
  }
};

struct Traffic {
  uint32_t searchPercent, crawlerPercent, state = 1;

  uint32_t below(uint32_t bound) {
    state = state * 1664525u + 1013904223u;
    return (state >> 8) % bound;
  }

  [[gnu::noinline]] int writeLine(char *out) {
    const char *target = below(100) < searchPercent
                             ? "/search?q=profile%%20guided%%20optimization%%20part%%20%u"
                             : "/docs/chapter/%u";
    const char *agent = below(100) < crawlerPercent ? "examplebot/2.1" : "Mozilla/5.0 (X11; Linux)";
    int size = sprintf(out, "192.0.2.%u ", below(250));
    size += sprintf(out + size, target, below(400));
    uint32_t status = below(500) ? 200 : 503;
    return size + sprintf(out + size, " %u %u %s\n", status, 20 + below(4000), agent);
  }
};

} // namespace weblog

int main(int argc, char **argv) {
  static char log[4 << 20];
  static weblog::Summary summary;
  bool tuesday = argc > 1 && strcmp(argv[1], "tuesday") == 0;
  weblog::Traffic traffic{tuesday ? 45u : 12u, tuesday ? 20u : 0u};
  char *end = log;
  for (int line = 0; line < 20000; ++line)
    end += traffic.writeLine(end);
  summary.read({log, end});
  printf("%u errors, %u throttled\n", summary.errors, summary.crawlers.throttled);
}
