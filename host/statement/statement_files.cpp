#include "host/statement/statement_files.hpp"

#include <algorithm>
#include <numeric>

#include <charconv>
#include "hashgrove/limits.hpp"
#include "host/base/json_message.hpp"
#include "host/base/text.hpp"
#include "host/base/version.hpp"

namespace hashgrove {
namespace {

/// Anything else, such as a pipe, could keep a check waiting for ever.
void require_plain_file(const Path& path) {
  if (std::error_code unknown; !is_regular_file(path, unknown))
    throw InputError(shown(path) + " is missing, or is not a file");
}

}  // namespace

SignedStatement read_statement(const Path& path) {
  require_plain_file(path);
  const Bytes saved = read_file(path, limits::statement_bytes);
  try {
    return SignedStatement::parse(saved);
  } catch (const InputError& error) {
    throw InputError("cannot use " + shown(path) + ": " + error.what());
  }
}

std::vector<Digest> read_leaves_of(const Path& statement_path, const SignedStatement& statement) {
  const Path path = leaves_beside(statement_path);
  require_plain_file(path);
  const std::uint64_t count = statement.says.count();
  std::error_code unknown;
  const bool fits = count <= limits::keys_in_batch && file_size(path, unknown) == count * sizeof(Digest);
  std::vector<Digest> leaves(fits ? count : 0);
  if (fits) read_some(open_to_read(path), {leaves.front().data(), count * sizeof(Digest)}, path);
  if (!statement.has_leaves(leaves))
    throw InputError(shown(path) + " does not give the root that the maker signed, so it was changed");
  return leaves;
}

std::string statement_file_name(std::size_t number) {
  return "statement" + (number == 0 ? "" : "-" + std::to_string(number + 1)) + ".cms";
}

bool is_statement_file(std::string_view name) {
  constexpr std::string_view numbered = "statement-";
  if (!name.starts_with(numbered)) return name == statement_file_name(0);
  std::size_t number = 0;
  std::from_chars(name.data() + numbered.size(), name.data() + name.size(), number);
  return number > 1 && name == statement_file_name(number - 1);
}

void store_statement(const Folder& folder, const std::string& name, ByteView der,
                     std::span<const Digest> leaves) {
  const Path path = folder.path() / name;
  const auto refuse = [](const Path& file) {
    throw InputError(shown(file) + " is there already, and is for other keys", Code::output_taken);
  };
  if (folder.has(name) && !read_statement(path).has_leaves(leaves)) refuse(path);
  const ByteView bytes = bytes_of(leaves);
  const Path beside = leaves_beside(path);
  const bool is_new =
      !folder.has(beside.filename()) && folder.publish(beside.filename(), bytes, public_file_mode);
  if (!is_new && !holds_exactly(beside, bytes)) refuse(beside);
  if (!folder.has(name)) std::ignore = folder.publish(name, as_bytes(in_pem("CMS", der)), public_file_mode);
}

void store_proof(const Folder& folder, const v1::Proof& proof) {
  folder.replace(proof.key().id() + ".proof", as_bytes(to_json_line(proof)), public_file_mode);
}

v1::Proof read_proof(const Path& path) {
  v1::Proof proof;
  parse_stored_json(read_file(path, limits::statement_bytes), "proof", statement_format, proof);
  return proof;
}

Statements::Statements(const Path& folder) {
  std::vector<std::string> names;
  Folder::open(folder).for_each_name([&](std::string_view name) {
    if (is_statement_file(name)) names.emplace_back(name);
  });
  std::ranges::sort(names, {}, [](const std::string& name) { return std::pair(name.size(), name); });
  std::uint64_t keys = 0;
  for (const std::string& name : names) {
    SignedStatement statement = read_statement(folder / name);
    keys += std::min(statement.says.count(), limits::keys_in_batch + 1);
    if (keys > limits::keys_in_batch)
      throw InputError("the statements in " + shown(folder) + " cover more keys than a batch can have");
    std::vector<Digest> leaves = read_leaves_of(folder / name, statement);
    Entry& entry = entries_.emplace_back(Entry{folder / name, std::move(statement), std::move(leaves)});
    entry.sorted.resize(entry.leaves.size());
    std::iota(entry.sorted.begin(), entry.sorted.end(), 0);
    std::ranges::sort(entry.sorted, {},
                      [&](std::uint32_t position) -> const Digest& { return entry.leaves[position]; });
  }
}

std::optional<std::uint32_t> Statements::find(const Digest& leaf) {
  for (std::size_t tried = 0; tried < entries_.size(); ++tried, latest_ = (latest_ + 1) % entries_.size()) {
    const Entry& entry = entries_[latest_];
    const auto leaf_at = [&](std::uint32_t position) -> const Digest& { return entry.leaves[position]; };
    const auto found = std::ranges::lower_bound(entry.sorted, leaf, {}, leaf_at);
    if (found != entry.sorted.end() && leaf_at(*found) == leaf) return *found;
  }
  return std::nullopt;
}

const Statements::Entry* Statements::covering(const v1::StatedKey& key) {
  return find(leaf_of(key)) ? &entries_[latest_] : nullptr;
}

std::optional<v1::Proof> Statements::prove(const v1::StatedKey& key) {
  const std::optional<std::uint32_t> position = find(leaf_of(key));
  if (!position) return std::nullopt;
  Entry& entry = entries_[latest_];
  const MerklePaths& paths = entry.paths ? *entry.paths : entry.paths.emplace(entry.leaves);
  return make_proof(key, *position, paths.path(*position), entry.statement.der);
}

}  // namespace hashgrove
