import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.Security;
import java.util.Date;
import org.bouncycastle.asn1.nist.NISTObjectIdentifiers;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.cert.X509CRLHolder;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.X509v2CRLBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.cms.CMSProcessableByteArray;
import org.bouncycastle.cms.CMSSignedData;
import org.bouncycastle.cms.CMSSignedDataGenerator;
import org.bouncycastle.cms.SignerInformation;
import org.bouncycastle.cms.jcajce.JcaSignerInfoGeneratorBuilder;
import org.bouncycastle.cms.jcajce.JcaSimpleSignerInfoVerifierBuilder;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.operator.jcajce.JcaContentVerifierProviderBuilder;
import org.bouncycastle.operator.jcajce.JcaDigestCalculatorProviderBuilder;
import org.bouncycastle.pkcs.PKCS10CertificationRequest;
import org.bouncycastle.pkcs.jcajce.JcaPKCS10CertificationRequestBuilder;

/**
 * Bouncy Castle's X.509 and CMS, asked as BouncyCastlePeer is:
 *
 * <pre>
 * issued CERTIFICATE PEM_FILE
 * cms    CERTIFICATE MESSAGE SIGNATURE
 * make   ALGORITHM CERTIFICATE REQUEST CRL [MESSAGE SIGNATURE SIGNATURE_WITHOUT_ATTRIBUTES]
 * </pre>
 */
public final class BouncyCastlePki {
  private static final String PROVIDER = BouncyCastleProvider.PROVIDER_NAME;

  private BouncyCastlePki() {}

  public static void main(String[] arguments) throws IOException {
    Security.addProvider(new BouncyCastleProvider());
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      String[] words = line.split("\t");
      try {
        System.out.println(words[0].equals("make") ? make(words) : verdict(words));
      } catch (Exception error) {
        System.out.println(error.toString().replace('\n', ' '));
      }
    }
  }

  private static Object fromPem(String file) throws IOException {
    try (PEMParser parser = new PEMParser(Files.newBufferedReader(Path.of(file)))) {
      return parser.readObject();
    }
  }

  private static CMSProcessableByteArray content(String file) throws IOException {
    return new CMSProcessableByteArray(Files.readAllBytes(Path.of(file)));
  }

  private static String verdict(String[] words) throws Exception {
    var issuer = (X509CertificateHolder) fromPem(words[1]);
    return (words[0].equals("cms") ? signs(issuer, words) : issued(issuer, fromPem(words[2]))) ? "valid"
                                                                                               : "invalid";
  }

  private static boolean signs(X509CertificateHolder certificate, String[] words) throws Exception {
    var signed = new CMSSignedData(content(words[2]), Files.readAllBytes(Path.of(words[3])));
    SignerInformation signer = signed.getSignerInfos().iterator().next();
    return signer.getSID().match(certificate)
        && signer.verify(new JcaSimpleSignerInfoVerifierBuilder().setProvider(PROVIDER).build(certificate));
  }

  private static boolean issued(X509CertificateHolder issuer, Object object) throws Exception {
    var verifier = new JcaContentVerifierProviderBuilder().setProvider(PROVIDER).build(issuer);
    if (object instanceof X509CertificateHolder certificate) return certificate.isSignatureValid(verifier);
    if (object instanceof X509CRLHolder crl) return crl.isSignatureValid(verifier);
    return ((PKCS10CertificationRequest) object).isSignatureValid(verifier);
  }

  private static String make(String[] words) throws Exception {
    KeyPair pair = BouncyCastlePeer.generate(words[1]);
    var signers = new JcaContentSignerBuilder(words[1].replace("HSS", "LMS")).setProvider(PROVIDER);
    var name = new X500Name("CN=peer");
    var now = new Date();
    X509CertificateHolder certificate =
        new JcaX509v3CertificateBuilder(name, BigInteger.ONE, now, now, name, pair.getPublic())
            .build(signers.build(pair.getPrivate()));
    Files.write(Path.of(words[2]), certificate.getEncoded());
    Files.write(Path.of(words[3]),
        new JcaPKCS10CertificationRequestBuilder(name, pair.getPublic())
            .build(signers.build(pair.getPrivate()))
            .getEncoded());
    Files.write(Path.of(words[4]),
        new X509v2CRLBuilder(name, now).build(signers.build(pair.getPrivate())).getEncoded());
    for (int i = 6; i < words.length; i++) {
      var generator = new CMSSignedDataGenerator();
      generator.addSignerInfoGenerator(new JcaSignerInfoGeneratorBuilder(
          new JcaDigestCalculatorProviderBuilder().setProvider(PROVIDER).build())
              .setContentDigest(new AlgorithmIdentifier(NISTObjectIdentifiers.id_sha256))
              .setDirectSignature(i == 7)
              .build(signers.build(pair.getPrivate()), certificate));
      Files.write(Path.of(words[i]), generator.generate(content(words[5]), false).getEncoded());
    }
    return "made";
  }
}
