import java.time.Duration;
import pkseed.Client;
import pkseed.Options;
import pkseed.PkseedException;

/** One call of the Java client for test_cases.py, which describes the arguments. */
public final class CaseDriver {
    private CaseDriver() {
    }

    private static Object ask(Client client, String op, String name, String key) {
        switch (op) {
            case "id":
                return client.id(new Options().layout(name));
            case "serial":
                return client.serial(name, new Options().key(key));
            case "code":
                return client.code(name);
            default:
                client.scopeAdd(name);
                return "added";
        }
    }

    public static void main(String[] args) {
        Client client = Client.builder(args[0].split(",")).token(args[1])
                .deadline(Duration.ofMillis(Long.parseLong(args[2]))).build();
        try {
            System.out.println("ok " + ask(client, args[3], args[4], args.length > 5 ? args[5] : null));
        } catch (PkseedException refused) {
            System.out.println("error " + refused.code());
        }
    }
}
