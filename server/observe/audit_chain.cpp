#include "server/observe/audit_chain.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <format>
#include <fstream>

#include "host/base/openssl.hpp"
#include "host/base/text.hpp"

namespace hashgrove::server {
namespace {

constexpr std::string_view chain_label = R"(,"chain":")";
constexpr std::string_view hash_label = R"(,"link":")";
constexpr std::size_t hash_digits = 64;

std::string last_bytes_of(const Path& log) {
  constexpr std::uintmax_t most = 256 << 10;
  std::error_code unknown;
  if (!is_regular_file(log, unknown)) return "";
  const std::uintmax_t size = file_size(log, unknown);
  std::ifstream in(log, std::ios::binary);
  in.seekg(static_cast<std::streamoff>(size - std::min(size, most)));
  return {std::istreambuf_iterator<char>(in), {}};
}

}  // namespace

// Quotes within a value are escaped, so no caller's text can pass for one of the labels.
std::optional<ChainedLine> parse_chained_line(std::string_view json) {
  const std::size_t start = json.rfind(chain_label);
  if (start == std::string_view::npos) return std::nullopt;
  // ,"chain":"C","number":"N","previous":"P","link":"L"}
  const std::vector<std::string> parts = split(json.substr(start), '"');
  if (parts.size() != 17 || parts[5] != "number" || parts[9] != "previous" || parts[13] != "link" ||
      parts[16] != "}")
    return std::nullopt;
  ChainedLine line{{parts[3], 0, parts[15]}, parts[11], false};
  std::from_chars(parts[7].data(), parts[7].data() + parts[7].size(), line.link.number);
  const std::string_view hashed = json.substr(0, json.rfind(hash_label));
  line.is_intact = to_hex(sha256(as_bytes(hashed))) == line.link.hash;
  return line;
}

std::optional<ChainLink> read_audit_head(const Path& file) {
  std::ifstream words(file);
  ChainLink link;
  words >> link.chain >> link.number >> link.hash;
  const bool is_sound =
      words && from_hex(link.chain) && link.hash.size() == hash_digits && from_hex(link.hash);
  return is_sound ? std::optional(link) : std::nullopt;
}

AuditChain::AuditChain(Path head_file, const Path& log)
    : head_file_(std::move(head_file)),
      head_(read_audit_head(head_file_)
                .value_or(ChainLink{to_hex(public_random(8)), 0, std::string(hash_digits, '0')})) {
  for (const std::string& text : split(last_bytes_of(log), '\n')) {
    const std::optional<ChainedLine> line = parse_chained_line(text);
    if (line && line->is_intact && line->link.chain == head_.chain && line->link.number > head_.number)
      head_ = line->link;
  }
}

std::string AuditChain::line_for(std::string_view json) {
  const std::string hashed =
      std::format(R"({}{}{}","number":"{}","previous":"{}")", json.substr(0, json.size() - 1), chain_label,
                  head_.chain, head_.number + 1, head_.hash);
  next_hash_ = to_hex(sha256(as_bytes(hashed)));
  return std::format("{}{}{}\"}}\n", hashed, hash_label, next_hash_);
}

// The file is written in place and always has one size, so a full disk does not hinder it. If it cannot be
// written at all, the log goes on: a restart then begins a new chain, which is no reason to refuse calls.
void AuditChain::advance() {
  ++head_.number;
  head_.hash = next_hash_;
  if (!file_ || file_->get() < 0)
    file_.emplace(open(head_file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, private_file_mode));
  const std::string text = std::format("{} {:020} {}\n", head_.chain, head_.number, head_.hash);
  std::ignore = pwrite(file_->get(), text.data(), text.size(), 0);
}

void AuditChain::sync() const {
  if (file_) fdatasync(file_->get());
}

}  // namespace hashgrove::server
