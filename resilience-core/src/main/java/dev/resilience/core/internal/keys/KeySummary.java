package dev.resilience.core.internal.keys;

import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The remaining use of the keys that a {@link KeyTable} has evicted, in at most 32 MiB. It can overestimate a key's
 * use, and never underestimates it.
 *
 * <p>Use is a list of {@link Step}s, and at any time it is the largest count among those that have not ended. So adding
 * a step can only raise an estimate.
 *
 * <p>The summary is a set-associative table. A key's hash chooses a set, and gives the 32-bit fingerprint under which
 * its steps are stored there. A full set makes room as the Space-Saving algorithm does: its smallest step loses its
 * fingerprint and applies to every key of the set from then on, and all steps that this one covers are dropped. Unlike
 * a count-min sketch, it is therefore almost exact until it is full, which is what a limit of one call a day needs.
 *
 * <p>The hash has a random seed, so that nobody can choose keys that collide with another's.
 */
public final class KeySummary {
    /** A use of {@code count} that lasts until the time {@code until}. */
    public record Step(long until, int count) {}

    /** Sets this large fill evenly: with random keys, few overflow before the whole summary is 85% full. */
    private static final int STEPS_PER_SET = 256;

    /** Room for two million steps of 16 bytes. */
    private static final int SETS = 8192;

    /** The fingerprint of a step that applies to every key of its set. */
    private static final int EVERY_KEY = 0;

    private static final SecureRandom SEEDS = new SecureRandom();

    private final int setCount;
    private final long seed;
    private volatile @Nullable AtomicReferenceArray<@Nullable StepSet> sets;

    public KeySummary() {
        this(SETS, SEEDS.nextLong());
    }

    KeySummary(int setCount, long seed) {
        this.setCount = setCount;
        this.seed = seed;
    }

    /** An empty summary with the same hash, which can therefore {@linkplain #addAll take over} from this one. */
    public KeySummary successor() {
        return new KeySummary(setCount, seed);
    }

    public void add(String key, Step step, long now) {
        if (step.until > now) {
            long hash = hash(key);
            set(index(hash)).add(fingerprint(hash), step, now);
        }
    }

    /** An upper bound on the key's use, in no order. */
    public List<Step> estimate(String key, long now) {
        return find(key, true, now);
    }

    /**
     * The key's own steps. A full summary forgets the smallest of them, and this method does not count those for any
     * key.
     */
    public List<Step> ownSteps(String key, long now) {
        return find(key, false, now);
    }

    /** Copies all steps of the predecessor, converted by the function. */
    public void addAll(KeySummary other, UnaryOperator<Step> convert, long now) {
        for (int index = 0; index < setCount; index++) {
            StepSet from = other.existingSet(index);
            if (from != null) {
                from.copyTo(set(index), convert, now);
            }
        }
    }

    private List<Step> find(String key, boolean withCommon, long now) {
        if (sets == null) {
            return List.of();
        }
        long hash = hash(key);
        StepSet set = existingSet(index(hash));
        return set == null ? List.of() : set.find(fingerprint(hash), withCommon, now);
    }

    private @Nullable StepSet existingSet(int index) {
        AtomicReferenceArray<@Nullable StepSet> all = sets;
        return all == null ? null : all.get(index);
    }

    private StepSet set(int index) {
        StepSet known = existingSet(index);
        return known != null ? known : createSet(index);
    }

    private synchronized StepSet createSet(int index) {
        AtomicReferenceArray<@Nullable StepSet> all = sets;
        if (all == null) {
            all = new AtomicReferenceArray<>(setCount);
            sets = all;
        }
        all.compareAndSet(index, null, new StepSet());
        return Objects.requireNonNull(all.get(index));
    }

    /** SplitMix64's mixing function, applied after each character. */
    private long hash(String key) {
        long hash = seed;
        for (int i = 0; i < key.length(); i++) {
            hash += key.charAt(i);
            hash = (hash ^ (hash >>> 30)) * 0xBF58476D1CE4E5B9L;
            hash = (hash ^ (hash >>> 27)) * 0x94D049BB133111EBL;
            hash ^= hash >>> 31;
        }
        return hash;
    }

    private int index(long hash) {
        return (int) (((hash >>> Integer.SIZE) * setCount) >>> Integer.SIZE);
    }

    private static int fingerprint(long hash) {
        return (int) hash == EVERY_KEY ? 1 : (int) hash;
    }

    /** The steps of the keys with one index. Its arrays grow as needed. */
    private static final class StepSet {
        private static final int INITIAL_LENGTH = 4;

        private int[] fingerprints = new int[INITIAL_LENGTH];
        private long[] ends = new long[INITIAL_LENGTH];
        private int[] counts = new int[INITIAL_LENGTH];
        private int size;

        synchronized List<Step> find(int fingerprint, boolean withCommon, long now) {
            List<Step> found = new ArrayList<>(0);
            for (int i = 0; i < size; i++) {
                if ((fingerprints[i] == fingerprint || (withCommon && fingerprints[i] == EVERY_KEY)) && ends[i] > now) {
                    found.add(new Step(ends[i], counts[i]));
                }
            }
            return found;
        }

        synchronized void add(int fingerprint, Step step, long now) {
            for (int i = 0; i < size; i++) {
                if ((fingerprints[i] == fingerprint || fingerprints[i] == EVERY_KEY)
                        && ends[i] >= step.until
                        && counts[i] >= step.count) {
                    return;
                }
            }
            removeEndedOrCovered(fingerprint, step, now);
            append(fingerprint, step, now);
        }

        synchronized void copyTo(StepSet target, UnaryOperator<Step> convert, long now) {
            for (int i = 0; i < size; i++) {
                if (ends[i] > now) {
                    target.append(fingerprints[i], convert.apply(new Step(ends[i], counts[i])), now);
                }
            }
        }

        private synchronized void append(int fingerprint, Step step, long now) {
            while (size == STEPS_PER_SET) {
                Step common = nextCommonStep();
                removeEndedOrCovered(EVERY_KEY, common, now);
                put(EVERY_KEY, common);
            }
            put(fingerprint, step);
        }

        /** The smallest step that has its own fingerprint. If none has, one that covers them all. */
        private Step nextCommonStep() {
            int least = -1;
            for (int i = 0; i < size; i++) {
                if (fingerprints[i] != EVERY_KEY
                        && (least < 0
                                || counts[i] < counts[least]
                                || (counts[i] == counts[least] && ends[i] < ends[least]))) {
                    least = i;
                }
            }
            return least >= 0
                    ? new Step(ends[least], counts[least])
                    : new Step(
                            Arrays.stream(ends).max().orElseThrow(),
                            Arrays.stream(counts).max().orElseThrow());
        }

        private void removeEndedOrCovered(int fingerprint, Step step, long now) {
            for (int i = size - 1; i >= 0; i--) {
                if (ends[i] <= now
                        || ((fingerprint == EVERY_KEY || fingerprints[i] == fingerprint)
                                && ends[i] <= step.until
                                && counts[i] <= step.count)) {
                    size--;
                    fingerprints[i] = fingerprints[size];
                    ends[i] = ends[size];
                    counts[i] = counts[size];
                }
            }
        }

        private void put(int fingerprint, Step step) {
            if (size == fingerprints.length) {
                fingerprints = Arrays.copyOf(fingerprints, size * 2);
                ends = Arrays.copyOf(ends, size * 2);
                counts = Arrays.copyOf(counts, size * 2);
            }
            fingerprints[size] = fingerprint;
            ends[size] = step.until;
            counts[size] = step.count;
            size++;
        }
    }
}
