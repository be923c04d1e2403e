package dev.resilience.benchmarks.calls;

import dev.resilience.annotation.Bulkhead;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.benchmarks.Jdk;
import dev.resilience.core.Kind;
import dev.resilience.core.Priority;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.internal.observe.GuardMeters;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Runs all six guards on every call shape, with ever new keys, failures, timeouts, cancels, drills and rule changes.
 * It then checks the heap, the threads and the permits. The argument is the number of seconds.
 */
public final class Soak {
    private static final int CALLERS = 8;

    private Soak() {}

    @Degradable(name = "soak", priority = Priority.P1, fallback = Degradable.EMPTY)
    @Retry(name = "soak", backoff = "1ms")
    @RateLimited(name = "soak", rate = "50/s", per = "#key")
    @Bulkhead(name = "soak", limit = 6, maxWait = "2ms")
    @CircuitBreaker(name = "soak", per = "#key", window = "4", openFor = "1s")
    @Timeout(name = "soak", duration = "25ms")
    public static class Service {
        @Degradable(
                name = "soak",
                priority = Priority.P1,
                fallback = Degradable.EMPTY,
                stale = "1m",
                staleScope = "everyone")
        public List<Long> blocking(long key) throws InterruptedException {
            Thread.sleep(delay());
            return result(key);
        }

        public CompletableFuture<List<Long>> future(long key) {
            return CompletableFuture.supplyAsync(
                    () -> result(key),
                    CompletableFuture.delayedExecutor(delay(), TimeUnit.MILLISECONDS, Runnable::run));
        }

        public Flux<Long> flux(long key) {
            return Mono.delay(Duration.ofMillis(delay())).flatMapIterable(tick -> result(key));
        }

        private static int delay() {
            return ThreadLocalRandom.current().nextInt(100) == 0 ? 40 : 1;
        }

        private static List<Long> result(long key) {
            if (ThreadLocalRandom.current().nextInt(10) == 0) {
                throw new IllegalStateException("a fault");
            }
            return List.of(key, key);
        }
    }

    public static void main(String[] arguments) throws Exception {
        int seconds = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 600;
        if (seconds < 10) {
            throw new IllegalArgumentException("The soak takes ten readings, and so needs at least 10 seconds.");
        }
        List<Long> heap = new ArrayList<>();
        List<Long> threads = new ArrayList<>();
        try (var context = new SpringApplicationBuilder(
                        Service.class, AopAutoConfiguration.class, ResilienceAutoConfiguration.class)
                .web(WebApplicationType.NONE)
                .run(
                        "--resilience.faults-allowed=true",
                        "--resilience.rate-limits.soak.max-keys=20000",
                        "--logging.level.root=error",
                        "--spring.main.banner-mode=off")) {
            Engine engine = context.getBean(Engine.class);
            MeterRegistry meters = new SimpleMeterRegistry();
            context.getBean(GuardMeters.class).bindTo(meters);
            long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
            ExecutorService callers = Executors.newFixedThreadPool(CALLERS);
            List<Future<Long>> counts = Stream.generate(
                            () -> callers.submit(() -> call(context.getBean(Service.class), end)))
                    .limit(CALLERS)
                    .toList();
            for (int second = 1; second <= seconds; second++) {
                Thread.sleep(Math.max(0, (end - System.nanoTime()) / 1_000_000 - (seconds - second) * 1000L));
                change(engine.resilience(), second);
                if (second % (seconds / 10) == 0) {
                    heap.add(Jdk.usedHeap());
                    threads.add((long) ManagementFactory.getThreadMXBean().getThreadCount());
                    System.out.printf(
                            "%4d s: heap %.1f MB, %d threads%n",
                            second, heap.get(heap.size() - 1) / 1e6, threads.get(threads.size() - 1));
                }
            }
            long calls = 0;
            for (Future<Long> count : counts) {
                calls += count.get();
            }
            callers.shutdown();
            Thread.sleep(1000);
            engine.guards().forEach(policy -> System.out.println(policy.key() + " " + policy.counts()));
            Map<String, Object> slots =
                    engine.get(GuardKind.of(Kind.BULKHEAD), "soak").state();
            System.out.printf(
                    "%,d calls; bulkhead at the end: %s; %s%n",
                    calls, slots, engine.overload().status());
            Calls.expect(slots.equals(Map.of("running", 0, "waiting", 0))
                    && !ourThreads().isEmpty());
            for (String outcome : List.of("served", "fallback", "retried", "failure", "timed-out")) {
                Calls.expect(meters.get("resilience.calls")
                                .tag("outcome", outcome)
                                .functionCounter()
                                .count()
                        > 0);
            }
        }
        Thread.sleep(1000);
        List<String> left = ourThreads();
        System.out.println("our threads after closing: " + left);
        Calls.expect(left.isEmpty() && isFlat(heap) && isFlat(threads));
    }

    private static boolean isFlat(List<Long> readings) {
        return Collections.max(readings.subList(7, 10)) < 1.1 * Collections.max(readings.subList(3, 6));
    }

    private static List<String> ourThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith("resilience"))
                .toList();
    }

    private static void change(Resilience resilience, int second) {
        resilience.change("rate-limits.soak.rate", (20 + second % 50) + "/s");
        resilience.change(
                "rate-limits.soak.algorithm",
                List.of("token-bucket", "sliding-window", "fixed-window").get(second % 3));
        resilience.change("circuit-breakers.soak.window", 4 + second % 4);
        resilience.change("bulkheads.soak.limit", 4 + second % 5);
        resilience.change("faults.soak.share", "20%");
        resilience.change("faults.soak.fail", second % 10 == 0);
    }

    private static long call(Service service, long end) throws InterruptedException {
        long calls = 0;
        for (; System.nanoTime() < end; calls++) {
            ThreadLocalRandom random = ThreadLocalRandom.current();
            long key = random.nextBoolean() ? random.nextLong() : random.nextInt(20);
            switch (random.nextInt(5)) {
                case 0 -> service.future(key).join();
                case 1 -> service.future(key).cancel(true);
                case 2 -> service.flux(key).blockFirst();
                case 3 -> service.flux(key).subscribe().dispose();
                default -> service.blocking(key);
            }
            Thread.sleep(2);
        }
        return calls;
    }
}
