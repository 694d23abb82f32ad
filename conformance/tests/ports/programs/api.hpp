// Tests the public API of the headers for LLVM's formats, on files written by LLVM.

#include <cassert>
#include <fstream>
#include <iterator>
#include <sstream>

#include "llvm_format.hpp"
#include "page.hpp"

inline std::string load_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

namespace api {

using namespace llvm_format;

inline Function make_function(Name name, std::uint64_t head, std::uint64_t total) {
  Function function;
  function.name = name;
  function.head = head;
  function.total = total;
  function.lines.push_back({{1, 0}, total, {}});
  return function;
}

/// Builds the reference profile through the API. Only the summary is read from a file.
inline ExtBinary build_profile(std::vector<AnySection> layout) {
  auto main = make_function("main", 10, 1000);
  main.inlinees.push_back(make_function("foo", 0, 500));
  main.inlinees[0].location.line = 2;
  ExtBinary profile;
  profile.sections = std::move(layout);
  profile.summary().summary = read_ext_binary(load_file("plain")).summary().summary;
  profile.all<ProfilesSection>().front()->functions.push_back(main);
  profile.all<ProfilesSection>().back()->functions.push_back(make_function("leaf_func", 5, 100));
  return profile;
}

/// Returns the `Error` that `action` throws.
inline Error catch_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("expected an Error");
}

inline void new_profile_matches_llvm_bytes() {
  auto profile = build_profile(default_layout());
  assert(write(profile) == load_file("plain"));
  profile.names().md5(true);
  profile.names().fixed_md5(true);
  assert(write(profile) == load_file("md5"));
  auto split = build_profile(split_layout());
  for (auto& any : split.sections) std::visit([](auto& section) { section.compressed(true); }, any);
  assert(write(split) == load_file("split"));
}

inline void md5_matches_rfc_1321() {
  assert(md5("") == 0x04b2008fd98c1dd4);
  std::string digits;
  for (int i = 0; i < 8; ++i) digits += "1234567890";
  assert(md5(digits) == 0x55c9e32ba2f4ed57);
}

inline void name_table_reflects_edits() {
  auto profile = read_ext_binary(load_file("plain"));
  profile.profiles().functions[0].name = "g";
  const std::vector<Name> names = {"foo", "g", "leaf_func", "main"};
  assert(read_ext_binary(write(profile)).names().names == names);

  profile = read_ext_binary(load_file("md5"));
  assert(profile.profiles().functions[0].name.hash() == 15822663052811949562u);
  profile.profiles().functions[0].name = "main";
  assert(write(profile) == load_file("md5"));
  profile.names().flags = 0;
  assert(catch_error([&] { write(profile); }).kind() == ErrorKind::malformed);
}

inline void unrepresentable_values_are_rejected() {
  auto profile = read_ext_binary(load_file("plain"));
  profile.profiles().functions[0].inlinees[0].lines[0].location.line = 65536;
  assert(catch_error([&] { write(profile); }).path() ==
         "functions[0].inlinees[0].lines[0].location.line");
}

inline void unknown_section_is_preserved() {
  auto data = load_file("plain");
  data[18] = 99;  // The kind of the first directory entry.
  const auto profile = read_ext_binary(data);
  assert(profile.skipped == 0 && profile.unknown_sections.size() == 1);
  assert(profile.unknown_sections[0].kind == 99 && profile.unknown_sections[0].index == 0);
  assert(write(profile) == data);
}

inline void loss_is_an_error_unless_allowed() {
  auto profile = read_raw_binary(load_file("raw"));
  profile.version = 102;
  const auto error = catch_error([&] { write(profile); });
  assert(error.kind() == ErrorKind::data_loss && error.path() == "summary");
  assert(error.message().find("103") != std::string::npos);
  const auto [bytes, losses] = write_allowing_loss(profile);
  assert(losses.size() == 1 && losses[0].field_name == "summary" && losses[0].count == 1);
  assert(read_raw_binary(bytes).functions == profile.functions);
}

inline void unset_reference_differs_from_empty_record() {
  const Ref<Context> unset, empty = Context{};
  assert(unset != empty && unset < empty && !(empty < unset));
  assert(Name() == Name("") && Name() != Name::hashed(0));
}

inline void lookup_finds_function() {
  auto searchable = build_profile(split_layout());
  searchable.names().eytzinger(true);
  for (auto* offsets : searchable.all<OffsetsSection>()) offsets->eytzinger(true);
  for (const auto& data : {load_file("plain"), load_file("md5"), load_file("split"),
                           load_file("raw"), write(searchable)}) {
    const LazyFile lazy(data);
    assert(lazy.function_by_name("main").value().inlinees.at(0).total == 500);
    assert(lazy.function_by_name("leaf_func").value().head == 5);
    std::string heads;
    lazy.each_function(
        [&](const Function& function) { heads += std::to_string(function.head) + ";"; });
    assert(heads == "10;5;");
    assert(!lazy.function_by_name("foo"));
  }
  const Context context{{{"main", {2, 0}}, {"foo", {}}}};
  assert(LazyFile(load_file("contexts")).function_by_context(context).value().total == 500);
}

inline void lookup_skips_other_functions_and_detects_corrupt_index() {
  auto data = load_file("plain");
  data[361] = 9;
  assert(LazyFile(data).function_by_name("leaf_func").value().head == 5);
  const std::string message = catch_error([&] { read(data); }).what();
  assert(message.find("section profiles, offset 361, field functions[0].name: ") == 0);
  data = load_file("plain");
  data.back() = 0;
  assert(catch_error([&] { LazyFile(data).function_by_name("leaf_func"); }).kind() ==
         ErrorKind::malformed);
}

inline void settings_override_limits_and_hooks() {
  Settings settings;
  const auto reversed = [](std::string_view data, auto...) {
    return std::string(data.rbegin(), data.rend());
  };
  settings.hooks.packings["zlib"] = {reversed, reversed};
  const auto data = write(read(load_file("split")), settings);
  assert(data.find("niam") != std::string::npos);
  assert(write(read(data, settings)) == load_file("split"));
  settings.limits.count = 15;
  assert(catch_error([&] { read(load_file("plain"), settings); }).kind() == ErrorKind::too_large);
}

// Copying the name for each frame would take 10 GB; the test runs under an RSS limit.
inline void repeated_long_name_is_not_copied() {
  auto profile = read_ext_binary(load_file("contexts"));
  const Frame frame{std::string(100'000, 'f'), {1, 0}};
  profile.profiles().functions[0].context = Context{std::vector<Frame>(100'000, frame)};
  const auto data = write(profile);
  assert(write(read(data)) == data);
}

inline void manual_examples_work() {
  assert(samples_outside_main(load_file("plain")) == 100);
  assert(LazyFile(renamed_and_hashed(load_file("plain"))).function_by_name("old_main"));
  assert(read_ext_binary(load_file("plain"), strict_settings()).options.size() == 1);
  std::ostringstream log;
  assert(read_raw_binary(downgrade_profile(read_raw_binary(load_file("raw")), log)).version == 102);
  assert(log.str() == "omitted summary: 1\n");
}

inline int run_tests() {
  manual_examples_work();
  new_profile_matches_llvm_bytes();
  md5_matches_rfc_1321();
  name_table_reflects_edits();
  unrepresentable_values_are_rejected();
  unknown_section_is_preserved();
  loss_is_an_error_unless_allowed();
  unset_reference_differs_from_empty_record();
  lookup_finds_function();
  lookup_skips_other_functions_and_detects_corrupt_index();
  settings_override_limits_and_hooks();
  repeated_long_name_is_not_copied();
  return 0;
}

}  // namespace api
