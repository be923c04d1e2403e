package dev.resilience.internal.fleet;

import dev.resilience.core.spi.Traffic;
import dev.resilience.internal.fleet.FleetSnapshot.Row;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** All instances, for the console. Each reply is complete, so any instance can give the next one. */
public final class FleetView {
    private static final int MAX_SECONDS = 300;
    private static final int RESULTS = Traffic.Result.values().length;
    private static final int FIRST_COUNT = 3;

    /** A report may count for the second before the one in which it arrives, so the last two are not complete. */
    private static final int OPEN_SECONDS = 2;

    /** A change reaches all instances within this time. Only a later report shows that one is behind. */
    private static final long CHANGE_MILLIS = 1000;

    /** An instance that has just gone silent is still counted by Redis's session for a moment. */
    private static final long COUNTED_MILLIS = FleetSnapshot.SILENT_MILLIS + 2000;

    private final FleetReader reader;
    private final InstanceName instance;

    public FleetView(FleetReader reader, InstanceName instance) {
        this.reader = reader;
        this.instance = instance;
    }

    public boolean isShared() {
        return reader.isShared();
    }

    public String instance() {
        return instance.name();
    }

    /** It may block for one command to Redis. */
    public Map<String, Object> describe(@Nullable Integer seconds) {
        Map<String, Object> reply = new LinkedHashMap<>();
        reply.put("instance", instance());
        reply.put("shared", isShared());
        if (!isShared()) {
            return reply;
        }
        FleetSnapshot fleet = reader.read(null);
        String error = fleet.error();
        if (error != null) {
            reply.put("error", error);
            return reply;
        }
        List<Row> live = fleet.rows().stream().filter(Row::isLive).toList();
        long version = live.stream().mapToLong(FleetView::version).max().orElse(0);
        long versionSince = live.stream()
                .filter(row -> version(row) == version)
                .mapToLong(row -> row.seenAt() - row.status().versionMillis())
                .min()
                .orElse(fleet.now());
        long reporting = fleet.rows().stream()
                .filter(row -> fleet.now() - row.seenAt() < COUNTED_MILLIS)
                .count();
        long newest = fleet.now() / 1000 - OPEN_SECONDS;
        long oldest = newest - Math.min(MAX_SECONDS, Objects.requireNonNullElse(seconds, MAX_SECONDS));
        reply.put("now", fleet.now());
        reply.put("version", version);
        reply.put("notReporting", Math.max(0, reader.instancesOnRedis() - reporting));
        reply.put(
                "traffic",
                fleet.seconds().stream()
                        .filter(second -> second[0] > oldest && second[0] <= newest)
                        .map(FleetView::sample)
                        .toList());
        reply.put(
                "instances",
                fleet.rows().stream()
                        .map(row ->
                                describe(row, version(row) < version && row.seenAt() > versionSince + CHANGE_MILLIS))
                        .toList());
        return reply;
    }

    private static long version(Row row) {
        return row.status().settings().version();
    }

    private static Map<String, Object> sample(long[] second) {
        return Map.of(
                "at",
                second[0] * 1000,
                "instances",
                second[1],
                "shedding",
                second[2],
                "lanes",
                IntStream.range(0, (second.length - FIRST_COUNT) / RESULTS)
                        .mapToObj(lane -> LongStream.of(second)
                                .skip(FIRST_COUNT + (long) lane * RESULTS)
                                .limit(RESULTS)
                                .boxed()
                                .toList())
                        .toList());
    }

    private static Map<String, @Nullable Object> describe(Row row, boolean behind) {
        InstanceStatus status = row.status();
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        map.put("name", status.name());
        map.put("id", row.id());
        map.put("state", status.stopped() ? "stopped" : row.silent() ? "silent" : "live");
        map.put("seenAt", row.seenAt());
        map.put("startedAt", row.startedAt());
        map.put("version", version(row));
        map.put("behind", behind);
        map.put("skippedChanges", status.settings().skipped());
        map.put("localChanges", status.settings().local());
        map.put("problem", status.settings().problem());
        map.put("shedding", status.shedding());
        map.put("reason", status.reason());
        map.put("stalled", status.stalled());
        map.put("openBreakers", status.openBreakers());
        map.put("openBreakerCount", status.openBreakerCount());
        map.put("served", status.served());
        map.put("refused", status.refused());
        map.put("failed", status.failed());
        return map;
    }
}
