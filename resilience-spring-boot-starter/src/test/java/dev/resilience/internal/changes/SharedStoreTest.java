package dev.resilience.internal.changes;

import static dev.resilience.internal.changes.Shop.ANN;
import static dev.resilience.internal.changes.Shop.ANN_HERE;
import static dev.resilience.internal.changes.Shop.LEVEL;
import static dev.resilience.internal.changes.Shop.RATE;
import static dev.resilience.internal.changes.Shop.forMinutes;
import static dev.resilience.internal.changes.Shop.history;
import static dev.resilience.internal.changes.Shop.setting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.changes.ChangeStore;
import dev.resilience.changes.Version;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What instances do over any store that they share. The test decides when they hear of each other. */
@ExtendWith(OutputCaptureExtension.class)
class SharedStoreTest {
    private static final Map<String, String> HOT =
            Map.of("rate-limits.hot.rate", "1/s", "http.rules.hot.path", "/a", "http.rules.hot.limits", "hot");

    private final Shared store = new Shared();
    private final ApplicationContextRunner app = Apps.with(Shop.class).withBean(ChangeStore.class, () -> store);

    private static final class Shared implements ChangeStore {
        final List<Runnable> watchers = new ArrayList<>();
        String document = "";
        boolean down;
        boolean failsAfterAWrite;

        @Override
        public String scope() {
            return "shared";
        }

        @Override
        public String read() {
            if (down) {
                throw new Unavailable("it is down", null);
            }
            return document;
        }

        @Override
        public boolean replace(String expected, String next) {
            boolean same = read().equals(expected);
            document = same ? next : document;
            if (failsAfterAWrite) {
                down = true;
                throw new Unavailable("it fell silent", null);
            }
            return same;
        }

        @Override
        public void watch(Runnable changed) {
            watchers.add(changed);
        }

        void tell() {
            watchers.forEach(Runnable::run);
        }
    }

    @Test
    void aStoredChangeReachesAllAndEndsALocalTrialOfThatSettingOnly() {
        app.run(one -> app.run(other -> {
            other.getBean(ChangeService.class).change(Map.of(LEVEL, "P1", RATE, "7/s"), ANN_HERE);
            assertThat(store.document).isEmpty();
            one.getBean(ChangeService.class).change(Map.of(LEVEL, "P3"), ANN);
            store.tell();
            assertThat(List.of(setting(other, LEVEL), setting(other, RATE), setting(one, RATE)))
                    .containsExactly("P3", "7/s", "1/h");
        }));
    }

    @Test
    void aRuleThatOneInstanceCreatesComesAndGoesOnAll() {
        app.run(one -> app.run(other -> {
            ChangeService changes = one.getBean(ChangeService.class);
            changes.change(HOT, ANN);
            // The other instance has not heard of the rule when it is asked to edit it.
            other.getBean(ChangeService.class).change(Map.of("rate-limits.hot.rate", "2/s"), ANN);
            other.getBean(ChangeService.class).change(Map.of("rate-limits.hot.rate", "3/s"), ANN_HERE);
            store.tell();
            assertThat(List.of(setting(one, "rate-limits.hot.rate"), setting(other, "rate-limits.hot.rate")))
                    .containsExactly("2/s", "3/s");
            assertThat(setting(other, "http.rules.hot.path")).isEqualTo("/a");

            changes.rollback(0, ANN);
            store.tell();
            Engine engine = other.getBean(Engine.class);
            assertThat(Stream.concat(engine.guards(), engine.sections()).map(each -> each.key()))
                    .noneMatch(key -> key.endsWith("hot"));
        }));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void localChangesToACreatedLimitAndRuleEndWhenThoseAreRemoved(boolean seesTheRemovalAlone) {
        app.run(one -> app.run(other -> {
            ChangeService everywhere = one.getBean(ChangeService.class);
            ChangeService here = other.getBean(ChangeService.class);
            everywhere.change(HOT, ANN);
            store.tell();
            here.change(Map.of("rate-limits.hot.mode", "shadow", "http.rules.hot.methods", "POST"), ANN_HERE);
            here.add("http.rules.hot.exclude", "/free", ANN_HERE);
            here.change(Map.of(LEVEL, "P1"), ANN_HERE);

            everywhere.change(Map.of("rate-limits.hot.rate", "2/s"), ANN);
            store.tell();
            assertThat(here.localCount()).isEqualTo(4);

            one.getBean(Resilience.class).reset("http.rules.hot");
            one.getBean(Resilience.class).reset("rate-limits.hot");
            if (seesTheRemovalAlone) {
                store.tell();
                assertThat(here.skipped()).isEmpty();
            }
            everywhere.change(HOT, ANN);
            store.tell();
            assertThat(setting(other, "rate-limits.hot.mode")).isEqualTo("enforce");
            assertThat(here.localCount()).isOne();
        }));
    }

    @Test
    void aLimitThatAnInstanceCreatedForItselfOutlivesAStoredOneOfTheSameName() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            changes.change(HOT, forMinutes(1));
            changes.change(HOT, ANN_HERE);
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(2));
            assertThat(changes.localCount()).isEqualTo(HOT.size());
            assertThat(setting(context, "rate-limits.hot.rate")).isEqualTo("1/s");
        });
    }

    @Test
    void aLocalChangeIsAuditedAgainstTheStoredValue() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            changes.change(Map.of(LEVEL, "P3"), ANN);
            assertThat(changes.change(Map.of(LEVEL, "P1"), ANN_HERE).edits())
                    .containsExactly(new Version.Edit(LEVEL, "P3", "P1"));
            assertThat(changes.rollback(0, ANN_HERE).edits()).containsExactly(new Version.Edit(LEVEL, "P1", "P3"));
        });
    }

    @Test
    void aHistoryOfVersionsThatChangeNothingCanBeReadBack() {
        app.run(context -> IntStream.range(0, 60)
                .forEach(i -> context.getBean(ChangeService.class).rollback(0, ANN)));
        assertThat(JournalFormat.read(store.document).version()).isEqualTo(60);
    }

    @Test
    void anExpiryIsRecordedOnce() {
        app.run(one -> app.run(other -> {
            one.getBean(ChangeService.class).change(Map.of(LEVEL, "P1"), forMinutes(5));
            store.tell();
            List.of(one, other).forEach(each -> each.getBean(ManualTime.class).advance(Duration.ofMinutes(5)));
            assertThat(setting(other, LEVEL)).isEqualTo("none");
            assertThat(history(other.getBean(ChangeService.class)))
                    .extracting("action")
                    .containsExactly("expiry", "change");
        }));
    }

    @Test
    void aChangeExpiresOnTimeWhileTheStoreIsDown() {
        app.run(context -> {
            context.getBean(ChangeService.class).change(Map.of(LEVEL, "P1"), forMinutes(5));
            store.down = true;
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(5));
            assertThat(setting(context, LEVEL)).isEqualTo("none");
            store.down = false;
            context.getBean(ManualTime.class).advance(Duration.ofSeconds(1));
            assertThat(store.document).contains("action: expiry");
        });
    }

    @Test
    void aStoreThatIsReadForAnInvalidChangeIsNoLongerReportedAsFailing() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            store.down = true;
            assertThatThrownBy(() -> changes.change(Map.of(LEVEL, "P1"), ANN)).hasMessageContaining("it is down");
            assertThat(changes.storeFailure()).isEqualTo("it is down");
            store.down = false;
            assertThatThrownBy(() -> changes.change(Map.of(LEVEL, "P9"), ANN))
                    .isInstanceOf(IllegalArgumentException.class);
            assertThat(changes.storeFailure()).isNull();
        });
    }

    @Test
    void anInstanceThatStartsInAnOutageCatchesUpAndKeepsItsLaterLocalSwitch() {
        app.run(one -> {
            one.getBean(ChangeService.class).change(Map.of(LEVEL, "P3", RATE, "7/s"), ANN);
            store.down = true;
            app.run(other -> {
                other.getBean(ChangeService.class).change(Map.of(LEVEL, "P1"), ANN_HERE);
                store.down = false;
                store.tell();
                assertThat(List.of(setting(other, LEVEL), setting(other, RATE))).containsExactly("P1", "7/s");
            });
        });
    }

    @ParameterizedTest
    @CsvSource({"true,0", "true,1", "true,3", "true,4", "false,0", "false,1", "false,2", "false,3"})
    void aStoreThatComesBackEmptyOrOlderLosesNeitherOldChangesNorNewOnes(boolean empty, int writesByANewcomer) {
        app.run(one -> {
            one.getBean(ChangeService.class).change(Map.of(LEVEL, "P3"), ANN);
            String backup = store.document;
            one.getBean(ChangeService.class).change(Map.of(LEVEL, "P1"), ANN);
            one.getBean(ChangeService.class).change(Map.of(LEVEL, "P2"), ANN);
            store.document = empty ? "" : backup;
            app.run(other -> {
                IntStream.range(0, writesByANewcomer)
                        .forEach(i -> other.getBean(ChangeService.class).change(Map.of(RATE, "7/s"), ANN));
                store.tell();
                String settled = store.document;
                store.tell();
                assertThat(store.document).isEqualTo(settled);
                assertThat(List.of(one, other))
                        .allSatisfy(each -> assertThat(List.of(setting(each, LEVEL), setting(each, RATE)))
                                .containsExactly("P2", writesByANewcomer == 0 ? "1/h" : "7/s"));
            });
        });
    }

    private static void writeMany(ChangeService changes) {
        IntStream.rangeClosed(1, Journal.MAX_VERSIONS + 5).forEach(i -> changes.change(Map.of(RATE, i + "/s"), ANN));
    }

    @Test
    void anExpiryThatANewcomerRecordsOnAVeryOldSnapshotUndoesNothing(CapturedOutput log) {
        app.run(one -> {
            one.getBean(ChangeService.class).change(Map.of(LEVEL, "P3"), forMinutes(5));
            String backup = store.document;
            one.getBean(ChangeService.class).change(Map.of(LEVEL, "P1"), ANN);
            writeMany(one.getBean(ChangeService.class));
            store.document = backup;
            app.run(other -> {
                other.getBean(ManualTime.class).advance(Duration.ofMinutes(5));
                assertThat(store.document).contains("action: expiry");
                store.tell();
                assertThat(List.of(setting(one, LEVEL), setting(other, LEVEL))).containsOnly("P1");
                assertThat(log)
                        .contains("lost version 107", "Written back to the store: [" + LEVEL + ", " + RATE + "]");
            });
        });
    }

    @Test
    void aChangeSurvivesWhenTheStoreReturnsToTheHistoryThatItHadLost() {
        app.run(one -> {
            one.getBean(ChangeService.class).change(Map.of(LEVEL, "P3"), ANN);
            String first = store.document;
            store.document = "";
            app.run(other -> {
                other.getBean(ChangeService.class).change(Map.of(RATE, "7/s"), ANN);
                store.document = first;
                store.tell();
                store.tell();
                assertThat(List.of(setting(other, LEVEL), setting(other, RATE), setting(one, RATE)))
                        .containsExactly("P3", "7/s", "7/s");
            });
        });
    }

    @Test
    void anInstanceThatIsAWholeHistoryBehindWritesBackWhatWasLostAndNotWhatWasReset() {
        app.run(one -> {
            one.getBean(ChangeService.class).change(Map.of(LEVEL, "P3", "features.comments.state", "off"), ANN);
            store.document = "";
            app.run(other -> {
                other.getBean(Resilience.class).reset("features.comments.state");
                writeMany(other.getBean(ChangeService.class));
                store.tell();
                store.tell();
                assertThat(List.of(one, other))
                        .allSatisfy(each -> assertThat(Stream.of(RATE, LEVEL, "features.comments.state")
                                        .map(key -> setting(each, key)))
                                .containsExactly("105/s", "P3", "auto"));
            });
        });
    }

    @Test
    void anUnconfirmedChangeIsListedUntilItIsSettledAndDoesNotEndALaterLocalOne(CapturedOutput log) {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            store.failsAfterAWrite = true;
            assertThatThrownBy(() -> changes.change(Map.of(LEVEL, "P3", RATE, "7/s"), ANN))
                    .isInstanceOf(ChangeStore.Unavailable.class)
                    .hasMessageContainingAll("version 1", "is unknown", "it fell silent");
            changes.change(Map.of(LEVEL, "P1"), ANN_HERE);
            context.getBean(ManualTime.class).advance(Duration.ofSeconds(3));
            assertThat(changes.describe()).containsKey("unconfirmed");

            store.down = false;
            context.getBean(ManualTime.class).advance(Duration.ofSeconds(1));
            assertThat(changes.describe()).doesNotContainKey("unconfirmed");
            assertThat(List.of(setting(context, LEVEL), setting(context, RATE))).containsExactly("P1", "7/s");
            assertThat(log).containsOnlyOnce("is settled: it was stored");
        });
    }

    @Test
    void ifVersionIsComparedWithTheStoreAndWithTheLocalHistoryForALocalWrite() {
        app.run(one -> app.run(other -> {
            ChangeService unaware = other.getBean(ChangeService.class);
            one.getBean(ChangeService.class).change(Map.of(LEVEL, "P3"), ANN);
            assertThatThrownBy(() -> unaware.rollback(0, new ChangeRequest("bob", null, null, false, 0L)))
                    .isInstanceOf(VersionConflict.class);
            assertThat(setting(other, LEVEL)).isEqualTo("P3");
            unaware.change(Map.of(RATE, "7/s"), new ChangeRequest("bob", null, null, true, 0L));
            unaware.change(Map.of(LEVEL, "P2"), new ChangeRequest("bob", null, null, false, 1L));
            assertThat(unaware.describe()).containsEntry("version", 2L).containsEntry("localVersion", 1L);
        }));
    }

    /** Until someone makes a change, instances of the release that knows only format 1 can share the store. */
    @Test
    void onlyAChangeMigratesTheDocumentAndNotAStartAnExpiryOrAWriteBack() {
        app.run(context -> {
            context.getBean(ChangeService.class).change(Map.of(LEVEL, "P3"), ANN);
            context.getBean(ChangeService.class).change(Map.of(LEVEL, "P1"), forMinutes(5));
        });
        String released = JournalFormat.write(JournalFormat.read(store.document).inFormat(1));
        store.document = released;
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            store.tell();
            changes.change(Map.of(RATE, "7/s"), ANN_HERE);
            assertThatThrownBy(() -> changes.change(Map.of(LEVEL, "P9"), ANN)).hasMessageContaining("P9");
            assertThat(store.document).isEqualTo(released);

            context.getBean(ManualTime.class).advance(Duration.ofMinutes(5));
            String expired = store.document;
            assertThat(expired).startsWith("format: 1").contains("action: expiry");
            store.document = "";
            store.tell();
            assertThat(store.document).isEqualTo(expired);

            changes.undo(1, ANN);
            String migrated = store.document;
            assertThat(migrated).startsWith("format: 2");
            // After a loss, an old instance may be the first to write back what it knew.
            store.document = released;
            store.tell();
            assertThat(store.document).isEqualTo(migrated);
            assertThat(setting(context, LEVEL)).isEqualTo("none");
        });
    }

    @Test
    void anExpiryThatWasEditedIntoTheFarFutureHolds() {
        app.run(context -> context.getBean(ChangeService.class).change(Map.of(LEVEL, "P1"), forMinutes(5)));
        store.document = store.document.replaceAll("expires: .*", "expires: '9999-12-31T00:00:00Z'");
        app.run(context -> assertThat(setting(context, LEVEL)).isEqualTo("P1"));
    }

    @Test
    void aChangeThatIsInvalidOnOneInstanceBlocksNoOtherChange() {
        app.run(one -> app.withPropertyValues(
                        "resilience.circuit-breakers.gateway.window=50",
                        "resilience.circuit-breakers.gateway.minimum-calls=20")
                .run(other -> {
                    String mode = "circuit-breakers.gateway.mode";
                    other.getBean(ChangeService.class).change(Map.of(mode, "open"), forMinutes(5));
                    one.getBean(ChangeService.class).change(Map.of("circuit-breakers.gateway.window", "12"), ANN);
                    other.getBean(ChangeService.class).change(Map.of(LEVEL, "P1"), ANN);
                    assertThat(setting(other, LEVEL)).isEqualTo("P1");
                    assertThat(other.getBean(ChangeService.class).skipped())
                            .containsOnlyKeys("circuit-breakers.gateway.window");
                    other.getBean(ManualTime.class).advance(Duration.ofMinutes(5));
                    assertThat(setting(other, mode)).isEqualTo("enforce");
                    other.getBean(ChangeService.class).change(Map.of(mode, "shadow"), ANN);
                    assertThat(setting(other, mode)).isEqualTo("shadow");
                }));
    }
}
