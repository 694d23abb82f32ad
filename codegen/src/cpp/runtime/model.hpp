// Settings, format descriptors and the state shared by the reader and the writer.

#ifndef SPECGEN_MODEL_HPP
#define SPECGEN_MODEL_HPP

#include <initializer_list>

#include "hooks.hpp"

namespace specgen {

/// Resource limits of readers and writers. The defaults are far above the needs of real files.
struct Limits {
  /// Maximum nesting depth of records. Each level uses stack space.
  std::size_t depth = 512;
  /// Maximum number of elements in a list.
  std::uint64_t count = UINT32_MAX;
  /// Maximum number of directory entries.
  std::size_t sections = 256;
  /// Maximum total size of a file's sections after unpacking, in bytes.
  std::uint64_t unpacked = std::uint64_t{16} << 30;
  /// Maximum length of a NUL-terminated string, in bytes.
  std::size_t string = std::size_t{16} << 20;
};

/// Options, limits and hooks for reading and writing.
struct Settings {
  /// The spec options enabled for reading. A writer uses `File::options` instead.
  std::set<std::string> options;
  Limits limits;
  Hooks hooks;
};

/// With `file`, the magic determines the byte order.
enum class Encoding : std::uint8_t { uleb, little, big, file };

/// The encoding of an unsigned integer.
struct Int {
  std::uint8_t bits;
  Encoding kind;

  constexpr std::size_t width() const { return bits / 8u; }
  constexpr std::uint64_t maximum() const { return UINT64_MAX >> (64 - bits); }
};

inline constexpr Int ULEB8{8, Encoding::uleb}, ULEB16{16, Encoding::uleb},
    ULEB32{32, Encoding::uleb}, ULEB64{64, Encoding::uleb};
inline constexpr Int U8{8, Encoding::little}, U16LE{16, Encoding::little},
    U32LE{32, Encoding::little}, U64LE{64, Encoding::little};
inline constexpr Int U16BE{16, Encoding::big}, U32BE{32, Encoding::big}, U64BE{64, Encoding::big};
inline constexpr Int U16{16, Encoding::file}, U32{32, Encoding::file}, U64{64, Encoding::file};

using IntegerList = std::initializer_list<std::uint64_t>;
using IntegerVector = std::vector<std::uint64_t>;

/// A file-wide boolean that conditions test: an option or a section flag.
struct Switch {
  std::size_t number;
  const char* name;
};

/// Describes a table: values that a file stores once and references by index.
template <class Entry>
struct Table {
  std::size_t number;
  const char* name;
};

/// The range of a table that contains the keys of one section group.
struct Span {
  std::uint64_t start = 0, length = 0;
};

/// The spans of a table, keyed by group.
using Spans = std::map<std::uint64_t, Span>;

/// Returns the span of `group` in `table`, or an empty span. `table` may be null.
template <class TableState>
Span find_span(const TableState* table, std::uint64_t group) {
  return table && table->spans.count(group) ? table->spans.at(group) : Span{};
}

/// Adds without wrapping around: a sum above 64 bits becomes `UINT64_MAX`.
inline std::uint64_t saturating_add(std::uint64_t a, std::uint64_t b) {
  return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

/// Multiplies without wrapping around: a product above 64 bits becomes `UINT64_MAX`.
inline std::uint64_t saturating_multiply(std::uint64_t a, std::uint64_t b) {
  return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

/// Replaces each `{}` in `text` with the next of `numbers`.
inline std::string format_text(std::string text, IntegerList numbers) {
  for (const auto number : numbers) text.replace(text.find("{}"), 2, std::to_string(number));
  return text;
}

/// Returns whether `value` differs from the default value of its type.
template <class T>
bool is_set(const T& value) {
  return !(value == T{});
}

/// Returns the lookup key of a table entry: its hash if `digest` is set, otherwise the entry.
inline Name make_key(const Name& name, const Digest& digest) {
  return digest && !name.hash() ? Name::hashed(digest(name.text())) : name;
}
template <class T>
Ref<T> make_key(const Ref<T>& entry, const Digest&) {
  return entry;
}

/// The primitives that the reader and the writer share.
///
/// The `name` parameter of a primitive is the last segment of an error's path. It may be empty.
class Codec {
 public:
  bool is_enabled(Switch condition) const {
    return condition.number < switches_.size() && switches_[condition.number];
  }

  void set_switch(Switch condition, bool enabled) {
    switches_.resize(std::max(switches_.size(), condition.number + 1));
    switches_[condition.number] = enabled;
  }

  bool version_in(IntegerList versions) const {
    for (const auto version : versions)
      if (version == version_) return true;
    return false;
  }

  bool is_big_endian() const { return big_endian_; }
  void leave_record() { --depth_; }
  void enter_element(const char* name, std::uint64_t index) { path_.emplace_back(name, index); }
  void leave_element() { path_.pop_back(); }
  std::uint64_t get_section_limit() const { return limits_.sections; }
  std::uint64_t get_group() const { return group_; }
  std::uint64_t get_unpacked_limit() const {
    return std::min<std::uint64_t>(limits_.unpacked, SIZE_MAX);
  }

 protected:
  using Offset = std::optional<std::uint64_t>;

  Codec(const Settings& settings, const std::set<std::string>& options,
        const std::vector<Switch>& known_options)
      : limits_(settings.limits), hooks_(&settings.hooks) {
    for (const auto& name : options) {
      const auto found = std::find_if(known_options.begin(), known_options.end(),
                                      [&](Switch option) { return name == option.name; });
      if (found == known_options.end())
        throw std::invalid_argument("the format has no option " + name);
      set_switch(*found, true);
    }
  }

  /// Creates an error at `name` within the current section and path.
  Error make_error(const char* name, ErrorKind kind, std::string_view message,
                   Offset offset = {}) const {
    Error error(kind, std::string(message), offset);
    error.within(name).in_section(section_.c_str(), is_unpacked_);
    for (auto segment = path_.rbegin(); segment != path_.rend(); ++segment)
      error.within(segment->first, segment->second);
    return error;
  }

  [[noreturn]] void throw_out_of_range(const char* name, std::uint64_t value, std::uint64_t minimum,
                                       std::uint64_t maximum, Offset offset = {}) const {
    const auto message =
        format_text("expected a number from {} to {}, found {}", {minimum, maximum, value});
    throw make_error(name, ErrorKind::out_of_range, message, offset);
  }

  [[noreturn]] void throw_too_large(const char* name, const char* quantity, std::uint64_t limit,
                                    Offset offset = {}) const {
    const auto message = quantity + format_text(" exceeds the limit of {}", {limit});
    throw make_error(name, ErrorKind::too_large, message, offset);
  }

  [[noreturn]] void throw_too_deep(Offset offset = {}) const {
    const auto message = format_text("records nest deeper than the limit of {}", {limits_.depth});
    throw make_error("", ErrorKind::too_deep, message, offset);
  }

  /// Returns the bit shift of byte `position` of a fixed-width integer.
  std::size_t get_byte_shift(Int encoding, std::size_t position) const {
    const bool is_big =
        encoding.kind == Encoding::big || (encoding.kind == Encoding::file && big_endian_);
    return 8 * (is_big ? encoding.width() - 1 - position : position);
  }

  void check_version(IntegerList accepted, Offset offset = {}) const {
    if (version_in(accepted)) return;
    auto message = format_text("version {} is not supported (supported: ", {version_});
    for (const auto version : accepted) message += std::to_string(version) + ", ";
    message.replace(message.size() - 2, 2, ")");
    throw make_error("", ErrorKind::unsupported_version, message, offset);
  }

  /// Makes a section current, and saves the file's switches for `reset_section`.
  void set_section(std::string_view name, std::uint64_t group, std::uint64_t ordinal) {
    file_switches_ = switches_;
    std::tie(section_, group_, ordinal_) = std::tie(name, group, ordinal);
  }

  void reset_section() {
    switches_ = file_switches_;
    set_section("", 0, 0);
    is_unpacked_ = false;
  }

  Limits limits_;
  const Hooks* hooks_;
  std::uint64_t version_ = 0, group_ = 0, ordinal_ = 0;
  bool big_endian_ = false, is_unpacked_ = false;
  std::size_t depth_ = 0;
  /// The field name and the optional element index of each path segment, outermost first.
  std::vector<std::pair<const char*, std::optional<std::size_t>>> path_;

 private:
  std::vector<char> switches_, file_switches_;
  std::string section_;
};

}  // namespace specgen

#endif
