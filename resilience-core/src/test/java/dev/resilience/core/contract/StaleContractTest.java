package dev.resilience.core.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.OutcomeClassifier.Verdict;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What ends a stale value, whatever the order in which calls end. */
class StaleContractTest extends Contract {
    final Function<Throwable, String> fallback = error -> "fallback";
    private Guard guard;

    @BeforeEach
    void defineFeature() {
        guard = define(Kind.FEATURE, "stale=10m stale-scope=everyone").key(1);
    }

    private void assertOutageGives(String value) {
        // A stream keeps no stale value.
        assertThat(call(guard, failing, fallback).value()).isEqualTo(shape.isStream() ? "fallback" : value);
    }

    private static Supplier<CompletableFuture<String>> giving(String value) {
        return () -> CompletableFuture.completedFuture(value);
    }

    @Test
    void aSlowSuccessDoesNotBringBackWhatALaterCallFoundDeleted() {
        CompletableFuture<String> slow = new CompletableFuture<>();
        Pending first = call(guard, () -> slow);
        call(guard, throwing(new NotFound()));
        slow.complete("deleted");
        settle();
        assertThat(first.value()).isEqualTo("deleted");
        assertOutageGives("fallback");
    }

    @Test
    void aSuccessThatOverlapsADeletionIsNotKeptEvenIfItBeganLater() {
        CompletableFuture<String> sawDeletion = new CompletableFuture<>();
        CompletableFuture<String> sawRow = new CompletableFuture<>();
        call(guard, () -> sawDeletion);
        call(guard, () -> sawRow);
        sawDeletion.completeExceptionally(new NotFound());
        settle();
        sawRow.complete("deleted");
        settle();
        assertOutageGives("fallback");
    }

    @Test
    void aSlowSuccessDoesNotReplaceThatOfALaterCall() {
        CompletableFuture<String> slow = new CompletableFuture<>();
        call(guard, () -> slow);
        call(guard, giving("new"));
        slow.complete("old");
        settle();
        assertOutageGives("new");
    }

    @Test
    void aDeletionThatOneUserSeesEndsTheCopiesOfAll() {
        guard = define(Kind.FEATURE, "own", "stale=10m").key(1);
        for (String each : List.of("ann", "bo")) {
            user = each;
            call(guard, giving("row"));
            call(guard.key(2), giving("other row"));
        }
        user = "stranger";
        call(guard, throwing(new NotFound()));
        user = "bo";
        assertOutageGives("row");

        user = "ann";
        call(guard, throwing(new NotFound()));
        user = "bo";
        assertOutageGives("fallback");
        guard = guard.key(2);
        assertOutageGives("other row");
    }

    @Test
    void whatIsCreatedAgainIsKeptAgain() {
        call(guard, hanging);
        call(guard, throwing(new NotFound()));
        call(guard, giving("new"));
        assertOutageGives("new");
    }

    @Test
    void anEmptyResultReplacesTheValueEvenIfItsCallBeganFirst() {
        CompletableFuture<String> slow = new CompletableFuture<>();
        call(guard, () -> slow);
        call(guard, ok);
        slow.complete(null);
        settle();
        assertOutageGives(null);
    }

    @Test
    void aBusinessErrorAsACauseEndsTheValue() {
        call(guard, ok);
        assertThat(call(guard, throwing(new IllegalStateException(new NotFound())), fallback)
                        .value())
                .isEqualTo("fallback");
        assertOutageGives("fallback");
    }

    @Test
    void aDeletionEndsOnlyItsOwnValue() {
        call(guard, ok);
        call(guard.key(2), throwing(new NotFound()));
        assertOutageGives("ok");
    }

    @Test
    void aValueIsServedAfterATimeout() {
        guard = define(Kind.TIMEOUT, "duration=1s").key(1);
        call(guard, ok);
        Pending late = call(guard, hanging, fallback);
        advance("1s");
        assertThat(late.value()).isEqualTo(shape.isStream() ? "fallback" : "ok");
    }

    /** An incident turns the optional parts off first, and the page needs its stale value after that. */
    @Test
    void aResultIsKeptWhileANestedFeatureIsOff() {
        Guard part = define(Kind.FEATURE, "part", "state=off");
        call(guard, () -> part.callAsync(ok, error -> giving("with a fallback").get()));
        assertOutageGives("with a fallback");
        call(guard, () -> part.callAsync(ok).exceptionally(refusal -> "without the part"));
        assertOutageGives("without the part");
    }

    @Test
    void anOutageDoesNotBringBackWhatADegradedResultNoLongerShowed() {
        Guard part = define(Kind.FEATURE, "part", "state=off");
        call(guard, giving("rows 1 and 2"));
        call(guard, () -> part.callAsync(ok).exceptionally(refusal -> "row 1"));
        assertOutageGives("row 1");
    }

    @Test
    void theAgesOfNestedStaleValuesAddUp() {
        Guard part =
                define(Kind.FEATURE, "part", "stale=1m stale-scope=everyone").key(1);
        Guard page =
                define(Kind.FEATURE, "page", "stale=1m stale-scope=everyone").key(1);
        Supplier<CompletableFuture<String>> render = () -> part.callAsync(ok);
        render.get().join();
        resilience.change("features.part.state", "off");
        advance("1m");
        page.callAsync(render).join();
        advance("1m");
        assertThat(page.callAsync(render)).isCompletedWithValue("ok");
        advance("1s");
        assertThat(page.callAsync(render)).isCompletedExceptionally();
    }

    @Test
    void aClassifierIsAskedOnceAboutAFailureAndNeverAboutARefusal() {
        List<Throwable> classified = new CopyOnWriteArrayList<>();
        resilience.addClassifier((result, error) -> {
            classified.add(error);
            return Verdict.NO_OPINION;
        });
        call(guard, failing);
        call(guard, throwing(new CircuitOpenException("nested", 0)));
        assertThat(classified).containsExactly(down);
    }
}
