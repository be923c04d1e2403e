package dev.resilience.internal.overload;

import dev.resilience.internal.support.Libraries;
import reactor.core.scheduler.Schedulers;

/** Tells which threads must never wait. */
public final class EventLoops {
    private EventLoops() {}

    public static boolean includeThisThread() {
        return Libraries.HAS_REACTOR && Schedulers.isInNonBlockingThread();
    }
}
