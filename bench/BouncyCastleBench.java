import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Security;
import java.security.Signature;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.jcajce.spec.LMSKeyGenParameterSpec;
import org.bouncycastle.jcajce.spec.SLHDSAParameterSpec;
import org.bouncycastle.jcajce.spec.XMSSParameterSpec;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.pqc.jcajce.provider.BouncyCastlePQCProvider;
import org.bouncycastle.pqc.jcajce.spec.FalconParameterSpec;

/**
 * Bouncy Castle in the benchmark.
 *
 * <pre>
 * keygen SET COUNT            makes that many keys; the status is 77 if it lacks the set
 * scheme FALCON_SET SECONDS   prints times and sizes, from turns of that length
 * </pre>
 */
public final class BouncyCastleBench {
  private interface Work {
    void run() throws GeneralSecurityException;
  }

  private BouncyCastleBench() {}

  public static void main(String[] arguments) throws GeneralSecurityException {
    Security.addProvider(new BouncyCastleProvider());
    Security.addProvider(new BouncyCastlePQCProvider());
    KeyPairGenerator generator = generatorOf(arguments[1]);
    if (generator == null) System.exit(77);
    if (arguments[0].equals("scheme")) {
      timeFalcon(generator, Double.parseDouble(arguments[2]));
      return;
    }
    // The tree may be built only when the public key is asked for.
    for (int left = Integer.parseInt(arguments[2]); left > 0; left--)
      generator.generateKeyPair().getPublic().getEncoded();
  }

  private static KeyPairGenerator generatorOf(String set) throws GeneralSecurityException {
    return switch (set) {
      case "XMSS-SHA2_10_256" -> generator("XMSS", XMSSParameterSpec.SHA2_10_256);
      case "XMSS-SHA2_10_192" -> generator("XMSS", XMSSParameterSpec.SHA2_10_192);
      case "XMSS-SHA2_10_512" -> generator("XMSS", XMSSParameterSpec.SHA2_10_512);
      case "XMSS-SHAKE256_10_256" -> generator("XMSS", XMSSParameterSpec.SHAKE256_10_256);
      case "LMS_SHA256_H10_W4" ->
        generator("LMS", LMSKeyGenParameterSpec.fromNames("lms-sha256-n32-h10", "sha256-n32-w4"));
      case "LMS_SHA256_H10_W8" ->
        generator("LMS", LMSKeyGenParameterSpec.fromNames("lms-sha256-n32-h10", "sha256-n32-w8"));
      case "SLH-DSA-SHA2-128s", "SLH-DSA-SHAKE-128s" ->
        generator("SLH-DSA", SLHDSAParameterSpec.fromName(set));
      case "Falcon-512", "Falcon-1024" -> generator("Falcon", FalconParameterSpec.fromName(set));
      default -> null;
    };
  }

  private static KeyPairGenerator generator(String algorithm, AlgorithmParameterSpec set)
      throws GeneralSecurityException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
    generator.initialize(set);
    return generator;
  }

  private static void timeFalcon(KeyPairGenerator generator, double seconds) throws GeneralSecurityException {
    KeyPair pair = generator.generateKeyPair();
    Signature falcon = Signature.getInstance("Falcon");
    byte[] message = new byte[32];
    byte[][] signature = new byte[1][];
    time("keygen", seconds, generator::generateKeyPair);
    time("sign", seconds, () -> {
      falcon.initSign(pair.getPrivate());
      falcon.update(message);
      signature[0] = falcon.sign();
    });
    time("verify", seconds, () -> {
      falcon.initVerify(pair.getPublic());
      falcon.update(message);
      if (!falcon.verify(signature[0])) throw new GeneralSecurityException("a signature did not verify");
    });
    System.out.println("signature_bytes " + signature[0].length);
    SubjectPublicKeyInfo publicKey = SubjectPublicKeyInfo.getInstance(pair.getPublic().getEncoded());
    System.out.println("public_key_bytes " + publicKey.getPublicKeyData().getBytes().length);
  }

  /** Prints the best of three turns, since the first ones share their core with the compiler. */
  private static void time(String name, double seconds, Work work) throws GeneralSecurityException {
    double[] milliseconds = new double[3];
    for (int turn = 0; turn < milliseconds.length; turn++) {
      long start = System.nanoTime();
      int calls = 0;
      for (; System.nanoTime() - start < seconds * 1e9; calls++) work.run();
      milliseconds[turn] = (System.nanoTime() - start) / 1e6 / calls;
    }
    System.out.println(name + "_ms " + Arrays.stream(milliseconds).min().getAsDouble());
  }
}
