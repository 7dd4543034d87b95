#include "tests/fuzz/targets.hpp"

#include <array>
#include <numeric>
#include <stdexcept>

#include "hashgrove/errors.hpp"
#include "host/base/csv.hpp"
#include "host/base/json_message.hpp"
#include "host/base/text.hpp"
#include "host/base/wire.hpp"
#include "host/interchange/formats.hpp"
#include "host/interchange/public_keys.hpp"
#include "host/keys/envelope.hpp"
#include "host/keys/generate.hpp"
#include "host/keys/passed_fragments.hpp"
#include "host/keys/private_state.hpp"
#include "host/keys/record.hpp"
#include "host/manifest/manifest.hpp"
#include "host/pki/drafting.hpp"
#include "host/pki/signed_data.hpp"
#include "host/signing/signatures.hpp"
#include "host/statement/merkle.hpp"
#include "host/statement/statement.hpp"

namespace hashgrove::testing {
namespace {

void require_property(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string("it does not hold that ") + property);
}

/// An InputError is the one way to refuse, and its message must be safe to print. Only a list has several
/// lines.
template <class Parse>
bool parses(const Parse& parse, bool may_list = false) {
  try {
    parse();
    return true;
  } catch (const InputError& error) {
    require_property(std::ranges::all_of(split(error.what(), '\n'), is_printable) &&
                         (may_list || is_printable(error.what())),
                     "a refusal is printable");
    return false;
  }
}

/// The same from run to run, but for its envelopes, so that a finding can be replayed.
struct Specimen {
  SigningKey key;
  Bytes signature;  // of the empty message
  v1::KeyRecord record;
  v1::KeyRecord in_shares;  // if the key is stateful
  Bytes state;
};

Specimen make_specimen(const char* name) {
  const ParameterSet set = find_parameter_set(name);
  const Engine engine(set.kind, open_backend("portable", {.threads = 1}));
  const Identity identity = Identity::generate();
  std::vector<Recipients> copies;
  copies.reserve(2);
  while (copies.size() < 2) copies.emplace_back(identity.recipient());
  Specimen made;
  const auto keep = [&](std::span<const BuiltKey> built) {
    const BuiltKey& key = built[0];
    made.key = {{set, key.public_key},
                {key.seed.bytes().begin(), key.seed.bytes().end()},
                key.cache_level,
                key.cache};
    made.record = seal_key(key, "id", set, engine, copies[0]);
    made.in_shares = set.stateful() ? seal_key(key, "id", set, engine, Owners(copies)) : made.record;
  };
  const auto count_up = [](std::uint64_t, std::span<std::uint8_t> seed) {
    std::iota(seed.begin(), seed.end(), 0);
  };
  build_keys(engine, {.set = set, .count = 1, .seeds = count_up, .deliver = keep});
  made.state = to_bytes(unseal(as_bytes(made.record.sealed()), identity));

  SigningBackends backends("portable", 1);
  KeyTrees trees(made.key, {backends, nullptr});
  const Message empty{ByteView()};
  made.signature = set.stateful() ? sign_at(trees, 21, empty)
                                  : sign_stateless(made.key, backends, empty, {.deterministic = true});
  return made;
}

const std::vector<Specimen>& specimens() {
  static const std::vector<Specimen> all = {make_specimen("LMS_SHAKE_M24_H5/LMOTS_SHAKE_N24_W2"),
                                            make_specimen("5/4,5/2"), make_specimen("XMSSMT-SHA2_20/4_192"),
                                            make_specimen("SLH-DSA-SHA2-128f")};
  return all;
}

/// Most inputs start with a byte that picks a specimen.
const Specimen& picked(FieldReader& input) { return specimens()[input.number(1) % specimens().size()]; }

template <class Make>
std::vector<Bytes> for_each_specimen(const Make& make) {
  std::vector<Bytes> seeds;
  for (std::size_t i = 0; i < specimens().size(); ++i) {
    for (const Bytes& rest : make(specimens()[i])) append(seeds.emplace_back(big_endian(i, 1)), {rest});
  }
  return seeds;
}

Bytes bytes_of(const std::string& text) { return to_bytes(as_bytes(text)); }

// The checksum would stop nearly every change, so the binary encoding is tried too, with the checksum mended.
bool accepts_record(ByteView input) {
  Bytes saved = to_bytes(input);
  if (v1::KeyRecord record; !as_text(input).starts_with('{') && record.ParseFromString(as_text(input))) {
    record.mutable_create_time()->set_seconds(record.create_time().seconds() & 0xffffffff);
    record.mutable_create_time()->clear_nanos();
    record.set_checksum(checksum_of(record));
    saved = bytes_of(to_json_line(record));
  }
  v1::KeyRecord record;
  if (!parses([&] { record = parse_record(saved); })) return false;
  require_property(parse_record(as_bytes(to_json_line(record))).checksum() == record.checksum(),
                   "a record can be saved again");
  for (int share = 0; share < record.shares_size(); ++share)
    require_sound_record(share_record(record, share));
  require_property(as_text(parse_public_key(as_bytes(public_key_pem(record))).raw) == record.public_key(),
                   "its ID.pub has its public key");
  return true;
}

std::vector<Bytes> record_seeds() {
  std::vector<Bytes> seeds;
  for (const Specimen& specimen : specimens()) {
    for (const v1::KeyRecord* record : {&specimen.record, &specimen.in_shares})
      seeds.insert(seeds.end(), {bytes_of(to_json_line(*record)), bytes_of(record->SerializeAsString())});
  }
  return seeds;
}

bool accepts_private_state(ByteView input) {
  FieldReader fields(input);
  const Specimen& specimen = picked(fields);
  const ParameterSet& set = specimen.key.set();
  OpenedKey key;
  if (!parses([&] { key = parse_private_state(fields.rest(), specimen.record); })) return false;
  const v1::TreeCache& cache = key.rest.cache();
  require_property(key.seed.size() == set.seed_bytes() && key.rest.end_index() == set.index_count() &&
                       key.rest.seed().empty() &&
                       (!key.rest.has_cache() || cache.nodes().size() == set.row_bytes(cache.level())),
                   "an opened key fits its set");
  return true;
}

std::vector<Bytes> private_state_seeds() {
  return for_each_specimen([](const Specimen& specimen) { return std::array{specimen.state}; });
}

bool accepts_public_key(ByteView input) {
  FieldReader fields(input);
  const Specimen& specimen = picked(fields);
  const std::uint64_t stated = fields.number(1);
  PublicKeyHints hints{.bare = (stated & 1) != 0};
  if ((stated & 2) != 0) hints.family = specimen.key.set().family;
  if ((stated & 4) != 0) hints.set = specimen.key.set();
  PublicKey key;
  if (!parses([&] { key = parse_public_key(fields.rest(), hints); })) return false;
  const PublicKey again = parse_public_key(public_key_der(key.set.layout.oid, key.raw));
  require_property(again.raw == key.raw && again.set.kind == key.set.kind, "a public key can be saved again");
  require_property(!verify(key, Message(ByteView()), Bytes(key.set.signature_bytes)).valid,
                   "zeros are no signature");
  return true;
}

std::vector<Bytes> public_key_seeds() {
  return for_each_specimen([](const Specimen& specimen) {
    const ParameterSet& set = specimen.key.set();
    const Bytes& raw = specimen.key.public_key.raw;
    std::vector<Bytes> forms = {raw, bytes_of(to_hex(raw)), public_key_der(set.layout.oid, raw),
                                bytes_of(public_key_pem(set, raw)), bytes_of(to_json_line(specimen.record))};
    for (Bytes& form : forms) form.insert(form.begin(), 4);
    return forms;
  });
}

bool accepts_signature(ByteView input) {
  FieldReader fields(input);
  const Specimen& specimen = picked(fields);
  const Verdict verdict = verify(specimen.key.public_key, Message(ByteView()), fields.rest(), {},
                                 *open_chain_backend("portable"));
  require_property(verdict.valid == std::ranges::equal(fields.rest(), specimen.signature),
                   "only the signature that was made is valid");
  require_property(verdict.valid == verdict.reason.empty(), "an invalid signature has a reason");
  return verdict.valid;
}

std::vector<Bytes> signature_seeds() {
  return for_each_specimen([](const Specimen& specimen) { return std::array{specimen.signature}; });
}

bool accepts_set_name(ByteView input) {
  ParameterSet set;
  if (!parses([&] { set = find_parameter_set(as_text(input)); })) return false;
  const ParameterSet again = find_parameter_set(set.name);
  require_property(again.name == set.name && again.signature_bytes == set.signature_bytes,
                   "a canonical name names its set");
  require_property(set.total_height() <= (set.stateful() ? 60U : 68U) && set.key_work() > 0,
                   "a set is within the limits");
  return true;
}

std::vector<Bytes> set_name_seeds() {
  std::vector<Bytes> seeds;
  for (const char* name :
       {"XMSS-SHA2_10_256", "xmssmt-shake256_60/12_192", "SLH_DSA_PURE_SHAKE_256F", "2.16.840.1.101.3.4.3.20",
        "15/4, 10/8", "LMS_SHA256_H10_W4_H5_W8", "SHAKE-256(192),HW(5,2),HW(25,1)",
        "LMS_SHA256_M24_H5/LMOTS_SHA256_N24_W8,LMS_SHA256_M24_H20/LMOTS_SHA256_N24_W1"})
    seeds.push_back(bytes_of(name));
  return seeds;
}

bool accepts_manifest(ByteView input) {
  // A recipient may be any path on the machine.
  if (ascii_upper(as_text(plain_text<Bytes>(input))).find("RECIP") != std::string::npos) return false;
  const ManifestOptions options{.set = find_parameter_set("5/8")};
  std::optional<Manifest> manifest;
  if (!parses([&] { manifest = parse_manifest(to_bytes(input), "it", "/nonexistent", options); }, true) ||
      !manifest)
    return false;
  const IdList& ids = manifest->key_list.ids;
  std::string listed = "id,note\n";
  for (std::uint32_t index = 0; index < ids.size(); ++index) {
    const std::string id = ids.at(index);
    require_property(what_is_wrong_with_id(id).empty() && ids.find(id) == index,
                     "each id is a file name of its own");
    listed += csv_cell(id) + ",x\n";
  }
  // An id that was marked as text may be refused without its mark.
  std::string digest = ids.digest();
  parses([&] { digest = parse_manifest(bytes_of(listed), "it", "", options).key_list.ids.digest(); }, true);
  require_property(digest == ids.digest(), "a list in CSV is never read as other ids");
  return true;
}

std::vector<Bytes> manifest_seeds() {
  std::vector<Bytes> seeds;
  for (const char* text : {"007\n7\n# note\nZ\xc3\xbcrich\n",
                           "\xef\xbb\xbfLot 1;\r\n;\r\nID;set\r\n\"a;b\";10/8\r\n=\"1.0\";\r\n",
                           "{\"id\":\"a\",\"set\":\"10/4\"}\n{\"id\":7,\"more\":[1,{}]}\n"})
    seeds.push_back(bytes_of(text));
  return seeds;
}

bool accepts_passphrase_id(ByteView input) {
  return parses([&] {
    require_property(PassphraseId::parse(as_text(input)).text() == as_text(input),
                     "an identifier has one spelling");
  });
}

std::vector<Bytes> passphrase_id_seeds() {
  return {bytes_of(PassphraseKey::placeholder({}, {}).id_text()),
          bytes_of(PassphraseKey::placeholder(KdfChoice{KdfFunction::lyra2_blamka}.settle(), {}).id_text())};
}

v1::Proof specimen_proof() {
  const Path folder = std::filesystem::temp_directory_path() / ("hashgrove-fuzz-" + to_hex(public_random(8)));
  std::ignore = Maker::create(folder / "maker", "fuzz", std::nullopt);
  const Maker maker({folder / "maker"}, {});
  remove_all(folder);
  StatedKeys keys;
  for (const char* id : {"a", "b", "c"}) {
    v1::KeyRecord record;
    record.set_id(id);
    keys.add(record);
  }
  return make_proof(keys.listed[1], 1, MerklePaths(keys.leaves).path(1),
                    sign_statement({}, keys, maker.signer()));
}

bool accepts_proof(ByteView input) {
  return parses([&] {
    v1::Proof proof;
    parse_stored_json(input, "proof", 1, proof);
    verify_proof(proof);
  });
}

bool accepts_statement(ByteView input) {
  return parses([&] { SignedStatement::parse(input); });
}

/// Its first two bytes pick a specimen, whose set is named, and a format.
bool accepts_peer_key(ByteView input) {
  FieldReader fields(input);
  const ParameterSet& named = picked(fields).key.set();
  const Format& format = formats()[fields.number(1) % formats().size()];
  PeerKey key;
  if (!format.is_private() || !parses([&] { key = format.decode(fields.rest(), &named); })) return false;
  require_property(key.seed.size() == key.set.seed_bytes() && key.skipped <= key.next_index,
                   "a key fits its set");
  return true;
}

std::vector<Bytes> peer_key_seeds() {
  return for_each_specimen([](const Specimen& specimen) {
    SigningBackends backends("portable", 1);
    KeyTrees trees(specimen.key, {backends, nullptr});
    std::vector<Bytes> saved;
    for (std::size_t i = 0; i < formats().size(); ++i) {
      const Format& format = formats()[i];
      if (format.is_private() && format.why_not(specimen.key.set(), 0).empty())
        append(saved.emplace_back(big_endian(i, 1)), {encode_private_key(format, trees, 0, true)});
    }
    return saved;
  });
}

Bytes signed_by(const Specimen& specimen, const Message& message) {
  SigningBackends backends("portable", 1);
  KeyTrees trees(specimen.key, {backends, nullptr});
  return specimen.key.set().stateful()
             ? sign_at(trees, 0, message)
             : sign_stateless(specimen.key, backends, message, {.deterministic = true});
}

/// A request, a certificate, a CRL, and SignedData of the empty message.
std::array<Bytes, 4> pki_of(const Specimen& specimen) {
  const auto finished = [&](const ToBeSigned& draft) {
    return SignedObject::parse(as_bytes(draft.pem_with(signed_by(specimen, Message(draft.contents))))).der;
  };
  const PublicKey& key = specimen.key.public_key;
  const Name name = SubjectPattern("/CN=fuzz").for_id("");
  const Bytes certificate = finished(draft_self_signed(key, name.get(), nullptr, {true, 0, no_expiry}));
  const Path file = std::filesystem::temp_directory_path() / ("hashgrove-fuzz-" + to_hex(public_random(8)));
  std::ignore = Folder::create_for(file).publish(file.filename(), certificate, public_file_mode);
  const CertifiedKey issuer(file, key, KU_CRL_SIGN, "fuzz");
  remove(file);
  const SignedDataDraft cms(issuer, Message(ByteView()));
  return {finished(draft_request(key, name.get(), alternative_names({"DNS:a"}, "").get())), certificate,
          finished(draft_crl(issuer, {{}, {}, {"01"}, "superseded", no_expiry})),
          cms.with(signed_by(specimen, cms.to_be_signed()))};
}

bool accepts_signed_object(ByteView input) {
  FieldReader fields(input);
  const Specimen& specimen = picked(fields);
  Verdict verdict{};
  if (!parses([&] {
        const SignedObject object = SignedObject::parse(fields.rest());
        verdict = object.verify({specimen.key.public_key});
        if (object.request)
          std::ignore = object.verify(VerifyingKey::of(X509_REQ_get_X509_PUBKEY(object.request.get())));
      }))
    return false;
  require_property(verdict.valid == verdict.reason.empty() && is_printable(verdict.reason),
                   "a verdict has its reason");
  return verdict.valid;
}

std::vector<Bytes> signed_object_seeds() {
  return for_each_specimen([](const Specimen& specimen) {
    const std::array<Bytes, 4> all = pki_of(specimen);
    return std::vector(all.begin(), all.end() - 1);
  });
}

bool accepts_signed_data(ByteView input) {
  FieldReader fields(input);
  const PublicKey& key = picked(fields).key.public_key;
  require_property(!verify_signed_data(key, Message(as_bytes("another")), fields.rest()).valid,
                   "what was never signed is not valid");
  return verify_signed_data(key, Message(ByteView()), fields.rest()).valid;
}

std::vector<Bytes> signed_data_seeds() {
  return for_each_specimen([](const Specimen& specimen) { return std::array{pki_of(specimen).back()}; });
}

/// A subject, and after a line feed an alternative name.
bool accepts_subject(ByteView input) {
  const std::vector<std::string> lines = split(as_text(input), '\n');
  return !lines.empty() && parses([&] {
    const SubjectPattern pattern(lines[0]);
    require_property(X509_NAME_entry_count(pattern.for_id("ab").get()) ==
                         X509_NAME_entry_count(pattern.for_id("a/O=b+OU=c,L=d").get()),
                     "an id stays one value");
    alternative_names({lines.begin() + 1, lines.end()}, "id");
  });
}

std::vector<Bytes> subject_seeds() {
  return {bytes_of("/C=NO/O=A\\/S+OU=b/CN={id}\nDNS:{id}.example"),
          bytes_of("/2.5.4.5={id}\nIP:::1\nemail:a@b")};
}

bool accepts_fragments(ByteView input) {
  return parses(
      [&] { require_property(!PassedFragments::parse(input, "it").envelopes.empty(), "it has a fragment"); });
}

std::vector<Bytes> fragments_seeds() {
  const std::string line =
      R"({"format":1,"id":"a","officer":"o","passed_to":"p","fragment":{"sha256":"00","sealed":"AA=="}})";
  return {bytes_of(line), bytes_of(line + "\n" + line)};
}

constexpr std::array all_fuzz_targets = {
    FuzzTarget{"record", accepts_record, record_seeds},
    FuzzTarget{"private_state", accepts_private_state, private_state_seeds},
    FuzzTarget{"public_key", accepts_public_key, public_key_seeds},
    FuzzTarget{"signature", accepts_signature, signature_seeds},
    FuzzTarget{"set_name", accepts_set_name, set_name_seeds},
    FuzzTarget{"manifest", accepts_manifest, manifest_seeds},
    FuzzTarget{"passphrase_id", accepts_passphrase_id, passphrase_id_seeds},
    FuzzTarget{"peer_key", accepts_peer_key, peer_key_seeds},
    FuzzTarget{"signed_object", accepts_signed_object, signed_object_seeds},
    FuzzTarget{"signed_data", accepts_signed_data, signed_data_seeds},
    FuzzTarget{"subject", accepts_subject, subject_seeds},
    FuzzTarget{"fragments", accepts_fragments, fragments_seeds},
    FuzzTarget{"statement", accepts_statement,
               [] { return std::vector<Bytes>{bytes_of(specimen_proof().statement())}; }},
    FuzzTarget{"proof", accepts_proof,
               [] { return std::vector<Bytes>{bytes_of(to_json_line(specimen_proof()))}; }},
};

}  // namespace

std::span<const FuzzTarget> fuzz_targets() { return all_fuzz_targets; }

}  // namespace hashgrove::testing
