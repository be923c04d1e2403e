package dev.resilience.internal.fleet;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * What Redis held at one moment. All times are on its clock.
 *
 * @param clockOffset how far that clock is ahead of this instance's
 * @param rows by name, without those of instances that have since been restarted
 * @param seconds for each second, oldest first: the second, how many instances reported, the level of shedding, and the counts
 * @param error why nothing could be read
 */
record FleetSnapshot(
        long now,
        long clockOffset,
        List<Row> rows,
        List<long[]> seconds,
        @Nullable String error) {
    /** Equal to the time for which shared limits still count an instance that has no heartbeat. */
    static final long SILENT_MILLIS = 5000;

    /** @param answers by the text of the search. An answer that has not arrived is empty */
    record Row(String id, long seenAt, boolean silent, InstanceStatus status, Map<String, String> answers) {
        boolean isLive() {
            return !silent && !status.stopped();
        }

        long startedAt() {
            return seenAt - status.uptimeMillis();
        }
    }

    static FleetSnapshot empty(@Nullable String error) {
        return new FleetSnapshot(System.currentTimeMillis(), 0, List.of(), List.of(), error);
    }

    /** Reads the reply of {@code fleet-read.lua} to these searches. */
    static FleetSnapshot parse(List<Object> reply, List<String> searches) {
        long now = (Long) reply.get(0);
        int count = ((Long) reply.get(1)).intValue();
        List<Row> rows = new ArrayList<>();
        for (int row = 0; row < count; row++) {
            Map<String, String> answers = new HashMap<>();
            for (int search = 0; search < searches.size(); search++) {
                answers.put(searches.get(search), (String) reply.get(2 + (search + 1) * count + row));
            }
            try {
                String[] parts = ((String) reply.get(2 + row)).split(" ", 4);
                long seenAt = Long.parseLong(parts[0]);
                InstanceStatus status = InstanceStatus.decode(parts[3]);
                boolean silent = !status.stopped() && Math.abs(now - seenAt) > SILENT_MILLIS;
                rows.add(new Row(parts[2], seenAt, silent, status, answers));
            } catch (RuntimeException e) {
                LogFactory.getLog(FleetSnapshot.class).debug("An instance's row cannot be read, and is left out", e);
            }
        }
        Map<String, Long> lastStarts =
                rows.stream().collect(Collectors.toMap(row -> row.status.name(), Row::startedAt, Math::max));
        rows.removeIf(row -> !row.isLive() && lastStarts.getOrDefault(row.status.name(), 0L) > row.startedAt());
        rows.sort(Comparator.comparing((Row row) -> row.status.name()).thenComparing(Row::id));
        return new FleetSnapshot(
                now,
                now - System.currentTimeMillis(),
                rows,
                reply.stream()
                        .skip(2 + (searches.size() + 1L) * count)
                        .map(bucket -> Stream.of(((String) bucket).split(" "))
                                .mapToLong(Long::parseLong)
                                .toArray())
                        .sorted(Comparator.comparingLong(bucket -> bucket[0]))
                        .toList(),
                null);
    }
}
