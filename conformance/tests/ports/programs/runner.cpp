// Reads and rewrites the files listed on standard input; `runner.rs` defines the protocol. With an
// argument, runs the tests in `api.hpp` instead, which saves a second build.

#include <iostream>
#include <sstream>

#include "api.hpp"
#include "formats.hpp"

namespace {

struct Job {
  std::string path, package, reader;
  specgen::Settings settings;
  std::set<std::string> tables_to_clear;
  std::optional<std::uint64_t> write_version;
  bool allow_loss = false;
};

template <class T>
void print_json(const std::vector<T>& list);
template <class T>
auto print_json(const T& record) -> decltype(record.tie(), void());

void print_json(std::uint64_t number) { std::cout << number; }
void print_json(const std::string& text) { print_json(specgen::Bytes(text.begin(), text.end())); }
void print_json(const specgen::Name& name) {
  name.hash() ? print_json(*name.hash()) : print_json(name.text());
}

template <class T>
void print_json(const specgen::Ref<T>& entry) {
  entry ? print_json(*entry) : void(std::cout << "null");
}

template <class T>
void print_json(const std::vector<T>& list) {
  const char* comma = "";
  std::cout << '[';
  for (const auto& item : list) std::cout << std::exchange(comma, ","), print_json(item);
  std::cout << ']';
}

template <class T>
auto print_json(const T& record) -> decltype(record.tie(), void()) {
  const char* comma = "";
  std::cout << '[';
  std::apply(
      [&](const auto&... field) {
        ((std::cout << std::exchange(comma, ","), print_json(field)), ...);
      },
      record.tie());
  std::cout << ']';
}

template <class T>
void clear_field(const T& field) {
  const_cast<T&>(field) = T();
}

/// Prints the fields of a file or section, then clears the tables listed in `job`.
template <class Container>
void print_and_clear(const Job& job, const std::string& kind, Container& container) {
  print_json(container);
  int index = 0;
  const auto should_clear = [&] {
    return job.tables_to_clear.count(kind + "." + std::to_string(index++));
  };
  std::apply([&](const auto&... field) { ((should_clear() ? clear_field(field) : void()), ...); },
             container.tie());
}

void print_sections(const Job&, specgen::File&) {}

template <class AnySection>
void print_sections(const Job& job, specgen::SectionedFile<AnySection>& file) {
  const char* comma = "";
  for (auto& any : file.sections) {
    const auto print_section = [&](auto& section) {
      std::cout << std::exchange(comma, ",") << '[' << any.index() << ',' << section.flags << ',';
      print_and_clear(job, std::to_string(any.index()), section);
      std::cout << ']';
    };
    std::visit(print_section, any);
  }
}

void print_losses(const std::vector<specgen::Loss>& losses) {
  const char* comma = "";
  std::cout << R"(,"losses":[)";
  for (const auto& loss : losses)
    std::cout << std::exchange(comma, ",") << R"({"type_name":")" << loss.type_name
              << R"(","field_name":")" << loss.field_name << R"(","path":")" << loss.path
              << R"(","count":)" << loss.count << '}';
  std::cout << ']';
}

void set_version(specgen::File& file, std::uint64_t version) { file.version = version; }

template <class... Kinds>
void set_version(std::variant<Kinds...>& file, std::uint64_t version) {
  std::visit([&](specgen::File& kind) { kind.version = version; }, file);
}

template <class File>
void run_job(const Job& job, File (*read)(std::string_view, const specgen::Settings&),
             std::string (*write)(const File&, const specgen::Settings&),
             specgen::WriteResult (*write_allowing_loss)(const File&, const specgen::Settings&)) {
  File file = read(load_file(job.path), job.settings);
  std::cout << "\"value\":[";
  if constexpr (std::is_base_of_v<specgen::File, File>) {
    std::cout << file.version << ',';
    print_and_clear(job, "file", file);
    std::cout << ",[";
    print_sections(job, file);
    std::cout << ']';
  }
  std::cout << ']';
  if (job.write_version) set_version(file, *job.write_version);
  try {
    const auto result = job.allow_loss ? write_allowing_loss(file, job.settings)
                                       : specgen::WriteResult{write(file, job.settings), {}};
    std::ofstream(job.path + ".out", std::ios::binary) << result.bytes;
    if (job.allow_loss) print_losses(result.losses);
  } catch (const specgen::Error& error) {
    std::cout << ",\"write_error\":\"" << to_string(error.kind()) << '"';
  }
}

Job parse_job(const std::string& line) {
  Job job;
  std::istringstream words(line);
  words >> job.path >> job.package >> job.reader;
  for (std::string key, value; words >> key >> value;) {
    if (key == "option") job.settings.options.insert(value);
    if (key == "clear_table") job.tables_to_clear.insert(value);
    if (key == "version") job.write_version = std::stoull(value);
    if (key == "allow_loss") job.allow_loss = value == "true";
    if (key == "depth") job.settings.limits.depth = std::stoul(value);
    if (key == "count") job.settings.limits.count = std::stoul(value);
    if (key == "string") job.settings.limits.string = std::stoul(value);
    if (key == "sections") job.settings.limits.sections = std::stoul(value);
    if (key == "unpacked") job.settings.limits.unpacked = std::stoul(value);
  }
  return job;
}

}  // namespace

int main(int argc, char**) {
  if (argc > 1) return api::run_tests();
  for (std::string line; std::getline(std::cin, line); std::cout << "}\n") {
    const Job job = parse_job(line);
    std::cout << '{';
    try {
#define RUN_IF_NAMED(format, read)                   \
  if (job.package == #format && job.reader == #read) \
    run_job(job, format::read, format::write, format::write_allowing_loss);
      EACH_KIND(RUN_IF_NAMED)
    } catch (const specgen::Error& error) {
      std::cout << "\"error\":\"" << to_string(error.kind()) << '"';
    }
  }
}
