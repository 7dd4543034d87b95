import java.io.FileInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.cert.CertPathValidator;
import java.security.cert.CertStore;
import java.security.cert.CertificateFactory;
import java.security.cert.CollectionCertStoreParameters;
import java.security.cert.PKIXParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509Certificate;
import java.util.Set;

/** The JDK alone validates a path, with revocation. Its arguments are ROOT, CERTIFICATE and CRL. */
public final class JdkPki {
  private JdkPki() {}

  public static void main(String[] files) throws GeneralSecurityException, IOException {
    CertificateFactory factory = CertificateFactory.getInstance("X.509");
    try (var root = new FileInputStream(files[0]); var issued = new FileInputStream(files[1]);
        var crl = new FileInputStream(files[2])) {
      var anchor = (X509Certificate) factory.generateCertificate(root);
      anchor.verify(anchor.getPublicKey());
      var parameters = new PKIXParameters(Set.of(new TrustAnchor(anchor, null)));
      parameters.addCertStore(
          CertStore.getInstance("Collection", new CollectionCertStoreParameters(factory.generateCRLs(crl))));
      CertPathValidator.getInstance("PKIX").validate(
          factory.generateCertPath(factory.generateCertificates(issued).stream().toList()), parameters);
    }
  }
}
