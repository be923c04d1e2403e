package dev.resilience.core.internal.reactor;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/**
 * The threads that are running one attempt's publisher: the one that subscribes, and those of the tasks that it, or one
 * of these tasks, gives to a Reactor scheduler. Cancelling only interrupts such a task, so blocking work may continue.
 */
final class RunningTasks {
    private static final ThreadLocal<@Nullable RunningTasks> CURRENT = new ThreadLocal<>();

    static {
        Schedulers.onScheduleHook(RunningTasks.class.getName(), task -> {
            RunningTasks owner = CURRENT.get();
            return owner == null ? task : () -> owner.run(task);
        });
    }

    /** The tasks of the guarded publisher around this one. These threads also work for that publisher. */
    private final @Nullable RunningTasks outer;

    /** Threads, and a token for each other piece of work. */
    private final List<Object> running = new ArrayList<>(2);

    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
    private boolean cancelled;

    RunningTasks(@Nullable RunningTasks outer) {
        this.outer = outer;
    }

    void run(Runnable task) {
        RunningTasks before = CURRENT.get();
        CURRENT.set(this);
        Runnable end = begin(Thread.currentThread());
        try {
            task.run();
        } finally {
            CURRENT.set(before);
            end.run();
        }
    }

    /** Counts the worker as running until the result is run. */
    Runnable begin(Object worker) {
        for (RunningTasks each = this; each != null; each = each.outer) {
            each.enter(worker);
        }
        return () -> {
            for (RunningTasks each = this; each != null; each = each.outer) {
                each.leave(worker);
            }
        };
    }

    /**
     * Call this after cancelling. It returns a stage that completes when the tasks have ended, or null if none runs.
     * The cancelling thread does not count: it is in the subscriber's code, as after {@code take(1)}, and may subscribe
     * again at once.
     */
    @Nullable
    synchronized CompletionStage<?> afterCancel() {
        cancelled = true;
        running.removeIf(Thread.currentThread()::equals);
        return running.isEmpty() ? null : ended;
    }

    private synchronized void enter(Object worker) {
        running.add(worker);
    }

    private void leave(Object worker) {
        synchronized (this) {
            running.remove(worker);
            if (!cancelled || !running.isEmpty()) {
                return;
            }
        }
        ended.complete(null);
    }
}
