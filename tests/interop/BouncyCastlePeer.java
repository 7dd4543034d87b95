import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.Security;
import java.security.Signature;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import org.bouncycastle.crypto.params.LMOtsParameters;
import org.bouncycastle.crypto.params.LMSigParameters;
import org.bouncycastle.jcajce.spec.LMSHSSKeyGenParameterSpec;
import org.bouncycastle.jcajce.spec.LMSKeyGenParameterSpec;
import org.bouncycastle.jcajce.spec.XMSSMTParameterSpec;
import org.bouncycastle.jcajce.spec.XMSSParameterSpec;
import org.bouncycastle.jce.provider.BouncyCastleProvider;

/**
 * Bouncy Castle as its users call it. It answers each line of tab-separated words with one line:
 *
 * <pre>
 * verify KEY_ALGORITHM SIGNATURE_ALGORITHM PUBLIC_KEY MESSAGE SIGNATURE
 * sign   KEY_ALGORITHM SIGNATURE_ALGORITHM PRIVATE_KEY MESSAGE SIGNATURE...
 * keygen KEY_ALGORITHM SIGNATURE_ALGORITHM PUBLIC_KEY MESSAGE SIGNATURE...
 * </pre>
 *
 * keygen also knows HSS, and leaves the used private key in PUBLIC_KEY.private.
 */
public final class BouncyCastlePeer {
  private static final String PROVIDER = BouncyCastleProvider.PROVIDER_NAME;

  private BouncyCastlePeer() {}

  public static void main(String[] arguments) throws IOException {
    Security.addProvider(new BouncyCastleProvider());
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      try {
        System.out.println(answer(line.split("\t")));
      } catch (GeneralSecurityException | IOException | RuntimeException error) {
        System.out.println(error.toString().replace('\n', ' '));
      }
    }
  }

  private static String answer(String[] words) throws GeneralSecurityException, IOException {
    KeyFactory keys = KeyFactory.getInstance(words[1].replace("HSS", "LMS"), PROVIDER);
    Signature signature = Signature.getInstance(words[2], PROVIDER);
    Path keyFile = Path.of(words[3]);
    byte[] message = Files.readAllBytes(Path.of(words[4]));
    if (words[0].equals("verify")) {
      signature.initVerify(keys.generatePublic(new X509EncodedKeySpec(Files.readAllBytes(keyFile))));
      signature.update(message);
      return signature.verify(Files.readAllBytes(Path.of(words[5]))) ? "valid" : "invalid";
    }
    PrivateKey key = words[0].equals("sign")
        ? keys.generatePrivate(new PKCS8EncodedKeySpec(Files.readAllBytes(keyFile)))
        : generate(words[1], keyFile);
    signature.initSign(key);
    for (int i = 5; i < words.length; i++) {
      signature.update(message);
      Files.write(Path.of(words[i]), signature.sign());
    }
    if (words[0].equals("keygen")) Files.write(Path.of(keyFile + ".private"), key.getEncoded());
    return "signed";
  }

  private static PrivateKey generate(String algorithm, Path publicKey)
      throws GeneralSecurityException, IOException {
    KeyPair pair = generate(algorithm);
    Files.write(publicKey, pair.getPublic().getEncoded());
    return pair.getPrivate();
  }

  static KeyPair generate(String algorithm) throws GeneralSecurityException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm.replace("HSS", "LMS"), PROVIDER);
    var level = new LMSKeyGenParameterSpec(LMSigParameters.lms_sha256_n32_h5, LMOtsParameters.sha256_n32_w4);
    if (algorithm.equals("HSS")) generator.initialize(new LMSHSSKeyGenParameterSpec(level, level));
    if (algorithm.equals("XMSS")) generator.initialize(XMSSParameterSpec.SHA2_10_256);
    if (algorithm.equals("XMSSMT")) generator.initialize(XMSSMTParameterSpec.XMSSMT_SHA2_20d4_256);
    return generator.generateKeyPair();
  }
}
