package dev.resilience.internal.fleet;

import dev.resilience.internal.fleet.FleetSnapshot.Row;
import dev.resilience.internal.refusals.Refusal;
import dev.resilience.internal.refusals.RefusalLog;
import dev.resilience.internal.refusals.RefusalQuery;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Searches the refusals of all instances, by scatter and gather. Records stay on their instances, so a flood sends
 * nothing to Redis. Only the query and the records that match pass through it.
 */
public final class RefusalSearch {
    /** Storing the query, receiving it, storing the answers and reading them each take up to a second. */
    private static final long WAIT_NANOS = TimeUnit.SECONDS.toNanos(5);

    private static final long POLL_MILLIS = 50;

    private record Answer(String instance, RefusalLog.Found found, long clockOffset) {}

    private record Hit(String instance, Refusal refusal) {}

    private final RefusalLog own;
    private final FleetReader reader;
    private final InstanceName instance;

    /** Bounds the threads that wait. Further searches return at once, with the answers that have arrived. */
    private final Semaphore waiters = new Semaphore(FleetReader.MAX_SEARCHES);

    public RefusalSearch(RefusalLog own, FleetReader reader, InstanceName instance) {
        this.own = own;
        this.reader = reader;
        this.instance = instance;
    }

    public String instance() {
        return instance.name();
    }

    /** Blocks until every live instance has answered, for a few seconds at most. */
    public Map<String, @Nullable Object> search(RefusalQuery query, Function<Stream<String>, Object> describeCallers) {
        FleetSnapshot fleet = gather(query.text());
        long clockOffset = fleet.clockOffset();
        List<Answer> answers = new ArrayList<>();
        List<String> unanswered = new ArrayList<>();
        RefusalLog.Found here = own.search(query);
        if (here != null) {
            answers.add(new Answer(instance(), here, clockOffset));
        }
        for (Row row : others(fleet).toList()) {
            RefusalLog.Found found =
                    row.isLive() ? SearchAnswerFormat.decode(row.answers().getOrDefault(query.text(), "")) : null;
            if (found == null) {
                unanswered.add(row.status().name());
            } else {
                answers.add(new Answer(row.status().name(), found, 0));
            }
        }
        List<Hit> hits = answers.stream()
                .flatMap(answer -> answer.found.first().stream()
                        .map(each -> new Hit(answer.instance, each.with(each.at() + answer.clockOffset, each.count()))))
                .sorted(Comparator.comparing(Hit::refusal, query.order()))
                .limit(RefusalLog.MAX_RESULTS)
                .toList();
        Map<String, @Nullable Object> reply = new LinkedHashMap<>();
        reply.put("instance", instance());
        reply.put("now", System.currentTimeMillis() + clockOffset);
        reply.put("q", query.text());
        reply.put("searched", answers.size());
        reply.put("unanswered", unanswered);
        reply.put("error", fleet.error());
        reply.put(
                "matches",
                answers.stream().mapToInt(answer -> answer.found.matches()).sum());
        reply.put(
                "completeSince",
                answers.stream()
                        .filter(answer -> answer.found.lostUntil() != 0)
                        .map(answer -> answer.found.lostUntil() + answer.clockOffset)
                        .max(Comparator.naturalOrder())
                        .orElse(null));
        reply.put(
                "refusals",
                hits.stream().map(hit -> hit.refusal.toMap(hit.instance)).toList());
        reply.put("callers", describeCallers.apply(hits.stream().flatMap(hit -> hit.refusal.callers().stream())));
        return reply;
    }

    private Stream<Row> others(FleetSnapshot fleet) {
        return fleet.rows().stream()
                .filter(row -> !row.status().stopped() && !row.id().equals(instance.id()));
    }

    private boolean isComplete(FleetSnapshot fleet, String text) {
        return others(fleet)
                .noneMatch(row ->
                        row.isLive() && row.answers().getOrDefault(text, "").isEmpty());
    }

    private FleetSnapshot gather(String text) {
        long start = System.nanoTime();
        FleetSnapshot fleet = reader.read(text);
        if (isComplete(fleet, text) || !waiters.tryAcquire()) {
            return fleet;
        }
        try {
            while (!isComplete(fleet, text) && System.nanoTime() - start < WAIT_NANOS) {
                Thread.sleep(POLL_MILLIS);
                fleet = reader.read(text);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            waiters.release();
        }
        return fleet;
    }
}
