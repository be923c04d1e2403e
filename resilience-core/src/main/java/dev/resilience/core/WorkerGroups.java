package dev.resilience.core;

import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Executor;

/**
 * Shares threads among groups of tasks that may block, so that no group can take the threads of another. A group with
 * work always gets one thread, and more while it and all groups together are under their limits.
 *
 * <p>A group starts one thread at a time, and each new thread starts the next if tasks are left. So a burst costs the
 * timer's thread one start at most, and quick tasks need few threads.
 *
 * <p>One timer thread serves all timeouts, and runs no application code. Whatever may block runs here, on
 * {@code resilience-worker} threads that end after 10 idle seconds. Each method or named guard that returns a future or
 * a publisher has three groups: for its timeouts with their listeners and chained stages, for its fallback after a
 * timeout, and for its attempts after a wait. Each connection pool, R2DBC driver and HTTP host has groups for cancels
 * and aborts. So a stuck cancel, a blocking fallback or a slow listener delays no timeout outside its own group.
 */
final class WorkerGroups {
    static final int THREADS_PER_GROUP = 64;
    static final int SHARED_THREADS = 256;

    private static final System.Logger LOG = System.getLogger(TimeSource.class.getName());

    private final Executor threads;
    private final Map<Object, Group> activeGroups = new HashMap<>();
    private int threadsInUse;

    /** @param threads starts each task at once */
    WorkerGroups(Executor threads) {
        this.threads = threads;
    }

    void execute(Object key, Runnable task) {
        Group group;
        synchronized (this) {
            group = activeGroups.computeIfAbsent(key, Group::new);
            group.queue.add(task);
        }
        group.growIfNeeded();
    }

    private final class Group {
        private final Object key;
        // It holds at most one task for each call or statement in flight.
        private final Queue<Runnable> queue = new ArrayDeque<>();
        private int size;
        private boolean startingThread;

        Group(Object key) {
            this.key = key;
        }

        void growIfNeeded() {
            synchronized (WorkerGroups.this) {
                boolean mayGrow = size == 0 || (size < THREADS_PER_GROUP && threadsInUse < SHARED_THREADS);
                if (queue.isEmpty() || startingThread || !mayGrow) {
                    return;
                }
                startingThread = true;
                size++;
                threadsInUse++;
            }
            try {
                threads.execute(this::work);
            } catch (OutOfMemoryError noThread) {
                synchronized (WorkerGroups.this) {
                    startingThread = false;
                    size--;
                    threadsInUse--;
                }
                LOG.log(Level.ERROR, "Could not start a thread. Its task waits for the next one.", noThread);
            }
        }

        private void work() {
            for (boolean first = true; ; first = false) {
                Runnable task;
                synchronized (WorkerGroups.this) {
                    if (first) {
                        startingThread = false;
                    }
                    task = queue.poll();
                    if (task == null) {
                        threadsInUse--;
                        if (--size == 0) {
                            activeGroups.remove(key);
                        }
                        return;
                    }
                }
                growIfNeeded();
                try {
                    task.run();
                } catch (Throwable thrown) {
                    LOG.log(Level.WARNING, "A task failed", thrown);
                }
                Thread.interrupted(); // One task's interrupt must not reach the next.
            }
        }
    }
}
