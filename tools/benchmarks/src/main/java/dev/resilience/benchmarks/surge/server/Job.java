package dev.resilience.benchmarks.surge.server;

import dev.resilience.annotation.Degradable;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A batch job on threads of its own. An item that falls back is skipped for good. */
@RestController
public class Job {
    public static final int ITEMS = 1_500;
    /** What a peer's gate is asked for, in place of a path. */
    static final String ITEM = "job item";

    private static final int WORKERS = 64;

    private final ExecutorService workers = Executors.newFixedThreadPool(WORKERS);
    private final AtomicInteger done = new AtomicInteger();
    private final Items items;
    private final Gate peer;
    private volatile double seconds = Double.NaN;

    Job(Items items, Optional<Gate> peer) {
        this.items = items;
        this.peer = peer.orElse(Gate.OPEN);
    }

    void start() {
        long start = System.nanoTime();
        for (int item = 0; item < ITEMS; item++) {
            workers.execute(() -> {
                peer.enter(ITEM, null).ifPresent(this::process);
                seconds = (System.nanoTime() - start) / 1e9;
            });
        }
    }

    private void process(Runnable exit) {
        try {
            if (items.process()) {
                done.incrementAndGet();
            }
        } finally {
            exit.run();
        }
    }

    /** The job's figures, as properties. It first gets up to 30 s more to end. */
    @GetMapping("/job")
    String figures() throws InterruptedException {
        workers.shutdown();
        workers.awaitTermination(30, TimeUnit.SECONDS);
        return "done=" + done + "\nseconds=" + seconds;
    }

    static class Items {
        private final Backend backend;

        Items(Backend backend) {
            this.backend = backend;
        }

        @Degradable(fallback = "skip")
        public boolean process() {
            backend.work();
            return true;
        }

        boolean skip() {
            return false;
        }
    }
}
