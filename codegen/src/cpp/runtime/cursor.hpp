// The reader's primitives for integers, strings, windows and sections.
//
// `sampleprof_spec::program::Primitive` specifies each primitive.

#ifndef SPECGEN_CURSOR_HPP
#define SPECGEN_CURSOR_HPP

#include "model.hpp"

namespace specgen {

/// A position in a window of bytes. Every method throws `Error` on invalid input.
class Cursor : public Codec {
 public:
  std::uint64_t get_offset() const { return static_cast<std::uint64_t>(position_ - data_); }
  std::uint64_t get_remaining() const { return static_cast<std::uint64_t>(end_ - position_); }

  [[noreturn]] void fail_at(const char* name, ErrorKind kind, std::string_view message,
                            std::uint64_t offset) const {
    throw make_error(name, kind, message, offset);
  }

  void read_magic(std::string_view magic, std::string_view swapped) {
    const auto start = get_remaining_bytes().substr(0, magic.size());
    big_endian_ = magic.substr(0, start.size()) != start;
    if (big_endian_ && swapped.substr(0, start.size()) != start)
      fail_at("", ErrorKind::bad_magic, "the magic bytes do not match the format", get_offset());
    take_bytes("", magic.size());
  }

  void read_version(Int encoding, IntegerList accepted) {
    const auto start = get_offset();
    version_ = read_uint("version", encoding);
    check_version(accepted, start);
  }

  void read_constant(const char* name, Int encoding, std::uint64_t expected) {
    const auto start = get_offset();
    if (const auto found = read_uint(name, encoding); found != expected)
      fail_at(name, ErrorKind::wrong_constant,
              format_text("expected {}, found {}", {expected, found}), start);
  }

  // Inlining makes `encoding` a constant, which leaves a single branch.
  [[gnu::always_inline]] std::uint64_t read_uint(const char* name, Int encoding) {
    if (encoding.kind != Encoding::uleb) return read_fixed_width(name, encoding);
    if (position_ != end_ && static_cast<unsigned char>(*position_) < 0x80)
      return static_cast<unsigned char>(*position_++);
    return read_multibyte_uleb(name, encoding.maximum());
  }

  std::uint64_t read_uint_in_range(const char* name, Int encoding, std::uint64_t minimum,
                                   std::uint64_t maximum) {
    const auto start = get_offset();
    const auto value = read_uint(name, encoding);
    if (value < minimum || value > maximum)
      throw_out_of_range(name, value, minimum, maximum, start);
    return value;
  }

  std::uint64_t peek_uint(Int encoding, std::uint64_t offset, std::uint64_t size) const {
    Cursor cursor = *this;
    cursor.position_ = data_ + offset;
    cursor.end_ = cursor.position_ + size;
    try {
      return cursor.read_uint("", encoding);
    } catch (const Error&) {
      return 0;
    }
  }

  std::string read_cstring(const char* name) {
    const auto size = get_remaining_bytes().find('\0');
    if (size == std::string_view::npos)
      fail_at(name, ErrorKind::truncated, "the string has no NUL terminator", get_offset());
    if (size > limits_.string)
      throw_too_large(name, "the string length", limits_.string, get_offset());
    return std::string(take_bytes(name, size + 1).substr(0, size));
  }

  std::string read_string(const char* name, std::uint64_t size) {
    return std::string(take_bytes(name, size));
  }

  Bytes read_bytes(const char* name, std::uint64_t size) {
    const auto bytes = take_bytes(name, size);
    return Bytes(bytes.begin(), bytes.end());
  }

  Name::Value read_hash(const char* name, Int encoding) { return read_uint(name, encoding); }

  void enter_record() {
    if (depth_++ == limits_.depth) throw_too_deep(get_offset());
  }

  void check_count(const char* name, std::uint64_t count) const {
    if (count > limits_.count && count <= get_remaining()) throw_list_too_long(name);
  }

  void enter_window(std::uint64_t size) {
    const auto window = take_bytes("", size);
    outer_windows_.emplace_back(start_, position_, end_);
    set_window(window);
  }

  void leave_window() {
    check_consumed();
    std::tie(start_, position_, end_) = outer_windows_.back();
    outer_windows_.pop_back();
  }

  void align_to(std::uint64_t alignment) {
    const auto excess = static_cast<std::uint64_t>(position_ - start_) % alignment;
    take_bytes("", (alignment - excess) % alignment);
  }

  void skip_rest() { position_ = end_; }

  void skip_block() {
    skip_rest();
    ++skipped_block_count_;
  }

  void enter_section(std::string_view name, std::uint64_t /*index*/, std::uint64_t group,
                     std::uint64_t ordinal, std::uint64_t offset, std::uint64_t size) {
    set_section(name, group, ordinal);
    outer_windows_.emplace_back(start_, position_, end_);
    position_ = data_ + std::min(offset, get_offset() + get_remaining());
    set_window(take_bytes("", size));
  }

  void leave_section() {
    leave_window();
    reset_section();
    data_ = file_data_;
    unpacked_data_.reset();
  }

  void unpack_section(const char* hook, std::uint64_t packed_size, std::uint64_t size) {
    const auto start = get_offset();
    const auto packed = take_bytes("", packed_size);
    check_consumed();
    auto data = get_hook(hooks_->packings, hook).unpack(packed, static_cast<std::size_t>(size));
    if (!data || data->size() != size)
      fail_at("", ErrorKind::packing,
              format_text("the section does not unpack to its declared size of {} bytes", {size}),
              start);
    unpacked_data_ = std::make_shared<const std::string>(std::move(*data));
    is_unpacked_ = true;
    data_ = unpacked_data_->data();
    set_window(*unpacked_data_);
  }

 protected:
  Cursor(std::string_view data, const Settings& settings, const std::vector<Switch>& options)
      : Codec(settings, settings.options, options), file_data_(data.data()), data_(file_data_) {
    set_window(data);
  }

  std::string_view take_bytes(const char* name, std::uint64_t size) {
    if (size > get_remaining()) throw_truncated(name, size);
    return {std::exchange(position_, position_ + size), static_cast<std::size_t>(size)};
  }

  void check_consumed() const {
    if (position_ != end_)
      fail_at("", ErrorKind::left_over,
              format_text("{} trailing bytes after the last field", {get_remaining()}),
              get_offset());
  }

  [[noreturn]] void throw_list_too_long(const char* name) const {
    throw_too_large(name, "the list length", limits_.count, get_offset());
  }

  std::size_t skipped_block_count_ = 0;

 private:
  void set_window(std::string_view window) {
    start_ = position_ = window.data();
    end_ = start_ + window.size();
  }

  std::string_view get_remaining_bytes() const {
    return {position_, static_cast<std::size_t>(get_remaining())};
  }

  std::uint64_t read_fixed_width(const char* name, Int encoding) {
    const auto bytes = take_bytes(name, encoding.width());
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i)
      value |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << get_byte_shift(encoding, i);
    return value;
  }

  [[gnu::noinline]] std::uint64_t read_multibyte_uleb(const char* name, std::uint64_t maximum) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < get_remaining(); ++i) {
      const std::uint64_t byte = static_cast<unsigned char>(position_[i]);
      if (i == 9 && byte > 1)
        fail_at(name, ErrorKind::out_of_range, "the ULEB128 value exceeds 64 bits", get_offset());
      value |= (byte & 0x7f) << (7 * i);
      if (byte < 0x80) {
        if (value > maximum) throw_out_of_range(name, value, 0, maximum, get_offset());
        position_ += i + 1;
        return value;
      }
    }
    fail_at(name, ErrorKind::truncated, "truncated: expected a ULEB128 value", get_offset());
  }

  [[noreturn]] void throw_truncated(const char* name, std::uint64_t size) const {
    fail_at(name, ErrorKind::truncated,
            format_text("truncated: expected {} bytes in {} bytes", {size, get_remaining()}),
            get_offset());
  }

  const char* file_data_;
  /// The origin of offsets: the start of the file or of the unpacked section.
  const char* data_;
  const char *start_ = nullptr, *position_ = nullptr, *end_ = nullptr;
  /// The values of `start_`, `position_` and `end_` to restore when each open window ends.
  std::vector<std::tuple<const char*, const char*, const char*>> outer_windows_;
  std::shared_ptr<const std::string> unpacked_data_;
};

}  // namespace specgen

#endif
