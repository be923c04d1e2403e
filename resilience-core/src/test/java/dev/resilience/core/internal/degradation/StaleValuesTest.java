package dev.resilience.core.internal.degradation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Fixture;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StaleValuesTest extends Fixture {
    private static final String NONE = "none";

    private final Guard guard = define(Kind.FEATURE, "stale=10m stale-scope=everyone");

    /** An entity whose hash never changes, and whose equals leaves a field out. */
    static final class Query {
        String text;
        long sentAt;

        Query(String text, long sentAt) {
            this.text = text;
            this.sentAt = sentAt;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Query query && text.equals(query.text);
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }

    record Row(String text, Object shared) {}

    /** All calls come from this one lambda, and so share their stale values. */
    private static Object call(Guard guard, Object key, Callable<?> work) {
        try {
            return guard.key(key).call(work::call, error -> NONE);
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    private Object inOutage(Object key) {
        return call(guard, key, () -> {
            throw new IOException("down");
        });
    }

    @Test
    @SuppressWarnings("unchecked")
    void noCallerSeesWhatAnotherAddedToItsList() {
        ((List<String>) call(guard, 1, () -> new ArrayList<>(List.of("tea")))).add("ann's coupon");
        ((List<String>) inOutage(1)).add("bob's coupon");
        assertThat(inOutage(1)).isEqualTo(List.of("tea"));
    }

    @Test
    void aResultThatCannotBeCopiedReachesItsCallerAndEndsTheOldValue() {
        call(guard, 1, () -> "old");
        List<Object> loop = new ArrayList<>();
        loop.add(List.of(loop));
        assertThat(call(guard, 1, () -> loop) == loop).isTrue();
        assertThat(inOutage(1)).isEqualTo(NONE);
    }

    @Test
    void anEmptyResultThatCameTooLateStillEndsTheValue() {
        Guard timed = define(Kind.TIMEOUT, "duration=1s");
        call(timed, 1, () -> Optional.of("row"));
        assertThat(call(timed, 1, () -> {
                    advance("2s");
                    return Optional.empty();
                }))
                .isEqualTo(NONE);
    }

    @Test
    void anArgumentThatIsUsedAgainNeverFindsTheValueOfItsEarlierState() {
        Query query = new Query("ann", 1);
        call(guard, query, () -> "ann's");
        query.text = "bob";
        assertThat(inOutage(query)).isEqualTo(NONE);
        assertThat(inOutage(new Query("ann", 1))).isEqualTo("ann's");
    }

    @Test
    void argumentsMatchByTheirOwnEquals() {
        call(guard, new Query("tea", 1), () -> "tea");
        assertThat(inOutage(new Query("tea", 2))).isEqualTo("tea");
    }

    @Test
    @SuppressWarnings("JavaUtilDate")
    void aValueIsFoundByWhatTheArgumentsWereBeforeTheMethodChangedThem() {
        List<Object> ids = new ArrayList<>(List.of(1, 2));
        int[] pages = {1};
        Date day = new Date(0);
        call(guard, new Object[] {ids, pages, day}, () -> {
            ids.clear();
            pages[0] = 2;
            day.setTime(1);
            return "kept";
        });
        assertThat(inOutage(new Object[] {new ArrayList<>(List.of(1, 2)), new int[] {1}, new Date(0)}))
                .isEqualTo("kept");
        assertThat(inOutage(new Object[] {ids, pages, day})).isEqualTo(NONE);
    }

    @Test
    void anArgumentWithNoEqualsMatchesItselfAndIsNotKeptAlive() {
        Object request = new Object();
        call(guard, request, () -> "kept");
        assertThat(inOutage(request)).isEqualTo("kept");
        assertThat(inOutage(new Object())).isEqualTo(NONE);
        WeakReference<Object> weak = new WeakReference<>(request);
        request = null;
        System.gc();
        assertThat(weak.get()).isNull();
    }

    @Test
    void valuesAreFreedWhenTheyExpireWithNoFurtherCall() {
        WeakReference<Object> early = new WeakReference<>(call(guard, 1, Object::new));
        advance("5m");
        call(guard, 2, () -> "late");
        advance("5m");
        assertThat(state(Kind.FEATURE, "staleValues")).isEqualTo(2);
        advance("1s");
        assertThat(state(Kind.FEATURE, "staleValues")).isEqualTo(1);
        System.gc();
        assertThat(early.get()).isNull();
        advance("5m");
        assertThat(state(Kind.FEATURE, "staleValues")).isEqualTo(0);
        assertThat(clock.timers()).isZero();
    }

    @Test
    void closingLeavesNoValueAndNoTimer() {
        call(guard, 1, () -> "kept");
        resilience.close();
        call(guard, 2, () -> "kept");
        assertThat(state(Kind.FEATURE, "staleValues")).isEqualTo(0);
        assertThat(clock.timers()).isZero();
    }

    @Test
    void aFeatureKeepsItsMostRecentlyUsedValues() {
        IntStream.range(0, StaleValues.CAPACITY).forEach(key -> call(guard, key, () -> key));
        inOutage(0);
        call(guard, -1, () -> -1);
        assertThat(List.of(inOutage(0), inOutage(1), inOutage(2))).containsExactly(0, NONE, 2);
    }

    @Test
    void featuresShareOneBudgetAndTheLargestIsEvictedFirst() {
        StaleBudget budget = new StaleBudget(1_000_000);
        StaleValues small = new StaleValues(clock, budget);
        List<StaleValues> large = List.of(new StaleValues(clock, budget), new StaleValues(clock, budget));
        keep(small, 1, "price");
        IntStream.range(0, 200).forEach(key -> keep(large.get(key / 100), key, new byte[50_000]));
        keep(small, 2, new byte[2_000_000]);
        assertThat(small.count()).isOne();
        assertThat(large).allSatisfy(each -> assertThat(each.count()).isBetween(9, 10));
    }

    private static void keep(StaleValues table, int key, Object value) {
        try (StaleValues.Access access = table.open(new StaleKey(key), 0)) {
            access.keep(value, Long.MAX_VALUE);
        }
    }

    @Test
    void aSizeCountsTheApplicationsObjectsAndWhatTheyShareOnce() {
        byte[] shared = new byte[1_000_000];
        Map<String, Object> page = new HashMap<>();
        page.put(
                "rows",
                IntStream.range(0, 1000)
                        .mapToObj(i -> new Row("字".repeat(1000) + i, shared))
                        .toList());
        assertThat(SizeEstimator.bytesOf(Optional.of(page))).isBetween(3_000_000L, 3_300_000L);
    }
}
