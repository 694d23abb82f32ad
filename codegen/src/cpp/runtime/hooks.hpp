// Hooks: functions that a spec references by name, and their built-in implementations.

#ifndef SPECGEN_HOOKS_HPP
#define SPECGEN_HOOKS_HPP

#include <zlib.h>

#include <array>
#include <cmath>
#include <functional>
#include <map>

#include "values.hpp"

namespace specgen {

/// Maps a string to a 64-bit hash.
using Digest = std::function<std::uint64_t(std::string_view)>;

/// Permutes sorted, distinct hashes.
using Order = std::function<std::vector<std::uint64_t>(const std::vector<std::uint64_t>&)>;

/// A compression codec. `unpack(data, size)` receives the expected size, and returns `std::nullopt`
/// if `data` is corrupt.
struct Packing {
  std::function<std::string(std::string_view)> pack;
  std::function<std::optional<std::string>(std::string_view, std::size_t)> unpack;
};

inline std::string zlib_pack(std::string_view data) {
  uLongf size = compressBound(static_cast<uLong>(data.size()));
  std::string packed(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                reinterpret_cast<const Bytef*>(data.data()), static_cast<uLong>(data.size()),
                Z_BEST_COMPRESSION) != Z_OK)
    throw std::bad_alloc();
  packed.resize(size);
  return packed;
}

inline std::optional<std::string> zlib_unpack(std::string_view packed, std::size_t size) {
  // A size above deflate's maximum ratio is corrupt, and is rejected before allocating.
  constexpr std::size_t max_ratio = 1032;
  if (size / max_ratio > packed.size()) return std::nullopt;
  // The spare byte exposes excess output: given an empty buffer, zlib discards one byte silently.
  std::string data(size + 1, '\0');
  auto actual_size = static_cast<uLongf>(data.size());
  if (uncompress(reinterpret_cast<Bytef*>(data.data()), &actual_size,
                 reinterpret_cast<const Bytef*>(packed.data()),
                 static_cast<uLong>(packed.size())) != Z_OK)
    return std::nullopt;
  data.resize(actual_size);
  return data;
}

/// Returns the first eight bytes of the MD5 (RFC 1321) of `text` as a little-endian integer.
inline std::uint64_t md5(std::string_view text) {
  static const auto sines = [] {
    std::array<std::uint32_t, 64> table{};
    for (std::size_t i = 0; i < table.size(); ++i)
      table[i] = static_cast<std::uint32_t>(std::fabs(std::sin(double(i + 1))) * 4294967296.0);
    return table;
  }();
  static constexpr int rotations[4][4] = {
      {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};

  std::vector<std::uint32_t> words(((text.size() + 8) / 64 + 1) * 16);
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const std::uint32_t byte = i < text.size() ? static_cast<unsigned char>(text[i]) : 0x80u;
    words[i / 4] |= byte << (i % 4 * 8);
  }
  const std::uint64_t bits = std::uint64_t{text.size()} * 8;
  words[words.size() - 2] = static_cast<std::uint32_t>(bits);
  words[words.size() - 1] = static_cast<std::uint32_t>(bits >> 32);

  std::array<std::uint32_t, 4> state = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
  for (std::size_t block = 0; block < words.size(); block += 16) {
    auto [a, b, c, d] = state;
    for (std::size_t i = 0; i < 64; ++i) {
      const std::uint32_t round_functions[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d,
                                               c ^ (b | ~d)};
      const std::size_t word_indexes[] = {i, 5 * i + 1, 3 * i + 5, 7 * i};
      const std::uint32_t sum =
          a + round_functions[i / 16] + sines[i] + words[block + word_indexes[i / 16] % 16];
      const int rotation = rotations[i / 16][i % 4];
      a = std::exchange(d, std::exchange(c, b));
      b += sum << rotation | sum >> (32 - rotation);
    }
    state = {state[0] + a, state[1] + b, state[2] + c, state[3] + d};
  }
  return std::uint64_t{state[1]} << 32 | state[0];
}

/// Arranges sorted `hashes` as a search tree: slot `i` has children `2i + 1` and `2i + 2`.
inline std::vector<std::uint64_t> eytzinger(const std::vector<std::uint64_t>& hashes) {
  std::vector<std::uint64_t> tree(hashes.size());
  auto next = hashes.begin();
  const std::function<void(std::size_t)> fill_subtree = [&](std::size_t slot) {
    if (slot >= tree.size()) return;
    fill_subtree(2 * slot + 1);
    tree[slot] = *next++;
    fill_subtree(2 * slot + 2);
  };
  fill_subtree(0);
  return tree;
}

/// Hooks keyed by spec name. Reading or writing throws `std::invalid_argument` if it needs a hook
/// that is missing.
struct Hooks {
  std::map<std::string, Packing> packings = {{"zlib", {zlib_pack, zlib_unpack}}};
  std::map<std::string, Digest> digests = {{"md5", md5}};
  std::map<std::string, Order> orders = {{"eytzinger", eytzinger}};
};

/// Returns the hook called `name`, or an empty hook if `name` is empty.
template <class Hook>
Hook get_hook(const std::map<std::string, Hook>& hooks, const std::string& name) {
  if (name.empty()) return {};
  if (const auto found = hooks.find(name); found != hooks.end()) return found->second;
  throw std::invalid_argument("hook " + name + " is not defined; add it to Settings::hooks");
}

}  // namespace specgen

#endif
