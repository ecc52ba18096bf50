import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import pkseed.Client;
import pkseed.Lease;

/** ClientBench WAY URL answers each line of input, a number of seconds, with its rate over that long. */
public final class ClientBench {
    private static final int TURNS = 10_000;

    private ClientBench() {
    }

    private static long increment(AtomicLong counter) {
        long sum = 0;
        for (int i = 0; i < TURNS; i++) {
            sum += counter.getAndIncrement();
        }

        return sum == 0 ? 0 : TURNS;
    }

    private static long take(Lease lease) {
        long sum = 0;
        for (int i = 0; i < TURNS; i++) {
            sum += lease.number();
        }

        return sum == 0 ? 0 : TURNS;
    }

    /** Each call returns how many values it took. */
    private static Callable<Long> work(String way, String url) {
        Client client = Client.builder(url).build();
        Lease lease = client.lease("leased", 100_000_000);
        AtomicLong counter = new AtomicLong();
        HttpClient bare = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        HttpRequest request = HttpRequest.newBuilder(URI.create(url + "/v1/serial"))
                .POST(HttpRequest.BodyPublishers.ofString("{\"type\":\"t\"}")).build();

        switch (way) {
            case "atomic":
                return () -> increment(counter);
            case "lease":
                return () -> take(lease);
            case "bare":
                return () -> bare.send(request, HttpResponse.BodyHandlers.ofString()).statusCode() == 200 ? 1L : 0L;
            default:
                return () -> client.serial("t").isEmpty() ? 0L : 1L;
        }
    }

    public static void main(String[] args) throws Exception {
        Callable<Long> work = work(args[0], args[1]);
        Scanner input = new Scanner(System.in, "UTF-8");
        while (input.hasNextInt()) {
            int seconds = input.nextInt();
            long values = 0;
            long end = System.nanoTime() + seconds * 1_000_000_000L;
            while (System.nanoTime() < end) {
                values += work.call();
            }

            System.out.println(values / seconds);
        }
    }
}
