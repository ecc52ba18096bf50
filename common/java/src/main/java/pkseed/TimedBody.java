package pkseed;

import java.net.http.HttpResponse.BodySubscriber;
import java.net.http.HttpResponse.BodySubscribers;
import java.net.http.HttpTimeoutException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;

/** A reply's body, with a deadline. HttpClient's own timeout ends once the headers have come. */
final class TimedBody implements BodySubscriber<String> {
    private final BodySubscriber<String> text = BodySubscribers.ofString(StandardCharsets.UTF_8);
    private final long until;

    TimedBody(long until) {
        this.until = until;
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
        text.onSubscribe(subscription);
        if (text.getBody().toCompletableFuture().isDone()) {
            return;
        }

        CompletableFuture<String> body = new CompletableFuture<>();
        text.getBody().whenComplete((whole, failure) -> body.complete(whole));
        body.orTimeout(until - System.nanoTime(), TimeUnit.NANOSECONDS).exceptionally(late -> {
            text.onError(new HttpTimeoutException("the reply stopped halfway"));
            subscription.cancel();
            return null;
        });
    }

    @Override
    public void onNext(List<ByteBuffer> bytes) {
        text.onNext(bytes);
    }

    @Override
    public void onError(Throwable failure) {
        text.onError(failure);
    }

    @Override
    public void onComplete() {
        text.onComplete();
    }

    @Override
    public CompletionStage<String> getBody() {
        return text.getBody();
    }
}
