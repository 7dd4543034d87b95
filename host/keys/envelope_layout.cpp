#include "host/keys/envelope_layout.hpp"

#include <openssl/asn1.h>
#include <openssl/err.h>

#include "hashgrove/errors.hpp"

namespace hashgrove {

void refuse_envelope(const std::string& cause) {
  ERR_clear_error();
  throw InputError("its sealed state " + cause);
}

std::vector<DerElement> elements_of(ByteView der, std::size_t at_least) {
  std::optional<std::vector<DerElement>> elements = der_elements(der, 0);
  if (!elements) refuse_envelope("is not DER");
  if (elements->size() < at_least) refuse_envelope("is not a whole CMS envelope");
  return std::move(*elements);
}

EnvelopeLayout::EnvelopeLayout(ByteView envelope) {
  const auto content_info = elements_of(elements_of(envelope, 1)[0].contents, 2);
  auto fields = elements_of(elements_of(content_info[1].contents, 1)[0].contents, 4);
  // That leaves version, recipientInfos, authEncryptedContentInfo and mac.
  std::erase_if(fields, [](const DerElement& optional) { return optional.tag_class != V_ASN1_UNIVERSAL; });
  if (fields.size() != 4) refuse_envelope("is not a whole CMS envelope");
  const auto content = elements_of(fields[2].contents, 3);
  recipients = fields[1].contents;
  cipher = elements_of(content[1].contents, 1);
  ciphertext = content[2].contents;
  mac = fields[3];
}

}  // namespace hashgrove
