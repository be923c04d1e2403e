package dev.resilience.core.internal.bulkhead;

import dev.resilience.core.Priority;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A bulkhead's slots and waiters, by key. A key has an entry only while it has calls, so calls bound the memory. */
final class Slots {
    /**
     * The places for waiters that all keys share. A queue may grow only while it is shorter than the number that are
     * free (a dynamic threshold), so one key gets at most half of them, and nobody is pushed out for another.
     */
    private static final int SHARED_PLACES = 20_000;

    /** Every key may have this many waiters, however many others are flooded. */
    private static final int OWN_PLACES = 32;

    /** A call that waits. The signal says that it has been given a slot, or that its time is up. */
    record Waiter(Priority priority, long order, CompletableFuture<@Nullable Void> signal) {}

    private static final class Compartment {
        final TreeSet<Waiter> waiters =
                new TreeSet<>(Comparator.comparing(Waiter::priority).thenComparingLong(Waiter::order));
        int running;
    }

    private final Map<@Nullable String, Compartment> compartments = new HashMap<>();
    private int limit;
    private int running;
    private int waiting;
    private long arrivals;

    Slots(int limit) {
        this.limit = limit;
    }

    synchronized boolean take(@Nullable String key) {
        Compartment compartment = compartments.computeIfAbsent(key, absent -> new Compartment());
        if (compartment.running >= limit) {
            return false;
        }
        compartment.running++;
        running++;
        return true;
    }

    /** Joins the queue, unless it is full. If a slot has come free meanwhile, the signal is complete at once. */
    synchronized @Nullable Waiter join(@Nullable String key, Priority priority) {
        Waiter waiter = new Waiter(priority, arrivals++, new CompletableFuture<>());
        if (take(key)) {
            waiter.signal.complete(null);
            return waiter;
        }
        TreeSet<Waiter> queue = Objects.requireNonNull(compartments.get(key)).waiters;
        if (queue.size() >= Math.max(OWN_PLACES, SHARED_PLACES - waiting)) {
            return null;
        }
        queue.add(waiter);
        waiting++;
        return waiter;
    }

    /** Leaves the queue, and answers whether the waiter had been given a slot. */
    synchronized boolean leave(@Nullable String key, Waiter waiter) {
        boolean queued = Objects.requireNonNull(compartments.get(key)).waiters.remove(waiter);
        waiting -= queued ? 1 : 0;
        return !queued;
    }

    void release(@Nullable String key) {
        List<Waiter> served = new ArrayList<>(0);
        synchronized (this) {
            Compartment compartment = Objects.requireNonNull(compartments.get(key));
            compartment.running--;
            running--;
            serve(compartment, served);
            if (compartment.running == 0) {
                compartments.remove(key);
            }
        }
        served.forEach(waiter -> waiter.signal.complete(null));
    }

    void resize(int next) {
        List<Waiter> served = new ArrayList<>();
        synchronized (this) {
            limit = next;
            compartments.values().forEach(compartment -> serve(compartment, served));
        }
        served.forEach(waiter -> waiter.signal.complete(null));
    }

    private void serve(Compartment compartment, List<Waiter> served) {
        while (compartment.running < limit && !compartment.waiters.isEmpty()) {
            served.add(compartment.waiters.pollFirst());
            compartment.running++;
            running++;
            waiting--;
        }
    }

    synchronized Map<String, Object> state() {
        return Map.of("running", running, "waiting", waiting);
    }
}
