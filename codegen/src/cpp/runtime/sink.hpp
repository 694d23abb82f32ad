// The writer's primitives for integers, strings, windows, errors and losses.
//
// `sampleprof_spec::program::Primitive` specifies each primitive.

#ifndef SPECGEN_SINK_HPP
#define SPECGEN_SINK_HPP

#include "model.hpp"

namespace specgen {

/// An output buffer. Every method throws `Error` if the format cannot represent its value.
class Sink : public Codec {
 public:
  std::uint64_t get_offset() const { return out_.size(); }

  [[noreturn]] void fail(const char* name, ErrorKind kind, std::string_view message) const {
    throw make_error(name, kind, message);
  }

  void defer_error(const char* name, ErrorKind kind, std::string_view message) {
    if (!deferred_error_ && dry_run_starts_.empty())
      deferred_error_ = make_error(name, kind, message);
  }

  void report_loss(const char* name, std::string_view type_name, std::string_view message,
                   std::uint64_t count) {
    if (!dry_run_starts_.empty()) return;
    if (!allow_loss_) fail(name, ErrorKind::data_loss, message);
    for (auto& loss : losses_) {
      if (loss.type_name != type_name || loss.field_name != name) continue;
      loss.count += count;
      return;
    }
    const auto error = make_error(name, ErrorKind::data_loss, message);
    losses_.push_back({std::string(type_name), name, error.section(), error.path(), count});
  }

  void write_magic(std::string_view magic, std::string_view swapped) {
    big_endian_ = big_endian_ && !swapped.empty();
    out_ += big_endian_ ? swapped : magic;
  }

  void write_version(Int encoding, IntegerList accepted) {
    check_version(accepted);
    write_uint("version", encoding, version_);
  }

  void write_uint(const char* name, Int encoding, std::uint64_t value) {
    write_uint_in_range(name, encoding, 0, encoding.maximum(), value);
  }

  void write_uint_in_range(const char* name, Int encoding, std::uint64_t minimum,
                           std::uint64_t maximum, std::uint64_t value) {
    if (value < minimum || value > maximum) throw_out_of_range(name, value, minimum, maximum);
    if (encoding.kind == Encoding::uleb) {
      for (; value >= 0x80; value >>= 7) out_ += static_cast<char>(value | 0x80);
      out_ += static_cast<char>(value);
    } else {
      for (std::size_t i = 0; i < encoding.width(); ++i)
        out_ += static_cast<char>(value >> get_byte_shift(encoding, i));
    }
  }

  void insert_uint(const char* name, Int encoding, std::uint64_t distance, std::uint64_t value) {
    const auto offset = out_.size() - distance;
    const auto encoded = encode_uint(name, encoding, value);
    out_.insert(offset, encoded);
    for (auto& [id, actual] : actual_offsets_)
      if (actual >= offset && !is_in_section_) actual += encoded.size();
  }

  void patch_uint(const char* name, Int encoding, std::uint64_t offset, std::uint64_t value) {
    out_.replace(offset, encoding.width(), encode_uint(name, encoding, value));
  }

  std::uint64_t predict_offset(std::uint64_t id) {
    actual_offsets_[id] = get_offset();
    return predicted_offsets_[id] = std::max(get_offset(), predicted_offsets_[id]);
  }

  template <class Text>
  void write_cstring(const char* name, const Text& text) {
    const auto size = write_string(name, text);
    if (out_.find('\0', out_.size() - size) != std::string::npos)
      fail(name, ErrorKind::malformed, "the string contains a NUL byte");
    if (size > limits_.string) throw_too_large(name, "the string length", limits_.string);
    out_ += '\0';
  }

  std::uint64_t write_string(const char*, const std::string& text) {
    out_ += text;
    return text.size();
  }

  std::uint64_t write_string(const char* name, const Name& text) {
    if (const auto hash = text.hash())
      fail(name, ErrorKind::malformed,
           format_text("only the hash {} is known, but the format requires the string", {*hash}));
    return write_string(name, text.text());
  }

  std::uint64_t write_bytes(const char*, const Bytes& bytes) {
    out_.append(bytes.begin(), bytes.end());
    return bytes.size();
  }

  void write_hash(const char* name, const char* digest, Int encoding, const Name& text) {
    write_uint(name, encoding,
               text.hash() ? *text.hash() : get_hook(hooks_->digests, digest)(text.text()));
  }

  void enter_record() {
    if (depth_++ == limits_.depth) throw_too_deep();
  }

  void check_count(const char* name, std::uint64_t count) const {
    if (count > limits_.count) throw_too_large(name, "the list length", limits_.count);
  }

  void begin_window() { window_starts_.push_back(out_.size()); }

  std::uint64_t end_window() {
    const auto size = out_.size() - window_starts_.back();
    window_starts_.pop_back();
    return size;
  }

  void align_to(std::uint64_t alignment) {
    out_.append((alignment - (out_.size() - window_starts_.back()) % alignment) % alignment, '\0');
  }

  void begin_dry_run() { dry_run_starts_.push_back(out_.size()); }

  std::uint64_t end_dry_run() {
    const auto size = out_.size() - dry_run_starts_.back();
    out_.resize(dry_run_starts_.back());
    dry_run_starts_.pop_back();
    return size;
  }

 protected:
  Sink(const File& file, const Settings& settings, const std::vector<Switch>& options,
       bool allow_loss)
      : Codec(settings, file.options, options), allow_loss_(allow_loss) {
    version_ = file.version;
    big_endian_ = file.big_endian;
  }

  /// The buffer of the current section or, outside sections, of the file.
  std::string out_;
  bool is_in_section_ = false;
  std::vector<Loss> losses_;
  std::optional<Error> deferred_error_;
  /// The results of `predict_offset` and the offsets after all insertions, keyed by id.
  std::map<std::uint64_t, std::uint64_t> predicted_offsets_, actual_offsets_;

 private:
  std::string encode_uint(const char* name, Int encoding, std::uint64_t value) {
    const auto start = out_.size();
    write_uint(name, encoding, value);
    auto encoded = out_.substr(start);
    out_.resize(start);
    return encoded;
  }

  bool allow_loss_;
  std::vector<std::size_t> window_starts_ = {0}, dry_run_starts_;
};

}  // namespace specgen

#endif
