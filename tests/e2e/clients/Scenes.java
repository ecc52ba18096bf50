import java.io.FileInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.time.LocalDate;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import pkseed.Client;
import pkseed.Lease;
import pkseed.Options;
import pkseed.PkseedException;
import pkseed.Reply;

/** Scenes SCENE URL TOKEN [FILE] prints what happens, for test_java.py to judge. */
public final class Scenes {
    private Scenes() {
    }

    private static void attempt(Runnable call) {
        try {
            call.run();
        } catch (PkseedException | IllegalArgumentException refused) {
            System.out.println(refused.getClass().getSimpleName() + " " + refused.getMessage());
        }
    }

    private static void threads(Client client) throws InterruptedException {
        Lease lease = client.lease("t", 97);
        Thread[] threads = new Thread[8];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> IntStream.range(0, 1000).forEach(turn -> {
                String value = turn % 2 == 0 ? lease.value() : String.format("N%09dx", lease.number());
                System.out.println(turn % 50 == 0 ? client.serial("t") : value);
            }));
            threads[i].start();
        }

        for (Thread thread : threads) {
            thread.join();
        }
    }

    private static void failToStore(Client client, String key, Callable<Boolean> discardDraft) {
        try {
            client.gapless("invoice", new Options().scope("acme").key(key), discardDraft, number -> {
                throw new IOException(number);
            });
        } catch (IOException failure) {
            System.out.println(failure.getMessage() + " " + failure.getSuppressed().length);
        }
    }

    private static void gapless(Client client) {
        Options kept = new Options().scope("acme").key("kept");
        String stored = client.gapless("invoice", kept, () -> true, number -> number);
        System.out.println(stored);

        failToStore(client, "abandoned", () -> true);
        failToStore(client, "committed", () -> false);
        failToStore(client, "unknown", () -> {
            throw new IllegalStateException("the database is down");
        });

        try {
            client.serial("invoice", kept.key("abandoned"));
        } catch (PkseedException.VoidNumber voided) {
            System.out.println(voided.values());
        }
    }

    private static void operations(Client client) {
        Options acme = new Options().scope("ac\"me 发票");
        System.out.println(client.serialBatch("dated", 2, acme.key("k").date(LocalDate.of(2025, 3, 1))));

        Reply found = client.serialLookup("dated", acme.key("k"));
        System.out.println(found.text("date") + " " + found.number("count") + " " + found.text("reason"));
        System.out.println(client.scopes().parts("rows").get(0).text("scope").equals("ac\"me 发票"));

        Options sharded = new Options().layout("sharded");
        long id = client.idBatch(2, sharded.fields(Map.of("shard", 5L)))[1];
        System.out.println(client.decode(Long.toString(id), sharded).part("fields").number("shard"));
        System.out.println(client.lease("top", 2).number());

        attempt(() -> client.code("dept", new Options().rule("2,2")));
        attempt(() -> client.serial("dated", acme));
        attempt(() -> client.lease("dated", 10, acme).value());
        attempt(() -> client.serial("dated", acme.key("half \ud83d")));
        attempt(() -> client.serial("dated", acme.key("three").count(3)));
        attempt(() -> Client.builder("localhost:8080").build());
        attempt(() -> Client.builder("http://a:secret@localhost").build());
        attempt(() -> Client.builder("http://localhost").token("secret\r\nX: y"));
    }

    private static void silence(Client client) {
        Lease lease = client.withDeadline(Duration.ofSeconds(2)).lease("t", 10);
        for (int i = 0; i < 6; i++) {
            new Thread(() -> {
                try {
                    lease.number();
                } catch (PkseedException.NoReply refused) {
                    System.out.println(System.identityHashCode(refused));
                }
            }).start();
        }
    }

    private static SSLContext trusting(String file) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        try (FileInputStream pem = new FileInputStream(file)) {
            store.setCertificateEntry("own", CertificateFactory.getInstance("X.509").generateCertificate(pem));
        }

        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }

    private static void spring(String url, String token) {
        System.setProperty("pkseed.urls", url);
        System.setProperty("pkseed.token", token);
        try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext(KeyService.class)) {
            KeyService keys = context.getBean(KeyService.class);
            System.out.println(keys.getId() + " " + keys.getSerialNum("user"));
            System.out.println(keys.getCode("dept", "01", "2|2"));
        }
    }

    public static void main(String[] args) throws Exception {
        Client client = Client.builder(args[1]).token(args[2]).deadline(Duration.ofSeconds(60)).build();
        switch (args[0]) {
            case "threads":
                threads(client);
                break;
            case "gapless":
                gapless(client);
                break;
            case "operations":
                operations(client);
                break;
            case "silence":
                silence(client);
                break;
            case "spring":
                spring(args[1], args[2]);
                break;
            default:
                System.out.println(Client.builder(args[1]).token(args[2]).tls(trusting(args[3]))
                        .deadline(Duration.ofSeconds(60)).build().serial("t"));
                attempt(() -> client.withDeadline(Duration.ofSeconds(3)).serial("t"));
        }
    }
}
