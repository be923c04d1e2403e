package dev.resilience.benchmarks.calls;

import static dev.resilience.benchmarks.calls.Calls.expect;
import static dev.resilience.benchmarks.calls.Service.LIVE;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/**
 * Passes asynchronous results through a guard, and checks that they arrive. A late result is given after the guarded
 * method has returned, but on the same thread: a switch of threads would cost more than any guard.
 */
final class Results {
    private static final Mono<String> READY = Mono.just(LIVE);

    private Results() {}

    static void readyFuture(Function<CompletableFuture<String>, CompletionStage<String>> guard) {
        expect(LIVE.equals(guard.apply(CompletableFuture.completedFuture(LIVE))
                .toCompletableFuture()
                .getNow("")));
    }

    static void lateFuture(Function<CompletableFuture<String>, CompletionStage<String>> guard) {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> guarded = guard.apply(work).toCompletableFuture();
        work.complete(LIVE);
        expect(LIVE.equals(guarded.getNow("")));
    }

    static void readyMono(UnaryOperator<Mono<String>> guard) {
        expect(subscribe(guard.apply(READY)).got(1, LIVE));
    }

    static void lateMono(UnaryOperator<Mono<String>> guard) {
        LateMono work = new LateMono();
        Receiver receiver = subscribe(guard.apply(work));
        work.emit();
        expect(receiver.got(1, LIVE));
    }

    static Receiver subscribe(Publisher<?> publisher) {
        Receiver receiver = new Receiver();
        publisher.subscribe(receiver);
        return receiver;
    }

    private static final class LateMono extends Mono<String> {
        private Operators.@Nullable MonoSubscriber<String, String> subscription;

        @Override
        public void subscribe(CoreSubscriber<? super String> subscriber) {
            subscription = new Operators.MonoSubscriber<>(subscriber);
            subscriber.onSubscribe(subscription);
        }

        void emit() {
            if (subscription != null) {
                subscription.complete(LIVE);
            }
        }
    }

    static final class Receiver implements CoreSubscriber<Object> {
        private @Nullable Object last;
        private int count;
        private boolean completed;

        boolean got(int elements, Object lastElement) {
            return completed && count == elements && lastElement.equals(last);
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            subscription.request(Long.MAX_VALUE);
        }

        @Override
        public void onNext(Object element) {
            last = element;
            count++;
        }

        @Override
        public void onError(Throwable error) {
            last = error;
        }

        @Override
        public void onComplete() {
            completed = true;
        }
    }
}
