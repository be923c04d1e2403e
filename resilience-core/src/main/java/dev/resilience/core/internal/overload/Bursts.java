package dev.resilience.core.internal.overload;

/**
 * Room for calls that come in bunches from one origin: a request that fans out, or a job that starts its workers. Such
 * a bunch ends by itself, as a surge does not, so it gets the benefit of the doubt until answers are late.
 *
 * <p>Calls race on the fields. A lost update makes a bunch seem a little smaller.
 */
final class Bursts {
    /** The origin of a call that has no request and no guarded call around it. */
    static final int NO_ORIGIN = 0;

    private static final int SMALLEST = 8;
    private static final int LARGEST = 256;
    private static final long BUNCH_NANOS = 100_000_000;
    /** With no origin to go by, only their closeness tells a bunch from a flood. */
    private static final long ANONYMOUS_BUNCH_NANOS = 10_000_000;

    private static final double REMEMBER_FOR = 10;
    private static final double DISTRUST_FOR = 3;

    /** One route's latest calls in a row from one origin. */
    static final class Bunch {
        private int origin;
        private int calls;
        private long start;
    }

    /** The load that is allowed beyond the caps. */
    volatile double room;

    private volatile double distrust;

    void see(Route route, int origin, boolean pressed, long now) {
        if (distrust > 0 || (pressed && origin == NO_ORIGIN)) {
            return;
        }
        Bunch bunch = route.bunch;
        if (origin != bunch.origin || now - bunch.start > (origin == NO_ORIGIN ? ANONYMOUS_BUNCH_NANOS : BUNCH_NANOS)) {
            bunch.origin = origin;
            bunch.start = now;
            bunch.calls = 0;
        }
        if (++bunch.calls >= SMALLEST) {
            // Bunches overlap by chance as single calls do, only in larger steps.
            double size = Math.min(LARGEST, Math.min(bunch.calls, route.inFlight.get() + 1));
            room = Math.max(room, route.weight * (size + 3 * Math.sqrt(size * route.usual)));
        }
    }

    /** Takes in one tick. The room is withdrawn when it has proved to be a {@code queue}, until there has been {@code slack} for a while. */
    void update(double elapsed, boolean pressed, boolean queue, boolean slack) {
        distrust = queue ? DISTRUST_FOR : pressed ? distrust - (slack ? elapsed : 0) : 0;
        room = distrust > 0 ? 0 : room * Math.exp(-elapsed / REMEMBER_FOR);
    }
}
