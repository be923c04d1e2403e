package dev.resilience.testing.messaging;

import dev.resilience.core.Event;
import dev.resilience.core.Listener;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** What a test's listeners and handlers have seen. It outlives an application, so that a test can restart one. */
final class Inbox implements Listener {
    final List<String> started = new CopyOnWriteArrayList<>();
    final List<String> handled = new CopyOnWriteArrayList<>();
    final List<String> fellBack = new CopyOnWriteArrayList<>();
    final List<Throwable> errors = new CopyOnWriteArrayList<>();
    final AtomicInteger refusals = new AtomicInteger();
    final AtomicInteger failures = new AtomicInteger();
    volatile boolean dependencyIsDown;

    @Override
    public void on(Event event) {
        if (event.type() == Event.Type.REFUSED) {
            refusals.incrementAndGet();
        }
    }
}
