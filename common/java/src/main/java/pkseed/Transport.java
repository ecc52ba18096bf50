package pkseed;

import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;

/** One request to one daemon, and what came of it. */
final class Transport {
    private static final int UNAUTHORIZED = 401;
    private static final int FORBIDDEN = 403;
    private static final int TOO_MANY_REQUESTS = 429;
    private static final int SERVER_ERROR = 500;

    private final HttpClient http;
    private final String authorization;

    Transport(String token, SSLContext tls, Duration connectTimeout) {
        HttpClient.Builder builder =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(connectTimeout);
        if (tls != null) {
            builder.sslContext(tls);
        }

        http = builder.build();
        authorization = token == null ? null : "Bearer " + token;
    }

    Reply exchange(URI address, String body, long nanos) throws InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder(address)
                .timeout(Duration.ofNanos(nanos))
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(body));
        if (authorization != null) {
            request.header("Authorization", authorization);
        }

        long until = System.nanoTime() + nanos;
        try {
            return read(address, http.send(request.build(), head -> new TimedBody(until)));
        } catch (IOException cause) {
            PkseedException failure = explain(address, cause);
            failure.initCause(cause);
            throw failure;
        }
    }

    private static PkseedException explain(URI address, IOException failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof ConnectException
                    || cause instanceof HttpConnectTimeoutException
                    || cause instanceof SSLHandshakeException) {
                return new PkseedException.Unreachable("cannot connect to " + address + ": " + cause);
            }
        }

        return new PkseedException.NoReply("no reply from " + address + " (" + failure + "); the outcome is unknown");
    }

    private static JsonElement parse(String body) {
        try {
            return JsonParser.parseString(body);
        } catch (JsonParseException notJson) {
            return JsonNull.INSTANCE;
        }
    }

    private static Reply read(URI address, HttpResponse<String> response) {
        JsonElement json = parse(response.body());
        if (!json.isJsonObject() || !json.getAsJsonObject().has("ok")) {
            throw foreignReply(address, response.statusCode());
        }

        Reply reply = new Reply(json.getAsJsonObject());
        if (!reply.flag("ok")) {
            throw PkseedException.of(reply.text("error"), reply.text("message"));
        }

        if (reply.has("ids") && "void".equals(reply.text("state"))) {
            throw new PkseedException.VoidNumber(reply.texts("ids"));
        }

        return reply;
    }

    private static PkseedException foreignReply(URI address, int status) {
        String message = address + " answered with status " + status + ", and not as pkseedd does";
        if (status == UNAUTHORIZED || status == FORBIDDEN) {
            return new PkseedException.Forbidden(message);
        }

        if (status == TOO_MANY_REQUESTS) {
            return new PkseedException.Busy(message);
        }

        // A proxy has lost the daemon, perhaps after it passed the request on.
        if (status >= SERVER_ERROR) {
            return new PkseedException.NoReply(message + "; the outcome is unknown");
        }

        return new PkseedException.BadRequest(message + ": check the URL");
    }
}
