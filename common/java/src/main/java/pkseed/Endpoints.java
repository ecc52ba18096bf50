package pkseed;

import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The daemons that a client may ask. Calls stay with one for as long as it works. */
final class Endpoints {
    private final List<String> urls = new ArrayList<>();
    private final List<Map<String, URI>> addresses = new ArrayList<>();
    private volatile int current;

    Endpoints(List<String> given) {
        if (given.isEmpty()) {
            throw new IllegalArgumentException("give at least one URL");
        }

        for (String url : given) {
            urls.add(checked(url.strip()));
            addresses.add(new ConcurrentHashMap<>());
        }
    }

    private static String checked(String url) {
        if (url.contains("@") || url.contains("?")) {
            throw new IllegalArgumentException("a URL takes no password or query: give the token to the builder");
        }

        if (!url.matches("https?://.+") || URI.create(url).getHost() == null) {
            throw new IllegalArgumentException(
                    "'" + url + "' is not an endpoint: write http://HOST:PORT or https://HOST:PORT");
        }

        return url.replaceAll("/+$", "");
    }

    int count() {
        return urls.size();
    }

    int current() {
        return current;
    }

    String url(int endpoint) {
        return urls.get(endpoint);
    }

    URI address(int endpoint, String op) {
        return addresses.get(endpoint).computeIfAbsent(op, name -> URI.create(url(endpoint) + "/v1/" + name));
    }

    int moveOnFrom(int failed) {
        int following = (failed + 1) % count();
        current = following;
        return following;
    }
}
