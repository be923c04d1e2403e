package dev.resilience.internal.changes;

import static dev.resilience.internal.changes.Shop.ANN;
import static dev.resilience.internal.changes.Shop.LEVEL;
import static dev.resilience.internal.changes.Shop.RATE;
import static dev.resilience.internal.changes.Shop.forMinutes;
import static dev.resilience.internal.changes.Shop.history;
import static dev.resilience.internal.changes.Shop.setting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.resilience.Apps;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Timed changes that stack, and the undo of one version. */
class UndoTest {
    private final ApplicationContextRunner app = Apps.with(Shop.class);

    @Test
    void aLongerChangeReturnsWhenAShorterOneExpires() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            changes.change(Map.of(LEVEL, "P3"), forMinutes(60));
            changes.change(Map.of(LEVEL, "P1"), forMinutes(1));
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(1));
            assertThat(setting(context, LEVEL)).isEqualTo("P3");
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(59));
            assertThat(setting(context, LEVEL)).isEqualTo("none");
        });
    }

    @Test
    void aChangeMustFitEveryChangeThatIsWaitingToReturn() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            String calls = "circuit-breakers.gateway.minimum-calls";
            changes.change(Map.of(calls, "2"), ANN);
            changes.change(Map.of(calls, "8"), forMinutes(60));
            changes.change(Map.of(calls, "2"), forMinutes(1));
            assertThatThrownBy(() -> changes.change(Map.of("circuit-breakers.gateway.window", "5"), ANN))
                    .hasMessageContaining("Once a change expires");
        });
    }

    /** A write, or the undo of the write with that index. */
    private record Write(long version, String key, String value, int expires, int undoes) {}

    private static String expected(List<Write> writes, String key, int minute) {
        boolean[] undone = new boolean[writes.size()];
        for (int i = writes.size() - 1; i >= 0; i--) {
            Write write = writes.get(i);
            if (!undone[i] && write.undoes >= 0) {
                undone[write.undoes] = true;
            } else if (!undone[i] && write.key.equals(key) && write.expires > minute) {
                return write.value;
            }
        }
        return "1/h";
    }

    @Test
    void eachSettingHasItsLatestWriteThatIsNeitherExpiredNorUndone() {
        int undos = 0;
        for (int seed = 0; seed < 30; seed++) {
            Random random = new Random(seed);
            ManualTime time = new ManualTime();
            Engine engine = Engine.create(time, Host.NONE);
            List<String> keys = List.of("rate-limits.a.rate", "rate-limits.b.rate");
            List.of("a", "b").forEach(name -> engine.resilience().define(Kind.RATE_LIMIT, name, Map.of("rate", "1/h")));
            ChangeService changes = Shop.changeService(engine, null);
            List<Write> writes = new ArrayList<>();
            int minute = 0;
            for (int i = 1; i <= 50; i++) {
                int step = random.nextInt(6);
                if (step == 0) {
                    time.advance(Duration.ofMinutes(1));
                    minute++;
                } else if (step <= 3 || writes.isEmpty()) {
                    String key = keys.get(random.nextInt(2));
                    String value = random.nextInt(5) == 0 ? null : i + "/s";
                    int life = random.nextInt(6);
                    long version = changes.change(
                                    Collections.singletonMap(key, value), life == 0 ? ANN : forMinutes(life))
                            .version();
                    writes.add(new Write(
                            version, key, value == null ? "1/h" : value, life == 0 ? 1000 : minute + life, -1));
                } else {
                    int index = writes.size() - 1 - random.nextInt(Math.min(8, writes.size()));
                    Throwable refusal = catchThrowable(() -> writes.add(new Write(
                            changes.undo(writes.get(index).version, ANN)
                                    .version()
                                    .version(),
                            "",
                            "",
                            0,
                            index)));
                    if (refusal == null) {
                        undos++;
                    } else {
                        assertThat(refusal).hasMessageContaining("cannot be undone");
                    }
                }
                for (String key : keys) {
                    assertThat(setting(engine, key)).as("%s", writes).isEqualTo(expected(writes, key, minute));
                }
            }
        }
        assertThat(undos).isGreaterThan(200);
    }

    @Test
    void anUndoLeavesLaterVersionsAndNamesThoseThatChangedTheSameSetting() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            changes.change(Map.of(LEVEL, "P3", RATE, "5/s"), ANN);
            changes.change(Map.of("features.comments.state", "off"), ANN);
            changes.change(Map.of(LEVEL, "P1"), forMinutes(5));
            assertThat(changes.undo(1, ANN).later())
                    .containsExactly(Map.of("version", 3L, "by", "ann", "keys", List.of(LEVEL)));
            assertThat(List.of(
                            setting(context, LEVEL),
                            setting(context, RATE),
                            setting(context, "features.comments.state")))
                    .containsExactly("P1", "1/h", "off");
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(5));
            assertThat(setting(context, LEVEL)).isEqualTo("none");

            assertThat(history(changes)).extracting("undoable").containsExactly(false, true, false, true, false);
            Map.of(5L, "it is an expiry", 3L, "it has expired", 1L, "version 4 has undone it", 6L, "1 to 5 are kept")
                    .forEach((version, why) ->
                            assertThatThrownBy(() -> changes.undo(version, ANN)).hasMessageContaining(why));
        });
    }

    @Test
    void aRollbackCanBeUndoneAndAnUndoCanExpire() {
        app.run(context -> {
            ChangeService changes = context.getBean(ChangeService.class);
            changes.change(Map.of(LEVEL, "P3"), ANN);
            changes.rollback(0, ANN);
            changes.undo(2, forMinutes(1));
            assertThat(setting(context, LEVEL)).isEqualTo("P3");
            context.getBean(ManualTime.class).advance(Duration.ofMinutes(1));
            assertThat(setting(context, LEVEL)).isEqualTo("none");
            changes.undo(2, ANN);
            assertThat(setting(context, LEVEL)).isEqualTo("P3");
        });
    }
}
