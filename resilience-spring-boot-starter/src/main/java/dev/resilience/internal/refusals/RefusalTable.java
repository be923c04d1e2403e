package dev.resilience.internal.refusals;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A set-associative table of records, sampled by caller. One caller has a few records for each guard, and its further
 * refusals are only counted, so a flood from some callers cannot push out the others. A full set first drops a
 * caller's spare record. If there is none, it drops the oldest of its most common kind, so that a flood from many
 * callers pushes out its own records first.
 */
final class RefusalTable {
    private static final int SET_BITS = 8;
    private static final int SET_SIZE = 16;

    /** Enough for a customer who tries again a few times to have a trace id for each attempt. */
    private static final int RECORDS_PER_CALLER = 4;

    /** A caller that already has that many records gets a new one this often. */
    private static final long SAMPLE_MILLIS = 1000;

    /** The multiplier of Fibonacci hashing, which spreads similar keys over the sets. */
    private static final int GOLDEN_RATIO = 0x9E3779B9;

    private static final class Entry {
        final int hash;
        final int kind;
        final @Nullable String caller;
        final Refusal refusal;
        long count = 1;

        /** The next record of the same caller and kind. While there is one, this one is spare. */
        @Nullable
        Entry newer;

        Entry(int hash, int kind, @Nullable String caller, Refusal refusal) {
            this.hash = hash;
            this.kind = kind;
            this.caller = caller;
            this.refusal = refusal;
        }
    }

    /** Each set is in order of arrival, and is its own lock. */
    private final List<List<Entry>> sets =
            Stream.<List<Entry>>generate(ArrayList::new).limit(1 << SET_BITS).toList();

    private volatile long lostUntil;

    /**
     * Counts a refusal, and asks for its record only if it is to be kept.
     *
     * @param kind a hash of the guard, the reason and whether the caller is a user
     */
    void add(@Nullable String caller, int kind, long now, Supplier<Refusal> record) {
        int hash = (Objects.hashCode(caller) * GOLDEN_RATIO + kind) * GOLDEN_RATIO;
        List<Entry> set = sets.get(hash >>> (Integer.SIZE - SET_BITS));
        synchronized (set) {
            Entry oldest = null;
            Entry newest = null;
            int records = 0;
            for (Entry each : set) {
                if (each.hash == hash && Objects.equals(each.caller, caller)) {
                    oldest = oldest == null ? each : oldest;
                    newest = each;
                    records++;
                }
            }
            boolean hasAll = records == RECORDS_PER_CALLER;
            // A full set has no room for spare records, so a caller gets only one record in it.
            if (newest != null
                    && (hasAll || set.size() == SET_SIZE)
                    && Math.abs(now - newest.refusal.at()) < SAMPLE_MILLIS) {
                newest.count++;
                return;
            }
            Entry added = new Entry(hash, kind, caller, record.get());
            if (newest != null) {
                newest.newer = added;
            }
            set.add(added);
            if (hasAll && oldest != null) {
                drop(set, oldest);
            } else if (set.size() > SET_SIZE) {
                drop(set, leastUseful(set));
            }
        }
    }

    private static Entry leastUseful(List<Entry> set) {
        for (Entry each : set) {
            if (each.newer != null) {
                return each;
            }
        }
        Entry chosen = set.get(0);
        int most = 0;
        for (int first = 0; first + most < set.size(); first++) {
            int same = 0;
            for (int i = first; i < set.size(); i++) {
                same += set.get(i).kind == set.get(first).kind ? 1 : 0;
            }
            if (same > most) {
                most = same;
                chosen = set.get(first);
            }
        }
        return chosen;
    }

    /** The entry is its caller's oldest, so no other points to it. */
    private void drop(List<Entry> set, Entry entry) {
        set.remove(entry);
        if (entry.newer != null) {
            entry.newer.count += entry.count;
        } else if (entry.refusal.at() > lostUntil) {
            lostUntil = entry.refusal.at();
        }
    }

    /** The time of the newest record that was its caller's last and has been dropped, or 0. */
    long lostUntil() {
        return lostUntil;
    }

    List<Refusal> all() {
        List<Refusal> all = new ArrayList<>();
        for (List<Entry> set : sets) {
            synchronized (set) {
                set.forEach(each -> all.add(each.refusal.with(each.refusal.at(), each.count)));
            }
        }
        return all;
    }
}
