// Decodes the records of streams on demand.

#ifndef SPECGEN_LAZY_HPP
#define SPECGEN_LAZY_HPP

#include "reader.hpp"

namespace specgen {

/// Owns a file's bytes, and the locations of its streams. Copies share that immutable state.
class LazyReader {
  using StreamIds = std::initializer_list<std::string_view>;

 public:
  template <class... Kinds>
  LazyReader(const std::vector<Switch>& options, std::string data, Settings settings,
             Kinds (*... read)(Reader&))
      : state_(std::make_shared<State>(State{std::move(data), std::move(settings), {}})) {
    open_file<File>(options, state_->data, state_->settings, &state_->catalog, read...);
  }

  /// Calls `visit` with each record of the streams `ids`.
  template <class Record>
  void for_each_record(StreamIds ids, const std::function<void(Record)>& visit) const {
    for (const auto& stream : state_->catalog.streams) {
      if (!std::count(ids.begin(), ids.end(), stream.id)) continue;
      const auto read = std::any_cast<Record (*)(Reader&)>(stream.read);
      for (Reader reader = stream.start; reader.get_remaining() > 0;) visit(read(reader));
    }
  }

  /// Returns the first record of the streams `ids` whose `member` equals `value`. `key` is the
  /// spec's name for `member`.
  template <class Record, class Entry>
  std::optional<Record> find_record(StreamIds ids, Table<Entry> table, std::string_view key,
                                    Entry Record::* member, const Entry& value) const {
    using Index = StreamCatalog::Index<Entry>;
    const auto& [streams, indexes] = state_->catalog;
    for (const auto& stream : streams) {
      if (!std::count(ids.begin(), ids.end(), stream.id)) continue;
      Reader reader = stream.start;
      const auto read = std::any_cast<Record (*)(Reader&)>(stream.read);
      const auto* stored = reader.find_table(table);
      const auto digest = get_hook(state_->settings.hooks.digests, stored ? stored->digest : "");
      const Entry target = make_key(value, digest);

      const auto found = indexes.find({stream.id, key, reader.group_, reader.ordinal_});
      if (found == indexes.end()) {
        while (reader.get_remaining() > 0)
          if (auto record = read(reader); record.*member == target) return record;
        continue;
      }
      const auto& [is_from_file, entries] = std::any_cast<const Index&>(found->second);
      const auto precedes_target = [&](const auto& entry) { return std::get<0>(entry) < target; };
      const auto entry = std::partition_point(entries.begin(), entries.end(), precedes_target);
      if (entry == entries.end() || std::get<0>(*entry) != target) continue;
      // An offset before the stream wraps around, and so fails the bounds check.
      const auto distance = std::get<2>(*entry) - (is_from_file ? reader.get_offset() : 0);
      const auto offset = reader.get_offset() + distance;
      if (distance < reader.get_remaining()) {
        reader.take_bytes("", distance);
        if (auto record = read(reader); record.*member == target) return record;
      }
      reader.fail_at("", ErrorKind::malformed,
                     "the index entry does not point to a record with its key", offset);
    }
    return std::nullopt;
  }

 private:
  struct State {
    std::string data;
    Settings settings;
    StreamCatalog catalog;
  };

  std::shared_ptr<State> state_;
};

}  // namespace specgen

#endif
