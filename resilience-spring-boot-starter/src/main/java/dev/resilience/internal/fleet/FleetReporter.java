package dev.resilience.internal.fleet;

import dev.resilience.core.Kind;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.Traffic;
import dev.resilience.core.spi.settings.Text;
import dev.resilience.internal.redis.FleetKey;
import dev.resilience.internal.refusals.RefusalLog;
import dev.resilience.internal.refusals.RefusalQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/**
 * Sends this instance's status and its last second of traffic to Redis, in one command a second. The reply lists the
 * searches that operators have open, and the next command carries the answers. With no key, it does nothing.
 */
public final class FleetReporter implements SmartLifecycle {
    private static final Log LOG = LogFactory.getLog(FleetReporter.class);
    private static final long SECOND_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int RESULTS = Traffic.Result.values().length;

    /**
     * A crashed instance stays listed long enough to be noticed. The many rows of a rolling release are removed sooner.
     */
    private static final long KEEP_SILENT_MILLIS = 600_000;

    private static final long KEEP_STOPPED_MILLIS = 60_000;

    /** All instances share this many characters for their answers to one search. */
    private static final int SEARCH_LENGTH = 64_000;

    private static final int MAX_ANSWER_LENGTH = 16_000;
    private static final int MAX_BREAKER_NAMES = 10;
    private static final int MAX_NAME_LENGTH = 64;
    private static final int MAX_TEXT_LENGTH = 200;

    /** Looking for a slot reads every row, so an instance that found none retries only this often. */
    private static final int SLOT_RETRY_SECONDS = 60;

    /** Longer than a command may take, with the default budget. */
    private static final long STOP_MILLIS = 5000;

    // Positions in the reply of fleet-report.lua.
    private static final int TIME = 0;
    private static final int REPORTED_SECOND = 1;
    private static final int SLOT = 2;
    private static final int INSTANCES = 3;
    private static final int FIRST_SEARCH = 4;

    private final @Nullable FleetKey key;
    private final InstanceName instance;
    private final Engine engine;
    private final Supplier<SettingsState> settings;
    private final RefusalLog refusals;
    private final long startedAt = System.nanoTime();
    private volatile @Nullable Reporting running;

    public FleetReporter(
            @Nullable FleetKey key,
            InstanceName instance,
            Engine engine,
            Supplier<SettingsState> settings,
            RefusalLog refusals) {
        this.key = key;
        this.instance = instance;
        this.engine = engine;
        this.settings = settings;
        this.refusals = refusals;
    }

    @Override
    public synchronized void start() {
        if (key != null && running == null) {
            Reporting reporting = new Reporting(key);
            running = reporting;
            reporting.thread.setDaemon(true);
            reporting.thread.start();
        }
    }

    @Override
    public synchronized void stop() {
        Reporting reporting = running;
        running = null;
        if (reporting != null) {
            reporting.stopped.countDown();
            try {
                if (!reporting.redis.isInOutage()) {
                    reporting.thread.join(STOP_MILLIS);
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public boolean isRunning() {
        return running != null;
    }

    /** Stops after the web server has drained, and just before the connection to Redis. */
    @Override
    public int getPhase() {
        return 2;
    }

    private long[] totals() {
        return engine.traffic().lanes().stream()
                .flatMapToLong(lane -> Stream.of(Traffic.Result.values()).mapToLong(lane::count))
                .toArray();
    }

    private static boolean isOpen(NamedGuard<?> breaker) {
        Map<String, Object> state = breaker.state();
        return String.valueOf(state.get("state")).contains("open")
                || !state.getOrDefault("openKeys", 0L).equals(0L);
    }

    private static long sum(long[] rates, Traffic.Result result) {
        return IntStream.range(0, rates.length / RESULTS)
                .mapToLong(lane -> rates[lane * RESULTS + result.ordinal()])
                .sum();
    }

    /** One run, from a start to a stop. Only its thread uses its mutable fields. */
    private final class Reporting {
        final FleetKey redis;
        final CountDownLatch stopped = new CountDownLatch(1);
        final Thread thread = new Thread(null, this::run, "resilience-fleet", 0, false);
        private long[] reported = totals();
        private long second;
        private long slot;
        private long version = -1;
        private long versionSince;
        private List<Object> reply = List.of();
        private long clockOffset;

        Reporting(FleetKey redis) {
            this.redis = redis;
        }

        /** After a pause it reports the mean rate once, and does not catch up. */
        private void run() {
            long last = System.nanoTime();
            try {
                while (!stopped.await(last + SECOND_NANOS - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                    long seconds = Math.max(1, (System.nanoTime() - last) / SECOND_NANOS);
                    last += seconds * SECOND_NANOS;
                    report(seconds, false);
                }
                report(1, true);
            } catch (InterruptedException e) {
                LOG.debug("This instance no longer reports to the others", e);
            }
        }

        /** A report that fails is not repeated, since it may have been counted. The session logs an outage. */
        private void report(long seconds, boolean last) {
            try {
                long[] earlier = reported;
                long[] totals = totals();
                reported = totals;
                second += seconds;
                long[] rates = IntStream.range(0, totals.length)
                        .mapToLong(i -> Math.round((totals[i] - earlier[i]) / (double) seconds))
                        .toArray();
                OverloadControl.Status overload = engine.overload().status();
                List<String> arguments = new ArrayList<>(List.of(
                        instance.id(),
                        Long.toString(slot < 0 && second % SLOT_RETRY_SECONDS == 0 ? 0 : slot),
                        Long.toString(last ? KEEP_STOPPED_MILLIS : KEEP_SILENT_MILLIS),
                        status(overload, rates, last).encode(),
                        Long.toString(second),
                        LongStream.concat(LongStream.of(overload.level()), LongStream.of(rates))
                                .mapToObj(Long::toString)
                                .collect(Collectors.joining(" "))));
                arguments.addAll(answers());
                reply = redis.report(arguments);
                clockOffset = (Long) reply.get(TIME) - System.currentTimeMillis();
                second = (Long) reply.get(REPORTED_SECOND);
                slot = (Long) reply.get(SLOT);
            } catch (RuntimeException e) {
                reply = List.of();
                LOG.debug("Could not report to the other instances", e);
            }
        }

        private List<String> answers() {
            List<String> answers = new ArrayList<>();
            for (int i = FIRST_SEARCH; i < reply.size(); i += 2) {
                int share = (int) Math.min(MAX_ANSWER_LENGTH, SEARCH_LENGTH / Math.max(1, (Long) reply.get(INSTANCES)));
                String text = (String) reply.get(i + 1);
                answers.add(reply.get(i).toString());
                answers.add(text);
                answers.add(SearchAnswerFormat.encode(refusals.search(new RefusalQuery(text)), share, clockOffset));
            }
            return answers;
        }

        private InstanceStatus status(OverloadControl.Status overload, long[] rates, boolean last) {
            long now = System.nanoTime();
            SettingsState state = settings.get();
            if (state.version() != version) {
                version = state.version();
                versionSince = now;
            }
            List<String> open = engine.guards()
                    .filter(guard -> guard.kind().is(Kind.CIRCUIT_BREAKER) && isOpen(guard))
                    .map(guard -> Text.shorten(guard.name(), MAX_NAME_LENGTH))
                    .toList();
            String problem = state.problem();
            Priority shedding = overload.shedding();
            return new InstanceStatus(
                    instance.name(),
                    last,
                    TimeUnit.NANOSECONDS.toMillis(now - startedAt),
                    new SettingsState(
                            version,
                            state.skipped(),
                            state.local(),
                            problem == null ? null : Text.shorten(problem, MAX_TEXT_LENGTH)),
                    TimeUnit.NANOSECONDS.toMillis(now - versionSince),
                    shedding == null ? null : shedding.name(),
                    Text.shorten(overload.reason(), MAX_TEXT_LENGTH),
                    overload.stalled().size(),
                    open.subList(0, Math.min(open.size(), MAX_BREAKER_NAMES)),
                    open.size(),
                    sum(rates, Traffic.Result.SERVED),
                    sum(rates, Traffic.Result.REFUSED),
                    sum(rates, Traffic.Result.FAILED));
        }
    }
}
