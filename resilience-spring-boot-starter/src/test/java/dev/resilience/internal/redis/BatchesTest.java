package dev.resilience.internal.redis;

import static dev.resilience.internal.redis.RedisServer.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchesTest {
    private final List<List<Integer>> sent = new CopyOnWriteArrayList<>();
    private final List<Runnable> replies = new CopyOnWriteArrayList<>();

    private Batches<String, Integer> batches(Duration longestDelay) {
        return new Batches<>(longestDelay, (key, requests, onReply) -> {
            replies.add(onReply);
            sent.add(requests);
        });
    }

    @Test
    void aLoneRequestIsSentAtOnceWhateverOtherKeysAwait() {
        Batches<String, Integer> batches = batches(Duration.ofHours(1));
        batches.submit("a", 1);
        batches.submit("b", 2);
        replies.get(0).run();
        batches.submit("a", 3);
        assertThat(sent).containsExactly(List.of(1), List.of(2), List.of(3));
    }

    @Test
    void requestsThatComeBeforeAReplyGoTogetherAfterIt() {
        Batches<String, Integer> batches = batches(Duration.ofHours(1));
        List.of(1, 2, 3).forEach(request -> batches.submit("a", request));
        replies.get(0).run();
        List.of(4, 5).forEach(request -> batches.submit("a", request));
        assertThat(sent).containsExactly(List.of(1), List.of(2, 3));
        replies.get(1).run();
        assertThat(sent).containsExactly(List.of(1), List.of(2, 3), List.of(4, 5));
    }

    @Test
    void noMoreThanOneBatchWaits() {
        Batches<String, Integer> batches = batches(Duration.ofHours(1));
        IntStream.range(0, 2 + 2 * Batches.MAX_SIZE).forEach(request -> batches.submit("a", request));
        assertThat(sent).map(List::size).containsExactly(1, Batches.MAX_SIZE, Batches.MAX_SIZE);
    }

    /** The sender stands for a thread that is descheduled just before it writes, while other threads use the key. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2 * Batches.MAX_SIZE + 1})
    void noRequestOvertakesOneThatIsStillBeingSent(int later) {
        AtomicReference<Batches<String, Integer>> batches = new AtomicReference<>();
        batches.set(new Batches<>(Duration.ofHours(1), (key, requests, onReply) -> {
            if (requests.contains(0)) {
                batches.get().sendNow(key);
                IntStream.rangeClosed(1, later).forEach(request -> batches.get().submit(key, request));
                batches.get().sendNow(key);
            }
            sent.add(requests);
        }));

        batches.get().submit("a", 0);

        assertThat(sent).allMatch(batch -> batch.size() <= Batches.MAX_SIZE);
        assertThat(sent.stream().flatMap(List::stream))
                .containsExactlyElementsOf(
                        IntStream.rangeClosed(0, later).boxed().toList());
    }

    @Test
    void aThreadThatStallsWhileItSendsDoesNotStallItsKey() {
        AtomicReference<Batches<String, Integer>> batches = new AtomicReference<>();
        batches.set(new Batches<>(Duration.ofMillis(1), (key, requests, onReply) -> {
            if (requests.contains(0)) {
                batches.get().submit(key, 1);
                eventually(() -> !sent.isEmpty());
            }
            sent.add(requests);
        }));

        batches.get().submit("a", 0);

        assertThat(sent).containsExactly(List.of(1), List.of(0));
    }

    @Test
    void aKeyStillWorksAfterAnErrorOnTheSendingThread() {
        Batches<String, Integer> batches = new Batches<>(Duration.ofMillis(1), (key, requests, onReply) -> {
            if (requests.contains(0)) {
                throw new StackOverflowError();
            }
            sent.add(requests);
        });
        assertThatThrownBy(() -> batches.submit("a", 0)).isInstanceOf(StackOverflowError.class);

        batches.submit("a", 1);

        eventually(() -> sent.contains(List.of(1)));
    }

    @Test
    void aSlowReplyHoldsNoBatchBeyondTheLongestDelay() {
        Batches<String, Integer> batches = batches(Duration.ofMillis(1));
        for (int request = 1; request <= 4; request++) {
            batches.submit("a", request);
            List<Integer> alone = List.of(request);
            eventually(() -> sent.contains(alone));
        }
    }

    @Test
    void racingThreadsRepliesAndTimersSendEachRequestOnce() {
        Queue<Integer> all = new ConcurrentLinkedQueue<>();
        Batches<Integer, Integer> batches = new Batches<>(Duration.ofNanos(50_000), (key, requests, onReply) -> {
            all.addAll(requests);
            if (requests.get(0) % 5 == 0) {
                onReply.run();
            } else {
                ForkJoinPool.commonPool().execute(onReply);
            }
        });
        int each = 25_000;
        for (int thread = 0; thread < 4; thread++) {
            int first = thread * each;
            new Thread(() -> IntStream.range(first, first + each).forEach(i -> batches.submit(i % 2, i))).start();
        }
        eventually(() -> all.size() >= 4 * each);
        assertThat(all.stream().sorted().toList())
                .isEqualTo(IntStream.range(0, 4 * each).boxed().toList());
    }
}
